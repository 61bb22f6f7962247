"""The locks as they were committed before this change. They are read only when needed."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from sharness_lint.core.entry import Entry, Key
from sharness_lint.lock.read import Lock
from sharness_lint.project.discovery import Discovery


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
        self._entries = entries  # of each project that meets a lock, by its root
        self.base = base

    @cached_property
    def locks(self) -> list[tuple[str, Lock]]:
        """The locks from the base up to HEAD that differ from today's, each with its root."""
        from sharness_lint.lock.history import changed_locks, locking_commits

        tree, workspace = self._discovery.tree, self._discovery.workspace
        top = self._discovery.scopes[0].project.root
        unused = {scope.project.root for scope in self._discovery.scopes} - self._entries.keys()
        found = []
        for revision in (
            tree.commit,
            *(locking_commits(tree, top, self.base) if self.base else ()),
        ):
            for root, lock in changed_locks(tree, top, revision, self._entries).items():
                site = workspace.site_below(top, root)
                is_gone = root not in unused and not site.settings.excludes_folder(root)
                if root in self._entries or is_gone:
                    found.append((root, lock))
        return found

    @cached_property
    def hashes(self) -> list[tuple[str, Key, str]]:
        """Each root, id and hash of those locks, and any older hash that this change pins."""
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
            from sharness_lint.engine.pins.added_hashes import retired_and_added

            hashes = (entry.hash for entry in entries)
            found += retired_and_added(
                tree, top, base, others, hashes, is_moving=self._is_moving_pins
            )
        return found

    def approved(self, root: str, entry: Entry) -> bool:
        """Whether an earlier lock of a project had exactly this entry."""
        earlier = (lock.entries.get(entry.key) for at, lock in self.locks if at == root)
        return any(old and entry.same_as(old) for old in earlier)
