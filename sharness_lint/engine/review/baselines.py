"""What a policy is compared with: its partner in the base, and the base's lock if that differs."""

import os
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from sharness_lint.core.change import Change, Comparison, comparison
from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.errors import UsageError
from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import relative
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.formats import are_comparable
from sharness_lint.lock.rules import FOREIGN_LOCK
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.workspace import Project


def locked_entries(side: Snapshot, project: Project, named: str | None = None) -> dict[Key, Entry]:
    """The entries that the review of a project starts from: of a named lock, or of its own."""
    try:
        expected = side.inventories[project.root].entries
        return load_lock(side.tree, named or project, expected).entries
    except LockError as error:
        if error.fault.rule is FOREIGN_LOCK and not named:
            return {}
        name = relative(named or project.lock_path)
        problem = f"cannot review against the base's {name}: {error}"
        raise UsageError(f"{problem}; name a sound one with --base or --base-lock") from error


def changes_between(old: Entry, new: Entry) -> list[Change]:
    if not are_comparable(old, new):
        text = f"a {old.kind} has become a {new.kind}"
        return [Change("mixed", "kind", text, old.kind, new.kind)]
    return new.compare(old).changes if new.differs_from(old) else []


def succession(old: Entry, new: Entry, text: str) -> list[Change]:
    """The changes where one policy has taken the place of another. `text` says that it has."""
    compared = (change for change in changes_between(old, new) if not change.is_remark)
    return [Change("equal", "id", text, old.id, new.id), *compared]


class Placed(NamedTuple):
    root: str  # of its project
    entry: Entry


class Pairing:
    """Pairs equal ids: at the same path, then in the same project, then by their paths' endings."""

    def __init__(self, olds: Sequence[Placed], news: Sequence[Placed]) -> None:
        self.pairs: list[tuple[list[Placed], Placed]] = []  # a tie gives several olds
        self.gone, self.added = list(olds), list(news)
        self._match(lambda placed: placed.entry.path)
        self._match(lambda placed: placed.root)
        deepest = max((placed.entry.path.count(os.sep) for placed in self.added), default=0)
        for length in range(deepest, 0, -1):
            self._match(_ending(length))
        self._match(lambda _: None)

    def _match(self, trait: Callable[[Placed], Hashable]) -> None:
        """Pair the policies that share an id and a trait."""
        groups = grouped(((old.entry.key, trait(old)), old) for old in self.gone)
        candidates = {name: tuple(olds) for name, olds in groups.items()}
        unmatched = []
        for new in self.added:
            name = new.entry.key, trait(new)
            if left := groups.get(name):
                # One old policy accounts for one new one: a copy is new.
                left.remove(next((o for o in left if o.entry.hash == new.entry.hash), left[0]))
                self.pairs.append((list(candidates[name]), new))
            else:
                unmatched.append(new)
        self.gone, self.added = [old for olds in groups.values() for old in olds], unmatched


def _ending(length: int) -> Callable[[Placed], Hashable]:
    return lambda placed: tuple(placed.entry.path.split(os.sep)[-length:])


class Baselines:
    def __init__(self, base: Snapshot) -> None:
        self._base, inventories = base, base.inventories
        locked = (project for project in base.projects.values() if project.is_locked)
        self._locks = {p.root: locked_entries(base, p) for p in locked}
        # The base's policies. For a broken file, the lock's entry stands in.
        self.policies = [Placed(root, e) for root, own in inventories.items() for e in own.entries]
        self.leftovers: list[Placed] = []  # what the locks had kept for policies that were gone
        for root in (scope.project.root for scope in base.discovery.scopes if scope.whole):
            found = inventories[root]
            present = {entry.key for entry in found.entries}
            for key, entry in self._locks.get(root, {}).items():
                if key not in present:
                    among = self.policies if found.may_be_refused(key) else self.leftovers
                    among.append(Placed(root, entry))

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
