"""What became of the base's policies: where each path leads now, and what is no longer guarded."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from sharness_lint.core.change import FILE, Change, PolicyReview
from sharness_lint.core.entry import Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import as_prefix, is_within, relative, upward
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.model import Inventory
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.formats.detect import may_be_policy
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES, UNKNOWN
from sharness_lint.project.names import is_lock
from sharness_lint.project.trees.links import holds
from sharness_lint.project.trees.tree import Tree

EXCLUDED = "the settings now exclude it"
_QUOTE = r"""\\*["']?"""
_PBP_KEY = re.compile(rf"""["']pbp\\*["']|(?<![\w-])pbp{_QUOTE}\s*[:=]\s*1""")
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4}))?")
_QUOTED = re.compile(r'(?="([^"\n]{1,400}?)\\*")')
_NAMED = re.compile(rf"\b(?:id|agent|profile){_QUOTE}\s*[:=]\s*{_QUOTE}([^\"'\\\n,}}]{{1,400}})")
MAX_ROUTES = 200_000


def unguarded(kind: str, name: str, path: str, why: str) -> PolicyReview:
    change = Change("wider", "coverage", f"no longer guarded: {why}")
    return PolicyReview(kind, name, "unguarded", "wider", [change], path=path)


def with_exclusions(reviews: Iterable[PolicyReview], found: Inventory) -> Iterator[PolicyReview]:
    """The same reviews, but a policy that is only excluded is not called removed."""
    paths = {key: path for path, key in found.excluded.items()}
    for review in reviews:
        path = paths.get((review.kind, review.id)) if review.status == "removed" else None
        shown = unguarded(review.kind, review.id, path, EXCLUDED) if path else review
        yield shown._replace(project=review.project, old_hash=review.old_hash)


class HiddenPolicies:
    """Looks for what became of the base's policies that the head's inventory does not have."""

    def __init__(self, base: Snapshot, head: Snapshot, changed: set[str]) -> None:
        self._base, self._head, self._changed = base, head, changed

    def why_hidden(self, route: str, entry: Entry) -> str | None:
        """Why a path may still lead to a policy that we no longer guard, or None."""
        tree, root = self._head.tree, self._head.tree.repos.top_or_self(self._head.top)
        for step in reversed(list(upward(route, root))):
            folder = tree.resolve(os.path.dirname(step))
            place = os.path.join(folder, os.path.basename(step)) if folder else step
            real = tree.resolve(place)
            if real and tree.kind(real) == "submodule":
                return f"{word(relative(step))} is now a submodule"
            if tree.kind(place) == "link" and not _is_in_repository(tree, real, root):
                return f"{word(relative(step))} is now a link to what the repository does not hold"
        real = tree.resolve(route)
        if not (real and tree.kind(real) == "file") or real in self._head.in_yaml:
            return None
        if real in self._head.found.excluded:
            return EXCLUDED if real == route else f"it leads to the excluded {word(relative(real))}"
        data = tree.try_read(real)
        # A file that is no JSON in git may be a policy once checked out, as with LFS.
        is_other_json = data is not None and _is_other_json(data)
        if not (is_other_json and entry.kind in DOCUMENT_KINDS):
            return "the file is still there, but is not read as a policy"
        return None

    def hiding_place(self, entry: Entry) -> str | None:
        """A changed file that is no guarded policy, but holds "pbp" and this id."""
        return self._hiding_places.get(entry.id) if entry.kind in DOCUMENT_KINDS else None

    def newly_excluded(self) -> Iterator[str]:
        """The excluded policies that the base's settings would guard, unless they only moved."""
        for path in self._head.found.excluded:
            if not self._base.setup_of(path).settings.excludes(path):
                has_moved = not self._base.tree.kind(path)
                if not (has_moved and self._head.tree.try_read(path) in self._excluded_and_gone):
                    yield path

    @cached_property
    def _excluded_and_gone(self) -> set[bytes]:
        base, head = self._base, self._head
        gone = [p for p in self._changed if base.tree.kind(p) and not head.tree.kind(p)]
        inside = (path for path in gone if is_within(path, base.top))
        excluded = (path for path in inside if base.setup_of(path).settings.excludes(path))
        return {data for path in excluded if (data := base.tree.try_read(path, MAX_BYTES))}

    @cached_property
    def _hiding_places(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for path in sorted(self._changed - self._head.by_path.keys() - self._head.in_yaml.keys()):
            if self._head.tree.kind(path) == "file" and not is_lock(path):
                keyed, quoted = _names_beside_pbp(self._head.tree, path)
                if quoted and self._base.tree.kind(path) == "file":
                    quoted -= _names_beside_pbp(self._base.tree, path)[1]  # there at the base
                found = dict.fromkeys(keyed | quoted, path) | found
        return found


def _is_in_repository(tree: Tree, real: str | None, root: str) -> bool:
    if not (real and is_within(real, root)):
        return False
    if tree.kind(real) == "folder":
        return any(tree.standing(path) != "ignored" for path in tree.files(real))
    return holds(tree, real, root)


def _names_beside_pbp(tree: Tree, path: str) -> tuple[set[str], set[str]]:
    """In a file with a `pbp` key: the values of keys that name a policy, and all quoted strings."""
    data = tree.try_read(path)
    if not (data and _mentions_pbp(data)):
        return set(), set()
    text = _plain(data)
    return {name.strip() for name in _NAMED.findall(text)}, set(_QUOTED.findall(text))


def _is_other_json(data: bytes) -> bool:
    value = PolicyFile(data).decoded if data.strip() else None
    has_grants = isinstance(value, dict) and value.keys() >= {"files", "network"}
    return not (value is UNKNOWN or has_grants or _mentions_pbp(data))


def _mentions_pbp(data: bytes) -> bool:
    return may_be_policy(data) and _PBP_KEY.search(_plain(data)) is not None


def _plain(data: bytes) -> str:
    """The text with \\uXXXX written out. Without its NULs, UTF-16 reads like any other."""
    text = data.replace(b"\0", b"").decode(errors="replace")
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\\", text)


def unread(path: str, why: str) -> PolicyReview:
    """The review of a file that holds a policy which we cannot read."""
    change = Change("wider", "coverage", why)
    return PolicyReview(FILE, relative(path), "unread", "wider", [change], path=path)


def unread_beside(base: Snapshot, head: Snapshot, changed: set[str]) -> Iterator[PolicyReview]:
    """Reviews of changed files that a policy reads but does not hash, such as qed's upstreams."""
    for entry in (entry for entry in head.found.entries if entry.kind not in DOCUMENT_KINDS):
        # The policy gives the deployed path, so match our files by name alone.
        names = {os.sep + os.path.basename(written) for written in entry.files_read()}
        for path in sorted(path for path in changed if path.endswith(tuple(names))):
            beside = os.path.join(os.path.dirname(entry.path), entry.files_read()[0])
            is_another = head.tree.kind(beside := os.path.normpath(beside)) and beside != path
            if not is_another and base.tree.try_read(path) != head.tree.try_read(path):
                yield unread(path, f"{entry.noun} {word(entry.id)} reads it, and we do not")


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
    problem = f"the links below {relative(link)} lead into each other too often"
    raise UsageError(f"cannot review: {problem}")


def entry_at(side: Snapshot, route: str) -> Entry | None:
    """The policy that a path gives, through whatever links."""
    folder = side.tree.resolve(os.path.dirname(route))
    if folder and (entry := side.by_path.get(os.path.join(folder, os.path.basename(route)))):
        return entry
    path = side.tree.resolve(route)
    return side.by_path.get(path) if path else None
