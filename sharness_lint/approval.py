"""`sharness-lint lock`: the only code that writes policies.lock."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sharness_lint.engine import report_unlockable
from sharness_lint.lock import rules, store
from sharness_lint.lock.entries import Difference, Entry
from sharness_lint.lock.format import MAX_LOCK_BYTES, Lock, LockError, conflict_sides, render
from sharness_lint.lock.verify import differences
from sharness_lint.outcome import Options, Survey
from sharness_lint.project.discovery import Scope
from sharness_lint.project.files import read_file, reason
from sharness_lint.project.workspace import Project
from sharness_lint.survey import Surveyor


class Update(NamedTuple):
    """How one project's lock has to change."""

    project: Project
    entries: list[Entry]
    old: bytes | None  # the file on disk
    differences: list[Difference]
    damage: str = ""

    @property
    def needed(self) -> bool:
        return bool(self.old is None or self.differences or self.damage)


def plan(
    scopes: Sequence[Scope], options: Options, *, even_empty: bool
) -> tuple[Survey, list[Update]]:
    """Nothing may be written if the survey has errors."""
    total, updates = Survey(), []
    for scope in scopes:
        project, surveyor = scope.project, Surveyor(scope, options._replace(advice=False))
        survey = surveyor.survey(for_lock=True)
        report_unlockable(surveyor, survey)
        wanted = survey.policies or project.settings.lock or (even_empty and len(scopes) == 1)
        try:
            if wanted or project.has_lock:
                updates.append(_update(project, survey.entries))
        except LockError as error:
            store.report_unusable(survey.tally, project, error)
        total.merge(survey)
    return total, updates


def _update(project: Project, entries: list[Entry]) -> Update:
    """Prefers the disk even in a hook, since that is the file to be replaced."""
    path = project.lock_path
    if os.path.islink(path):
        store.open_lock(project)  # only a sound lock is replaced through a link
    try:
        old = (read_file if os.path.lexists(path) else project.tree.read)(path, MAX_LOCK_BYTES)
    except FileNotFoundError:
        return Update(project, entries, None, differences(None, entries))
    except OSError as error:
        raise LockError(f"cannot read the lock: {reason(error)}") from error
    try:
        return Update(project, entries, old, differences(Lock(old, entries), entries))
    except LockError as error:
        if error.fault.rule is rules.NEWER_LOCK or len(old) > MAX_LOCK_BYTES:
            raise
        ours = next(iter(conflict_sides(old)), None)
        return Update(project, entries, old, differences(ours, entries), damage=str(error))


def write(update: Update, survey: Survey) -> bool:
    project = update.project
    return survey.write(project.lock_path, update.old, render(update.entries), project.root)
