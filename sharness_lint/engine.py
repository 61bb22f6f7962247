"""One run: check and fix the files of each scope, then verify its lock."""

import os
from collections.abc import Sequence

from sharness_lint.findings import Fault
from sharness_lint.lock import rules, store, verify
from sharness_lint.lock.format import Lock, LockError
from sharness_lint.project.discovery import Scope
from sharness_lint.project.paths import as_argument
from sharness_lint.survey import Options, Survey, Surveyor


class Run(Survey):
    def __init__(self) -> None:
        super().__init__()
        self.locks: dict[str, Lock] = {}  # those that were read, by project root
        self.strict_warnings = 0

    @property
    def failed(self) -> bool:
        return bool(self.tally.errors or self.strict_warnings)


def check(scopes: Sequence[Scope], options: Options) -> Run:
    run = Run()
    for scope in scopes:
        project, surveyor = scope.project, Surveyor(scope, options)
        uses_lock = options.lock is not False and project.settings.lock is not False
        has_lock = project.tree.holds(project.lock_path)
        survey = surveyor.survey(for_lock=uses_lock and (has_lock or bool(scope.deleted_locks)))
        if uses_lock and has_lock:
            if lock := _verify(surveyor, survey, scope.whole):
                run.locks[project.root] = lock
        elif uses_lock:
            _report_absent_lock(survey, scope, bool(options.lock), alone=len(scopes) == 1)
        if options.strict or project.settings.strict:
            run.strict_warnings += survey.tally.warnings
        run.merge(survey)
    return run


def report_unlockable(surveyor: Surveyor, survey: Survey) -> None:
    for entry, fault in verify.unlockable(surveyor.project, survey.entries):
        survey.tally.add(entry.path, [fault], surveyor.source_of(entry))


def _verify(surveyor: Surveyor, survey: Survey, whole: bool) -> Lock | None:
    project, tally = surveyor.project, survey.tally
    report_unlockable(surveyor, survey)
    try:
        lock = store.open_lock(project, survey.entries)
    except LockError as error:
        store.report_unusable(tally, project, error)
        return None
    differences = verify.differences(lock, survey.entries)
    if not (lock and differences):
        return lock
    steps, in_lock = store.update_steps(project), []
    for difference in differences:
        entry = difference.new
        if entry and (fault := verify.policy_fault(difference, steps)):
            tally.add(entry.path, [fault], surveyor.source_of(entry))
        elif entry or (whole and not verify.may_be_refused(difference.key, survey.refused)):
            in_lock.append(verify.entry_fault(difference, steps))
    tally.add(project.lock_path, in_lock, lock.source)
    return lock


def _report_absent_lock(survey: Survey, scope: Scope, required: bool, alone: bool) -> None:
    """A folder with no policies, which only gathers other projects, needs no lock of its own."""
    project = scope.project
    if os.path.lexists(project.lock_path):
        help = f"run `git add {as_argument(project.lock_path)}`"
        fault = Fault(rules.UNTRACKED_LOCK, "the lock is not part of the commit", help)
        survey.tally.add(project.lock_path, [fault])
    elif (survey.policies and scope.deleted_locks) or (
        alone and project.lock_path in scope.deleted_locks
    ):
        store.report_missing(survey.tally, project, "this commit deletes the lock")
    elif project.settings.lock or (required and (survey.policies or alone)):
        store.report_missing(survey.tally, project, "the project has no lock")
