"""The locks as they were committed before this change. They are read only when needed."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from sharness_lint.core.entry import Entry
from sharness_lint.lock.read import Lock
from sharness_lint.project.discovery import Discovery


class EarlierLocks:
    def __init__(
        self, discovery: Discovery, entries: Mapping[str, Sequence[Entry]], base: str | None
    ) -> None:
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
        for revision in ("HEAD", *(locking_commits(tree, top, self.base) if self.base else ())):
            for root, lock in changed_locks(tree, top, revision, self._entries).items():
                site = workspace.site_below(top, root)
                is_gone = root not in unused and not site.settings.excludes_folder(root)
                if root in self._entries or is_gone:
                    found.append((root, lock))
        return found

    def approved(self, root: str, entry: Entry) -> bool:
        """Whether an earlier lock of a project had exactly this entry."""
        earlier = (lock.entries.get(entry.key) for at, lock in self.locks if at == root)
        return any(old and entry.same_as(old) for old in earlier)
