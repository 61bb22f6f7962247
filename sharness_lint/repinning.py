"""What a new lock means for the pins: which go stale, and moving those that can follow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from sharness_lint.approval import Update
from sharness_lint.catalogue import Choice
from sharness_lint.lock import rules
from sharness_lint.lock.entries import Key
from sharness_lint.lock.format import Lock, LockError, conflict_sides
from sharness_lint.lock.history import recent_locks
from sharness_lint.lock.pins import Approved, Pin, is_movable, moved
from sharness_lint.outcome import Survey
from sharness_lint.pinning import PinnedFile, pinned_files
from sharness_lint.project.discovery import Scope
from sharness_lint.project.paths import is_within
from sharness_lint.tally import Tally


class Repinning:
    def __init__(self, updates: Sequence[Update], survey: Survey, *, move: bool) -> None:
        self.moved: dict[str, int] = {}  # how many pins, by file
        self.stale = Tally()
        self._updates = updates
        self._survey = survey
        self._move = move
        self._by_root: dict[str, tuple[Approved, dict[str, set[str | None]]]] = {}

    def run(self, scopes: Sequence[Scope], choice: Choice) -> None:
        roots = [update.project.root for update in self._updates]
        for file in pinned_files(scopes, roots, self._survey, choice):
            if rules.STALE_PIN.code in file.selection.ignored:
                continue
            approved, successors = self._history(file.project.root)
            stale = {pin: fault for pin in file.pins if (fault := approved.fault(pin))}
            if self._move:
                done = self._move_pins(file, stale, successors)
                faults = [fault for pin, fault in stale.items() if pin not in done]
            else:
                faults = [fault for pin, fault in stale.items() if pin.value in successors]
            self.stale.add(file.path, faults, file.source(), file.selection)

    def _move_pins(
        self, file: PinnedFile, stale: Iterable[Pin], successors: dict[str, set[str | None]]
    ) -> dict[Pin, str]:
        moves = {}
        for pin in stale:
            # Two projects can have had the same hash, and then nothing says which is meant.
            new, *rivals = successors.get(pin.value, [None])
            if new and not rivals and is_movable(file.text, pin):
                moves[pin] = new
        if not moves or file.path in file.project.tree.stored:
            return {}
        data = file.encode(moved(file.text, moves))
        if not self._survey.write(file.path, file.data, data, file.project.root):
            return {}
        self.moved[file.path] = len(moves)
        return moves

    def _history(self, root: str) -> tuple[Approved, dict[str, set[str | None]]]:
        """What is approved now, and what each earlier hash has become (None: removed)."""
        if root not in self._by_root:
            current: list[tuple[Key, str]] = []
            outdated: dict[str, Key] = {}
            successors: dict[str, set[str | None]] = defaultdict(set)
            for update in self._updates:
                if is_within(update.project.root, root):
                    hashes = {entry.key: entry.hash for entry in update.entries}
                    current += hashes.items()
                    for key, old in self._earlier_hashes(update):
                        outdated[old] = key
                        successors[old].add(hashes.get(key))
            self._by_root[root] = Approved(current, outdated), successors
        return self._by_root[root]

    def _earlier_hashes(self, update: Update) -> Iterator[tuple[Key, str]]:
        versions, git = [update.old or b""], update.project.tree.git
        if self._move and git:  # plain `lock` may have run already
            versions += recent_locks(git, update.project.lock_path)
        for data in versions:
            locks = conflict_sides(data)
            with suppress(LockError):
                locks.append(Lock(data, update.entries))
            yield from (item for lock in locks for item in lock.hashes().items())
