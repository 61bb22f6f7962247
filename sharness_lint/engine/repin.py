"""Holding the pins of whole projects against the locks, and moving those that can follow."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from sharness_lint.core.entry import Key
from sharness_lint.core.paths import is_within
from sharness_lint.core.tally import Selection, Tally
from sharness_lint.engine.approve import Update
from sharness_lint.engine.catalogue import Selectors
from sharness_lint.engine.inventory import Inventories
from sharness_lint.engine.options import Options
from sharness_lint.lock import rules, store
from sharness_lint.lock.text import Lock, LockError
from sharness_lint.pins.search import PinnedFile, read_pins
from sharness_lint.pins.text import Approved, is_movable, moved
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git_trees import IndexTree, RevisionTree
from sharness_lint.project.tree import Tree
from sharness_lint.project.workspace import LOCK_NAME
from sharness_lint.project.writes import Rewrite


class Repinning(NamedTuple):
    rewrites: list[Rewrite]
    counts: dict[str, int]  # of the pins to move, by file
    stale: Tally


def report_stale_pins(
    tally: Tally,
    discovery: Discovery,
    inventories: Inventories,
    locks: Mapping[str, Lock],
    options: Options,
) -> None:
    """Report each pin that the locks lack, or that the next `lock` would strand."""

    @cache
    def approved(root: str) -> Approved:
        current, outdated = [], {}
        for at in (at for at in locks if is_within(at, root)):
            hashes = {entry.key: entry.hash for entry in inventories[at].entries}
            for key, entry in locks[at].entries.items():
                if hashes.get(key, entry.hash) == entry.hash:
                    current.append((key, entry.hash))
                else:
                    outdated[entry.hash] = key
        return Approved(current, outdated)

    for root, file, selection in _pinned_files(discovery, inventories, locks, options):
        tally.add(file.path, file.faults(approved(root)), file.source(), selection)


def repin(
    discovery: Discovery,
    inventories: Inventories,
    updates: Sequence[Update],
    options: Options,
    *,
    move: bool,
) -> Repinning:
    """What new locks mean for the pins: which go stale, and which can be moved."""

    @cache
    def history(root: str) -> tuple[Approved, dict[str, set[str | None]]]:
        """What is approved now, and what each earlier hash has become (None: removed)."""
        current: list[tuple[Key, str]] = []
        outdated: dict[str, Key] = {}
        successors: dict[str, set[str | None]] = defaultdict(set)
        for update in (u for u in updates if is_within(u.project.root, root)):
            hashes = {entry.key: entry.hash for entry in update.entries}
            current += hashes.items()
            recent = _recent_locks(discovery.tree, update) if move else []
            for key, old in (
                item for k in (*update.earlier, *recent) for item in k.entries.items()
            ):
                outdated[old.hash] = key
                successors[old.hash].add(hashes.get(key))
        return Approved(current, outdated), successors

    result, roots = Repinning([], {}, Tally()), [update.project.root for update in updates]
    for root, file, selection in _pinned_files(discovery, inventories, roots, options):
        if rules.STALE_PIN.code in selection.ignored:
            continue
        approved, successors = history(root)
        stale = {pin: fault for pin in file.pins if (fault := approved.fault(pin))}
        moves = {}
        for pin in stale if move and discovery.tree.is_on_disk(file.path) else ():
            # Two projects can have had the same hash, and then nothing says which is meant.
            new, *rivals = successors.get(pin.value, [None])
            if new and not rivals and is_movable(file.text, pin):
                moves[pin] = new
        if moves:
            data = moved(file.text, moves).encode(errors="surrogateescape")
            result.rewrites.append(Rewrite(file.path, file.data, data, root))
            result.counts[file.path] = len(moves)
        left = [f for p, f in stale.items() if p not in moves and (move or p.value in successors)]
        result.stale.add(file.path, left, file.source(), selection)
    return result


def _recent_locks(tree: Tree, update: Update) -> Iterator[Lock]:
    """The lock as it is staged, and as it was last committed: plain `lock` may have run."""
    if git := tree.git(update.project.root):
        head = git.commit("HEAD")
        for earlier in (IndexTree(git), *([RevisionTree(git, head)] if head else [])):
            with suppress(LockError):
                yield store.load_lock(earlier, update.project, update.entries)


def _pinned_files(
    discovery: Discovery, inventories: Inventories, locked_roots: Collection[str], options: Options
) -> Iterator[tuple[str, PinnedFile, Selection]]:
    """The files with pins in each whole project that has a lock, in it or in a project inside."""
    selectors = Selectors(options.choice)
    for scope in discovery.scopes:
        root = scope.project.root
        if not scope.whole or scope.project.lock_setting is False:
            continue
        if not any(is_within(locked, root) for locked in locked_roots):
            continue
        for path in sorted(inventories[root].paths("mentions pins")):
            settings = (scope.targets.get(path) or scope.others[path]).site.settings
            if os.path.basename(path) != LOCK_NAME and not settings.excludes(path):
                yield root, read_pins(discovery.tree, path), selectors.of(settings).selection(path)
