"""Which policies `lock PATH` and `lock --id` mean."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sharness_lint.core.entry import Key
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import is_within, relative
from sharness_lint.core.tally import Tally
from sharness_lint.core.text import quoted, suggestion
from sharness_lint.engine.inventory.model import Inventories, Needs
from sharness_lint.engine.inventory.take import source_of, take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.lock.conflicts import conflict_sides
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.lock.verify import duplicates
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import ambiguous_id


class Request(NamedTuple):
    """What the user asked to approve."""

    projects: Sequence[str]  # the roots of those that are meant whole, with all inside them
    paths: Sequence[str] = ()
    ids: Sequence[str] = ()

    def covers(self, root: str) -> bool:
        return any(is_within(root, folder) for folder in (*self.projects, *self.paths))


class Chosen(NamedTuple):
    keys: dict[str, set[Key]]  # by project root
    obstacles: Tally  # the errors of the chosen policies, and of no others


def choose(discovery: Discovery, found: Inventories, request: Request, options: Options) -> Chosen:
    """The ids to approve in the projects that are not meant whole. `found` has all of each."""
    chosen, paths = Chosen({root: set() for root in found}, Tally()), list(request.paths)
    for root, key in _by_id(discovery, found, request.ids):
        chosen.keys[root].add(key)
        paths += [entry.path for entry in found[root].entries if entry.key == key]
        paths += [path for path, claimed in found[root].broken.items() if claimed == key]
    named = Discovery(discovery.workspace)
    for path in paths:
        named.add_argument(path)
    named.aliases = discovery.aliases
    own = take_inventory(named, options, Needs(guardrails=True, named_levels=True)) if paths else {}
    for root in (root for root in own if root in found and not request.covers(root)):
        chosen.obstacles.merge(own[root].tally)
        known = {entry.path for entry in found[root].entries}
        for entry in (entry for entry in own[root].entries if entry.path not in known):
            raise UsageError(f"{relative(entry.path)}: git ignores it, so the lock cannot cover it")
        chosen.keys[root].update(entry.key for entry in own[root].entries)
    if paths and not any(inv.entries or inv.tally.errors for inv in own.values()):
        raise UsageError(f"{relative(paths[0])}: there is no policy here that a lock covers")
    for root, keys in chosen.keys.items():
        for entry, fault in duplicates([e for e in found[root].entries if e.key in keys]):
            chosen.obstacles.add(entry.path, [fault], source_of(discovery.tree, entry))
    return chosen


def _by_id(
    discovery: Discovery, found: Inventories, ids: Sequence[str]
) -> Iterator[tuple[str, Key]]:
    """An id means the policy of this project or, if it has none, of the one inside that has."""
    if not ids:
        return
    here = discovery.workspace.site(os.getcwd()).project.root
    holders: dict[str, dict[str, set[Key]]] = {}
    for scope in (scope for scope in discovery.scopes if scope.project.root in found):
        own = found[root := scope.project.root]
        keys = {*(entry.key for entry in own.entries), *own.broken.values()}
        for tree in (DiskTree(), discovery.tree):
            try:
                locks = [load_lock(tree, scope.project, own.entries)]
            except LockError as error:
                locks = conflict_sides(error.replaceable or b"")
            keys.update(key for lock in locks for key in lock.entries)
        for key in keys:
            holders.setdefault(key[1], {}).setdefault(root, set()).add(key)
    for name in ids:
        roots = holders.get(name, {})
        if not roots:
            step = suggestion(name, holders) or "`sharness-lint list` shows the ids"
            raise UsageError(f"no policy or lock entry has the id {quoted(name)}; {step.rstrip()}")
        if here not in roots and len(roots) > 1:
            raise ambiguous_id(name, roots)
        root = here if here in roots else next(iter(roots))
        yield from ((root, key) for key in roots[root])
