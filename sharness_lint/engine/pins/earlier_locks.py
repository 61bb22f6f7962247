"""The locks as they were committed before this change. They are read only when needed."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from sharness_lint.core.entry import Entry, Key
from sharness_lint.lock.history import changed_locks, locking_commits, once_locked
from sharness_lint.lock.read import Lock
from sharness_lint.pins.text import digits_of, hashes_in
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.names import MAX_TEXT_BYTES, is_lock
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.trees.tree import Tree


class EarlierLocks:
    def __init__(
        self,
        discovery: Discovery,
        entries: Mapping[str, Sequence[Entry]],
        base: str | None,
        *,
        is_moving_pins: bool = False,
    ) -> None:
        self._is_moving_pins = is_moving_pins
        self._discovery = discovery
        self._entries = entries  # of each project with a lock, by root
        self.base = base

    @cached_property
    def locks(self) -> list[tuple[str, Lock]]:
        """The locks from the base up to HEAD that differ from today's, each with its root."""

        tree, workspace = self._discovery.tree, self._discovery.workspace
        top = self._discovery.root
        unused = {scope.project.root for scope in self._discovery.scopes} - self._entries.keys()
        found = []
        for revision in (
            tree.commit,
            *(locking_commits(tree, top, self.base) if self.base else ()),
        ):
            for root, lock in changed_locks(tree, top, revision, self._entries).items():
                setup = workspace.setup_below(top, root)
                is_gone = root not in unused and not setup.settings.excludes_folder(root)
                if root in self._entries or is_gone:
                    found.append((root, lock))
        return found

    @cached_property
    def hashes(self) -> list[tuple[str, Key, str]]:
        """The root, key and hash of each earlier entry, and of older hashes this change pins."""
        found = [(root, *item) for root, lock in self.locks for item in lock.hashes().items()]
        tree, scope = self._discovery.tree, self._discovery.scopes[0]
        top, base, changed = scope.project.root, self.base or "HEAD", scope.changed
        if (
            (self.base or self._is_moving_pins)
            and (git := tree.repos.git(top))
            and git.commit(base)
        ):
            changed = tree.changed_since(base, top)
        entries = [entry for own in self._entries.values() for entry in own] if changed else []
        if others := changed.difference(entry.path for entry in entries):
            hashes = (entry.hash for entry in entries)
            found += retired_and_added(
                tree, top, base, others, hashes, is_moving=self._is_moving_pins
            )
        return found

    def approved(self, root: str, entry: Entry) -> bool:
        """Whether an earlier lock of a project had exactly this entry."""
        earlier = (lock.entries.get(entry.key) for at, lock in self.locks if at == root)
        return any(old and entry.same_as(old) for old in earlier)


def retired_and_added(
    tree: Tree,
    folder: str,
    base: str,
    changed: Iterable[str],
    current: Iterable[str],
    *,
    is_moving: bool,
) -> list[tuple[str, Key, str]]:
    """The root, id and hash of each retired hash that a change adds. `current` has today's.

    Two pull requests can cross: one pins today's hash while the other changes the policy.
    """
    git = tree.repos.git(folder)
    files = (p for p in changed if tree.kind(p) == "file" and not is_lock(p))
    found = {path: hashes for path in files if (hashes := _hashes(tree, path))}
    unknown = set().union(*found.values()).difference(map(digits_of, current)) if found else set()
    if not (unknown and git and git.commit(base)):
        return []
    before = RevisionTree(git, base)
    added = {digits for p, hashes in found.items() for digits in hashes - _hashes(before, p)}
    # A rebase or a cherry-pick can bring a pin whose hash only another branch has locked.
    tip = None if is_moving else base
    return list(once_locked(git, tip, unknown & added)) if unknown & added else []


def _hashes(tree: Tree, path: str) -> set[str]:
    with suppress(OSError):
        return hashes_in(tree.read(path, MAX_TEXT_BYTES)) if tree.kind(path) == "file" else set()
    return set()
