"""What a policy is compared with: the base's file, and the base's lock where that differs."""

from collections.abc import Iterator, Sequence

from sharness_lint.core.change import Change, Comparison, comparison
from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.pairing import Placed
from sharness_lint.formats import are_comparable
from sharness_lint.lock.rules import FOREIGN_LOCK
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Project


def locked_entries(tree: Tree, where: Project | str, expected: Sequence[Entry]) -> dict[Key, Entry]:
    """The entries of a lock that a review starts from."""
    try:
        return load_lock(tree, where, expected).entries
    except LockError as error:
        if error.fault.rule is FOREIGN_LOCK and isinstance(where, Project):
            return {}
        name = relative(where if isinstance(where, str) else where.lock_path)
        problem = f"cannot review against the base's {name}: {error}"
        raise UsageError(f"{problem}; name a sound one with --base or --base-lock") from error


class Baselines:
    def __init__(self, base: Snapshot) -> None:
        self._base = base
        self._locks = {
            root: locked_entries(base.tree, project, base.inventories[root].entries)
            for root, project in base.projects.items()
            if project.is_locked
        }

    def policies(self) -> Iterator[Placed]:
        """The base's policies. For a broken file, the lock's entry stands in."""
        for root, found in self._base.inventories.items():
            yield from (Placed(root, entry) for entry in found.entries)
        inventories = self._base.inventories
        yield from (p for p in self._fileless() if inventories[p.root].may_be_refused(p.entry.key))

    def leftovers(self) -> Iterator[Placed]:
        """The entries that the base's locks had kept for policies that were gone."""
        inventories = self._base.inventories
        return (p for p in self._fileless() if not inventories[p.root].may_be_refused(p.entry.key))

    def _fileless(self) -> Iterator[Placed]:
        for root in (scope.project.root for scope in self._base.discovery.scopes if scope.whole):
            locked = self._locks.get(root, {})
            keys = {entry.key for entry in self._base.inventories[root].entries}
            yield from (Placed(root, entry) for key, entry in locked.items() if key not in keys)

    def approves(self, old: Placed) -> bool:
        """Whether a base policy counts as approved: its id is locked, or locking is off."""
        is_switched_off = self._base.projects[old.root].lock_setting is False
        return is_switched_off or old.entry.key in self._locks.get(old.root, ())

    def compare(self, olds: Sequence[Placed], new: Entry) -> Comparison:
        """The changes against some policies and their lock entries. A gain over any is a gain."""
        changes: dict[str, Change] = {}
        seen: list[Entry] = []
        for root, old in olds:
            for earlier in (old, self._locks.get(root, {}).get(old.key, old)):
                # Skip an entry in an older lock format, which says less than the file.
                if earlier is not old and earlier.is_outdated and earlier.hash == old.hash:
                    continue
                if not any(map(earlier.same_as, seen)):
                    seen.append(earlier)
                    aside = " (against the base's lock)" if earlier is not old else ""
                    for change in changes_between(earlier, new):
                        changes.setdefault(change.text, change._replace(text=change.text + aside))
        telling = [c for c in changes.values() if not c.is_remark]
        return comparison(telling or changes.values())


def changes_between(old: Entry, new: Entry) -> list[Change]:
    if not are_comparable(old, new):
        text = f"a {old.kind} has become a {new.kind}"
        return [Change("mixed", "kind", text, old.kind, new.kind)]
    return new.compare(old).changes if new.differs_from(old) else []


def succession(old: Entry, new: Entry, text: str) -> list[Change]:
    """The changes where one policy has taken the place of another. `text` says that it has."""
    compared = (change for change in changes_between(old, new) if not change.is_remark)
    return [Change("equal", "id", text, old.id, new.id), *compared]
