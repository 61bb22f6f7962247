"""Which policies `lock PATH` and `lock --id` mean."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.entry import Key
from sharness_lint.core.errors import UsageError
from sharness_lint.core.finding import Tally
from sharness_lint.core.paths import as_prefix, is_within, relative
from sharness_lint.core.text import quoted, shell_word, suggestion
from sharness_lint.engine.inventory.detect import claimed_keys, source_of
from sharness_lint.engine.inventory.model import RULE_FILE, Inventory, Needs
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.formats import DOCUMENT_KINDS, KINDS
from sharness_lint.lock.store import conflict_sides, load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.lock.verify import duplicates
from sharness_lint.project.discovery import Discovery, is_config
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import ambiguous_id


class Request(NamedTuple):
    """What the user asked to approve."""

    projects: Sequence[str]  # the roots of the projects to lock whole, nested ones included
    paths: Sequence[str] = ()
    ids: Sequence[str] = ()
    moves_pins: bool = False

    def covers(self, root: str) -> bool:
        return any(is_within(root, folder) for folder in (*self.projects, *self.paths))


def choose(head: Snapshot, request: Request) -> tuple[dict[str, set[Key]], Tally]:
    """The ids to approve in partly locked projects, by root, and those policies' errors alone."""
    discovery, found, obstacles = head.discovery, head.inventories, Tally()
    chosen: dict[str, set[Key]] = {root: set() for root in found}
    paths = _policy_paths(head, request)
    whole = tuple(map(as_prefix, paths))  # all of a named path is chosen; an id picks one policy
    for root, key in _by_id(head, request.ids):
        chosen[root].add(key)
        holders = _holders(found[root], key)
        if not holders and found[root].may_be_refused(key):  # the policy may be broken, not gone
            obstacles.merge(found[root].tally)
        paths += holders
    needs = Needs(guardrails=True)
    own = take_inventory(_named(discovery, paths), head.options, needs) if paths else {}
    for root in (root for root in own if root in found and not request.covers(root)):
        obstacles.merge(own[root].tally)
        known = {entry.path for entry in (*found[root].entries, *found[root].copies)}
        for entry in own[root].entries:
            if entry.path not in known:
                why = f"git {'does not track' if entry.fragment else 'ignores'} it"
                raise UsageError(f"{relative(entry.path)}: {why}, so the lock cannot cover it")
            if not entry.fragment or as_prefix(entry.path).startswith(whole):
                chosen[root].add(entry.key)
    has_policies = any(inventory.entries or inventory.tally.errors for inventory in own.values())
    if not (request.projects or request.ids or has_policies):
        where = relative(request.paths[0])
        raise UsageError(f"{where}: there is no policy here that a lock covers")
    told = {(finding.path, finding.message) for finding in obstacles.findings()}
    for root, keys in chosen.items():  # the other holder of an id may not have been named
        for entry, fault in duplicates([e for e in found[root].entries if e.key in keys]):
            if (entry.path, fault.message) not in told:
                obstacles.add(entry.path, [fault], source_of(discovery.tree, entry))
    return chosen, obstacles


def _policy_paths(head: Snapshot, request: Request) -> list[str]:
    """The named folders and policies. Other files, as in a list of changed files, get a note."""
    tree, paths, ours = head.tree, [], {*head.found.paths(*KINDS, RULE_FILE)}
    for path in request.paths:
        setup = head.workspace.setup_at(path)
        with suppress(OSError):  # the inventory reports an unreadable file
            is_known = tree.is_folder(path) or not ours.isdisjoint((path, tree.resolve(path)))
            if not (is_known or is_config(setup, path) or claimed_keys(tree, path, setup)):
                head.found.notes.append(f"{relative(path)} is no policy, so it approves nothing")
                continue
        paths.append(path)
    return paths


def _named(discovery: Discovery, paths: Sequence[str]) -> Discovery:
    named = Discovery(discovery.workspace)
    folders = [path for path in paths if discovery.tree.is_folder(path)]
    for folder in folders:
        named.add_argument(folder)
    inside = tuple(map(as_prefix, folders))
    for scope in named.scopes:  # naming a folder does not name its links' targets
        scope.targets = {p: target for p, target in scope.targets.items() if p.startswith(inside)}
    for path in sorted(set(paths).difference(folders)):
        named.add_argument(path)
    named.aliases = discovery.aliases
    return named


def _holders(found: Inventory, key: Key) -> list[str]:
    paths = [entry.path for entry in found.entries if entry.key == key]
    return paths + [path for path, claimed in found.broken.items() if claimed == key]


def _by_id(head: Snapshot, ids: Sequence[str]) -> Iterator[tuple[str, Key]]:
    """The root and key of each id: in the current project, or else in the one nested holder."""
    if not ids:
        return
    here = head.workspace.setup_of(os.getcwd()).project.root
    holders: dict[str, dict[str, set[Key]]] = {}
    for root, own in head.inventories.items():
        keys = {*(entry.key for entry in own.entries), *own.broken.values()}
        for tree in (DiskTree(), head.tree):
            try:
                locks = [load_lock(tree, head.projects[root], own.entries)]
            except LockError as error:
                locks = conflict_sides(error.replaceable or b"")
            keys.update(key for lock in locks for key in lock.entries)
        for key in keys:
            holders.setdefault(key[1], {}).setdefault(root, set()).add(key)
    for given in ids:
        kind, _, name = given.partition(":")
        if given in holders or kind not in KINDS:
            kind, name = "", given
        roots = holders.get(name, {})
        if not roots:
            step = suggestion(name, holders) or "`sharness-lint list` shows the ids"
            raise UsageError(f"no policy or lock entry has the id {quoted(name)}; {step.rstrip()}")
        if here not in roots and len(roots) > 1:
            raise ambiguous_id(name, roots)
        root = here if here in roots else next(iter(roots))
        meant = sorted(key for key in roots[root] if kind in ("", key[0]))
        if not meant:
            raise UsageError(f"no {kind} has the id {quoted(name)}")
        _refuse_namesakes(head.inventories[root], meant)
        yield from ((root, key) for key in meant)


def _refuse_namesakes(found: Inventory, keys: Sequence[Key]) -> None:
    """Refuse an id that several kinds share, unless one file has only changed its kind."""
    places = {key: _holders(found, key) for key in keys}
    is_one_file = sum(map(bool, places.values())) == 1 and all(k in DOCUMENT_KINDS for k, _ in keys)
    if len(keys) > 1 and not is_one_file:
        told = (f"a {k} in {relative(p[0]) if p else 'the lock'}" for (k, _), p in places.items())
        step = f"name the file, or give --id {shell_word(':'.join(keys[0]))}"
        raise UsageError(f"{quoted(keys[0][1])} is {' and '.join(told)}; {step}")
