"""The paths that gave a policy at the base, and what each gives now."""

import os
from collections.abc import Iterator

from sharness_lint.core.entry import Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import as_prefix, relative
from sharness_lint.engine.inventory.snapshot import Snapshot

MAX_ROUTES = 200_000


def disturbed_routes(base: Snapshot, head: Snapshot) -> Iterator[tuple[str, Entry]]:
    """Each path that led to a policy and may lead elsewhere now, with the policy that it gave."""
    for path, entry in base.by_path.items():
        now = head.by_path.get(path)
        if not now or now.key != entry.key:
            yield path, entry
    links = base.links()
    for link in links:
        if link not in base.by_path and base.tree.resolve(link) != head.tree.resolve(link):
            for count, route in enumerate(routes_through(base, link, links)):
                if count > MAX_ROUTES:
                    problem = f"over {MAX_ROUTES:,} paths led through the link {relative(link)}"
                    raise UsageError(f"cannot review: {problem}; remove the links below it first")
                yield route


def routes_through(side: Snapshot, link: str, links: list[str]) -> Iterator[tuple[str, Entry]]:
    """Each path that leads to a policy through a link, and any links beyond it, once each."""
    pending: list[tuple[str, str, frozenset[str]]] = [(link, link, frozenset())]
    for _ in range(MAX_ROUTES + 1):
        if not pending:
            return
        spelled, real_link, followed = pending.pop()
        target = side.tree.resolve(real_link)
        if entry := side.by_path.get(real_link) or side.by_path.get(target or ""):
            yield spelled, entry
        elif target and side.tree.kind(target) == "folder":
            prefix = as_prefix(target)
            for path, entry in side.by_path.items():
                if path.startswith(prefix):
                    yield os.path.join(spelled, path[len(prefix) :]), entry
            beyond = (k for k in links if k.startswith(prefix) and k not in side.by_path)
            pending += [
                (os.path.join(spelled, inner[len(prefix) :]), inner, followed | {inner})
                for inner in beyond
                if inner not in followed
            ]
    raise UsageError(
        f"cannot review: the links below {relative(link)} lead into each other too often"
    )


def entry_at(side: Snapshot, route: str) -> Entry | None:
    """The policy that a path gives, through whatever links."""
    folder = side.tree.resolve(os.path.dirname(route))
    if folder and (entry := side.by_path.get(os.path.join(folder, os.path.basename(route)))):
        return entry
    path = side.tree.resolve(route)
    return side.by_path.get(path) if path else None
