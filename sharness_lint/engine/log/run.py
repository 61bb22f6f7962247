"""Answering a question from the history of the locks: about an id, a hash or a project."""

import os
import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from sharness_lint.core.change import PathOrPort, PolicyReview
from sharness_lint.core.entry import Difference, Entry, Key, are_same
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import is_within
from sharness_lint.core.text import quoted
from sharness_lint.engine.log.steps import LockChange, LockHistory
from sharness_lint.engine.review.policies import in_project
from sharness_lint.formats.v0.compare import compare_grants
from sharness_lint.formats.v0.reach import Reach
from sharness_lint.lock.store import approved_entries
from sharness_lint.pins.text import digits_of
from sharness_lint.project.git.history import Commit, Landing, landings
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Project, Workspace, ambiguous_id

Days = tuple[date, date]  # the first and the last on which a change may have landed
_NOT_CURRENT = (
    "the newest entry is not what is approved now: a merge dropped it, "
    "or the lock has since been changed or switched off"
)
_SHALLOW = "the history is shallow, so the story may start earlier; `git fetch --unshallow` gets it"
_HASH_START = r"(?:sha256:)?([0-9a-fA-F]{8,64})(?:\.\.\.)?"


class Subject(NamedTuple):
    lock: str  # its path
    key: Key
    hash: str | None = None  # in full, if the question was a hash


class LogEntry(NamedTuple):
    commit: Commit
    landing: Landing
    review: PolicyReview


class Log(NamedTuple):
    entries: list[LogEntry]  # the last to land first
    subject: Subject | None
    is_approved: bool | None  # of the hash asked about, or else of the policy
    is_shallow: bool
    notes: list[str]


def log(
    workspace: Workspace, question: str | None, filters: Sequence[PathOrPort], days: Days
) -> Log:
    """`question` is an id or a hash. With none, every policy of the project here is meant."""
    git = workspace.tree.repos.git(os.getcwd()) or DiskTree().require_git(os.getcwd(), "log")
    history, tip = LockHistory(git, workspace.tree.commit), workspace.tree.commit
    root = workspace.setup_of(os.getcwd()).project.root
    steps, is_shallow = history.steps(), git.is_shallow()
    notes = [_SHALLOW] if is_shallow else []
    if unread := len(history.unread):
        notes.append(f"{unread:,} of the lock's versions could not be read, and count as empty")
    subjects, is_approved = _Subjects(workspace, steps), None
    subject = None if question is None else subjects.meant_by(question)
    if subject:
        steps = _news(subjects.story(subject))
        now = subjects.approved(subject.lock).get(subject.key)
        is_approved = bool(now and subject.hash in (None, *(digest for _, digest in now.hashes())))
        latest = steps[-1].difference.new if steps else now
        notes += [_NOT_CURRENT] if (latest and latest.hash) != (now and now.hash) else []
    else:
        steps = _news([step for step in steps if question is None and is_within(step.lock, root)])
    reaches = [Reach([wanted]) for wanted in filters]
    steps = [step for step in steps if not reaches or _gains(step.difference, reaches)]
    landed = landings(git, tip, {step.commit.id for step in steps}) if steps else {}
    order = {commit: number for number, commit in enumerate(landed)}
    entries = [
        LogEntry(commit, landed[commit.id], in_project(own.review(), os.path.dirname(lock), root))
        for commit, lock, own, _ in reversed(steps)
        if days[0] <= landed[commit.id].time.date() <= days[1]
    ]
    entries.sort(key=lambda entry: -order[entry.landing.id])
    return Log(entries, subject, is_approved, is_shallow, notes)


def _news(steps: Sequence[LockChange]) -> list[LockChange]:
    """The steps, without moves between locks and merges that only repeat earlier commits."""
    found = []
    told: dict[tuple[str, Key], str | None] = {}
    for step in steps:
        key, old, new = step.difference
        text = new.text if new else None
        is_repeated = step.commit.is_merge and told.get((step.lock, key), "") == text
        if not (is_repeated or are_same(old, new)):
            found.append(step)
        told[step.lock, key] = text
    return found


def _gains(difference: Difference, filters: Sequence[Reach]) -> bool:
    """Whether the policy now meets every filter, and meets one of them through a gain."""
    before, after = (entry.estimate() if entry else None for entry in difference[1:])
    reaching = [{grant.text for grant, _ in reach.by(after)} for reach in filters if after]
    if not (after and all(reaching)):
        return False
    if not before:
        return True  # a new policy gains all that it has
    gained = {change.grant.text for change in compare_grants(before, after).changes if change.grant}
    return any(gained & grants for grants in reaching)


class _Subjects:
    def __init__(self, workspace: Workspace, steps: Sequence[LockChange]) -> None:
        self._workspace, self._steps = workspace, steps
        self._here = workspace.setup_of(os.getcwd()).project
        self.approved = cache(self._approved)

    def meant_by(self, question: str) -> Subject | None:
        """The best subject: alive in this project, or else nested, or else alive anywhere."""
        found = dict.fromkeys(map(self._followed, dict.fromkeys(self._candidates(question))))
        if len({subject.hash for subject in found}) > 1:
            problem = f"{quoted(question)} is the start of more than one hash"
            raise UsageError(f"{problem}; give more digits")
        if not (first := max(found, key=self._rank, default=None)):
            return None
        best = self._rank(first)
        rivals = [own.lock for own in found if self._rank(own) == best and own.lock != first.lock]
        if rivals and self._is_living(first) and not first.hash:
            raise ambiguous_id(question, map(os.path.dirname, (first.lock, rivals[0])))
        return first

    def story(self, subject: Subject) -> list[LockChange]:
        """The subject's changes, oldest first, followed across moves between locks."""
        locks, found = {subject.lock}, []
        for step in reversed(self._steps):
            if step.difference.key == subject.key and step.lock in locks:
                found.append(step)
                locks.add(step.moved_from or step.lock)
        return found[::-1]

    def _approved(self, lock: str) -> dict[Key, Entry]:
        is_off = self._workspace.setup_at(lock).project.lock_setting is False
        project = Project(os.path.dirname(lock))
        return {} if is_off else approved_entries(self._workspace.tree, project)

    def _is_living(self, subject: Subject) -> bool:
        return subject.key in self.approved(subject.lock)

    def _rank(self, subject: Subject) -> tuple[bool, bool, bool]:
        is_living, is_inside = self._is_living(subject), is_within(subject.lock, self._here.root)
        return is_living and subject.lock == self._here.lock_path, is_inside, is_living

    def _candidates(self, question: str) -> list[Subject]:
        """Among the entries that a lock has or had, the newest first: by id, or else by hash."""
        locks = dict.fromkeys([self._here.lock_path, *(step.lock for step in self._steps)])
        known = [(lock, entry) for lock in locks for entry in self.approved(lock).values()]
        known += [(s.lock, s.difference.new) for s in reversed(self._steps) if s.difference.new]
        named = [Subject(lock, entry.key) for lock, entry in known if entry.id == question]
        if named or not (start := re.fullmatch(_HASH_START, question)):
            return list(filter(self._is_living, named)) or named
        hashes = (Subject(lock, e.key, digest) for lock, e in known for _, digest in e.hashes())
        return [own for own in hashes if digits_of(own.hash or "").startswith(start[1].lower())]

    def _followed(self, subject: Subject) -> Subject:
        """The subject in the lock that it was last moved to."""
        lock = subject.lock
        for step in () if self._is_living(subject) else self._steps:
            if step.moved_from == lock and step.difference.key == subject.key:
                lock = step.lock
        return subject._replace(lock=lock)
