"""Which policy an id or a hash means, and the steps of its story."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import is_within
from sharness_lint.core.text import quoted
from sharness_lint.engine.log.steps import LockChange
from sharness_lint.lock.store import approved_entries
from sharness_lint.pins.text import digits_of
from sharness_lint.project.workspace import Project, Workspace, ambiguous_id

_HASH_START = r"(?:sha256:)?([0-9a-fA-F]{8,64})(?:\.\.\.)?"


class Subject(NamedTuple):
    lock: str  # its path
    key: Key
    hash: str | None = None  # in full, if the question was a hash


class Subjects:
    def __init__(self, workspace: Workspace, steps: Sequence[LockChange]) -> None:
        self._workspace, self._steps = workspace, steps
        self._here = workspace.setup_of(os.getcwd()).project
        self._locks = list(dict.fromkeys([self._here.lock_path, *(step.lock for step in steps)]))
        self.approved = cache(self._approved)

    def meant_by(self, question: str) -> Subject | None:
        found = dict.fromkeys(self._by_id(question)) or dict.fromkeys(self._by_hash(question))
        return (
            self._one_of(list(dict.fromkeys(map(self._followed, found))), question)
            if found
            else None
        )

    def story(self, subject: Subject) -> list[LockChange]:
        """The subject's changes, oldest first, followed across moves between locks."""
        locks, found = {subject.lock}, []
        for step in reversed(self._steps):
            if step.difference.key == subject.key and step.lock in locks:
                found.append(step)
                locks.add(step.moved_from or step.lock)
        return found[::-1]

    def _approved(self, lock: str) -> dict[Key, Entry]:
        root = os.path.dirname(lock)
        is_off = self._workspace.setup_of(root).project.lock_setting is False
        return {} if is_off else approved_entries(self._workspace.tree, Project(root))

    def _known(self) -> Iterator[tuple[str, Entry]]:
        """Each entry that a lock has or had, the newest first."""
        yield from ((lock, entry) for lock in self._locks for entry in self.approved(lock).values())
        yield from ((s.lock, s.difference.new) for s in reversed(self._steps) if s.difference.new)

    def _by_id(self, name: str) -> list[Subject]:
        found = [Subject(lock, entry.key) for lock, entry in self._known() if entry.id == name]
        return [own for own in found if own.key in self.approved(own.lock)] or found

    def _by_hash(self, question: str) -> Iterator[Subject]:
        if start := re.fullmatch(_HASH_START, question):
            for lock, entry in self._known():
                for _, digest in entry.hashes():
                    if digits_of(digest).startswith(start[1].lower()):
                        yield Subject(lock, entry.key, digest)

    def _followed(self, subject: Subject) -> Subject:
        """The subject in the lock that it was last moved to."""
        lock = subject.lock
        for step in self._steps if subject.key not in self.approved(lock) else ():
            if step.moved_from == lock and step.difference.key == subject.key:
                lock = step.lock
        return subject._replace(lock=lock)

    def _one_of(self, subjects: list[Subject], question: str) -> Subject:
        """The best subject: alive in this project, or else nested, or else alive anywhere."""
        if len({subject.hash for subject in subjects}) > 1:
            problem = f"{quoted(question)} is the start of more than one hash"
            raise UsageError(f"{problem}; give more digits")

        def rank(subject: Subject) -> tuple[bool, bool, bool]:
            is_living = subject.key in self.approved(subject.lock)
            is_inside = is_within(subject.lock, self._here.root)
            return is_living and subject.lock == self._here.lock_path, is_inside, is_living

        first, *others = sorted(subjects, key=rank, reverse=True)
        rivals = [s.lock for s in others if rank(s) == rank(first) and s.lock != first.lock]
        if rivals and first.key in self.approved(first.lock) and not first.hash:
            raise ambiguous_id(question, map(os.path.dirname, (first.lock, rivals[0])))
        return first
