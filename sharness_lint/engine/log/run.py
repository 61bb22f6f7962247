"""Answering a question from the history of the locks."""

import os
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from sharness_lint.core.change import PathOrPort, PolicyReview
from sharness_lint.core.entry import Difference, Key, are_same
from sharness_lint.core.paths import is_within
from sharness_lint.engine.log.steps import LockChange, LockHistory
from sharness_lint.engine.log.subject import Subject, Subjects
from sharness_lint.engine.review.policies import in_project
from sharness_lint.formats.v0.compare import compare_grants
from sharness_lint.formats.v0.reach import Reach
from sharness_lint.project.git.history import Commit, Landing, landings
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Workspace

_NOT_CURRENT = (
    "the newest entry is not what is approved now: a merge dropped it, "
    "or the lock has since been changed or switched off"
)
_SHALLOW = "the history is shallow, so the story may start earlier; `git fetch --unshallow` gets it"


class Question(NamedTuple):
    subject: str | None  # an id or a hash. None: every policy of the project here
    filters: Sequence[PathOrPort]
    since: date | None
    until: date | None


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


def log(workspace: Workspace, question: Question) -> Log:
    git = workspace.tree.repos.git(os.getcwd()) or DiskTree().require_git(os.getcwd(), "log")
    history = LockHistory(git, workspace.tree.commit)
    root = workspace.setup_of(os.getcwd()).project.root
    steps, is_shallow = history.steps(), git.is_shallow()
    notes = [_SHALLOW] if is_shallow else []
    if history.unread:
        notes.append(
            f"{len(history.unread):,} of the lock's versions could not be read, and count as empty"
        )
    subjects, is_approved = Subjects(workspace, steps), None
    subject = None if question.subject is None else subjects.meant_by(question.subject)
    if question.subject is None:
        steps = _news([step for step in steps if is_within(step.lock, root)])
    elif subject:
        steps = _news(subjects.story(subject))
        now = subjects.approved(subject.lock).get(subject.key)
        is_approved = bool(now and subject.hash in (None, *(digest for _, digest in now.hashes())))
        latest = steps[-1].difference.new if steps else now
        notes += [_NOT_CURRENT] if (latest and latest.hash) != (now and now.hash) else []
    else:
        steps = []
    reaches = [Reach([wanted]) for wanted in question.filters]
    steps = [step for step in steps if not reaches or _gains(step.difference, reaches)]
    landed = (
        landings(git, workspace.tree.commit, {step.commit.id for step in steps}) if steps else {}
    )
    entries = [
        LogEntry(
            commit, landed[commit.id], in_project(difference.review(), os.path.dirname(lock), root)
        )
        for commit, lock, difference, _ in reversed(steps)
        if (question.since or date.min)
        <= landed[commit.id].time.date()
        <= (question.until or date.max)
    ]
    order = {commit: number for number, commit in enumerate(landed)}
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
    _, old, new = difference
    after, before = new.estimate() if new else None, old.estimate() if old else None
    if not after:
        return False
    reaching = [{grant.text for grant, _ in reach.by(after)} for reach in filters]
    if not all(reaching):
        return False
    if not before:
        return True  # a new policy gains all that it has
    gained = {change.grant.text for change in compare_grants(before, after).changes if change.grant}
    return any(gained & grants for grants in reaching)
