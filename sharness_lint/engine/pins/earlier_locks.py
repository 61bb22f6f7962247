"""The locks as they were committed before this change. They are read only when needed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby

from sharness_lint.core.entry import Entry, Key
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.lock.history import changed_locks, locking_commits, once_locked
from sharness_lint.lock.read import Lock
from sharness_lint.pins.judge import ProjectHashes
from sharness_lint.pins.text import digits_of, hashes_in
from sharness_lint.project.names import is_lock
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.trees.tree import Tree


class EarlierLocks:
    def __init__(
        self, head: Snapshot, entries: Mapping[str, Sequence[Entry]], *, is_moving: bool = False
    ) -> None:
        """`entries` are those of each project with a lock. `is_moving`: pins are being moved."""
        self._head, self._entries, self._is_moving = head, entries, is_moving
        self._tree, self._top, self._base = head.tree, head.discovery.root, head.options.base

    @cached_property
    def locks(self) -> list[tuple[str, Lock]]:
        """The locks from the base up to HEAD that differ from today's, each with its root."""
        tree, top, found = self._tree, self._top, []
        since_base = locking_commits(tree, top, self._base) if self._base else ()
        git = self._head.discovery.git if since_base else None
        tip = (git and git.commit(tree.commit)) or tree.commit
        for revision in dict.fromkeys((tip, *since_base)):
            for root, lock in changed_locks(tree, top, revision, self._entries).items():
                settings = self._head.workspace.setup_below(top, root).settings
                is_gone = root not in self._head.projects and not settings.excludes_folder(root)
                if root in self._entries or is_gone:
                    found.append((root, lock))
        return found

    @cached_property
    def hashes(self) -> list[tuple[str, Key, str]]:
        """The root, key and hash of each earlier entry, and of older hashes this change pins."""
        found = [(root, *item) for root, lock in self.locks for item in lock.hashes().items()]
        return found + self._retired_and_added()

    def _retired_and_added(self) -> list[tuple[str, Key, str]]:
        """The retired hashes that this change adds.

        Two pull requests can cross: one pins today's hash while the other changes the policy.
        """
        tree, git, base = self._tree, self._head.discovery.git, self._base or "HEAD"
        changed = self._head.discovery.scopes[0].changed
        if (self._base or self._is_moving) and git and git.commit(base):
            changed = tree.changed_since(base, self._top)
        entries = [entry for own in self._entries.values() for entry in own] if changed else []
        others = (p for p in changed.difference(e.path for e in entries) if not is_lock(p))
        found = {path: hashes for path in others if (hashes := _hashes(tree, path))}
        current = (digits_of(entry.hash) for entry in entries if found)
        unknown = set().union(*found.values()).difference(current)
        if not (unknown and git and git.commit(base)):
            return []
        before = RevisionTree(git, base)
        added = {digits for p, hashes in found.items() for digits in hashes - _hashes(before, p)}
        # A rebase or a cherry-pick can bring a pin whose hash only another branch has locked.
        tip = None if self._is_moving else base
        return list(once_locked(git, tip, unknown & added)) if unknown & added else []

    def approved(self, root: str, entry: Entry) -> bool:
        """Whether an earlier lock of a project had exactly this entry."""
        earlier = (lock.entries.get(entry.key) for at, lock in self.locks if at == root)
        return any(old and entry.same_as(old) for old in earlier)


def _hashes(tree: Tree, path: str) -> set[str]:
    return hashes_in(tree.try_read(path) or b"") if tree.kind(path) == "file" else set()


def with_earlier(
    projects: list[ProjectHashes], earlier: list[tuple[str, Key, str]]
) -> list[ProjectHashes]:
    by_root = {project.root: project for project in projects}
    for root, items in groupby(earlier, key=lambda item: item[0]):
        # The policies of a lock that is gone may live on in another project.
        project = by_root.get(root) or ProjectHashes(root, {}, _unique_hashes(projects))
        by_root[root] = project._replace(earlier=[*project.earlier, *(item[1:] for item in items)])
    return list(by_root.values())


def _unique_hashes(projects: list[ProjectHashes]) -> dict[Key, str]:
    hashes: dict[Key, str | None] = {}
    for key, digest in (item for project in projects for item in project.current.items()):
        hashes[key] = digest if hashes.get(key, digest) == digest else None
    return {key: digest for key, digest in hashes.items() if digest}
