"""One run: check and fix the files of each scope, then verify its lock."""

import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from sharness_lint.findings import Fault
from sharness_lint.lock import rules, store, verify
from sharness_lint.lock.entries import Key
from sharness_lint.lock.format import Lock, LockError
from sharness_lint.lock.pins import Approved
from sharness_lint.outcome import Options, Survey
from sharness_lint.project.discovery import Scope
from sharness_lint.project.paths import as_argument, is_within
from sharness_lint.survey import Surveyor


class Verified(NamedTuple):
    lock: Lock
    outdated: dict[str, Key]  # the locked hashes of policies that have changed since


class Run(Survey):
    def __init__(self) -> None:
        super().__init__()
        self.locks: dict[str, Verified] = {}  # those that were read, by project root
        self.strict_warnings = 0

    @property
    def failed(self) -> bool:
        return bool(self.tally.errors or self.strict_warnings)


def check(scopes: Sequence[Scope], options: Options) -> Run:
    run = Run()
    for scope in scopes:
        project, surveyor = scope.project, Surveyor(scope, options)
        uses_lock = options.lock is not False and project.settings.lock is not False
        has_lock = project.has_lock
        survey = surveyor.survey(for_lock=uses_lock and (has_lock or bool(scope.deleted_locks)))
        if uses_lock and has_lock:
            if verified := _verify(surveyor, survey, scope.whole):
                run.locks[project.root] = verified
        elif uses_lock:
            _report_absent_lock(survey, scope, bool(options.lock), alone=len(scopes) == 1)
        if options.strict or project.settings.strict:
            run.strict_warnings += survey.tally.warnings
        run.merge(survey)
    if run.locks and any(scope.whole for scope in scopes):
        _check_pins(run, scopes, options)
    return run


def _check_pins(run: Run, scopes: Sequence[Scope], options: Options) -> None:
    from sharness_lint.pinning import pinned_files

    @cache
    def approved(root: str) -> Approved:
        """A pin that the next `lock` would strand is reported now, with the change itself."""
        inside = [verified for at, verified in run.locks.items() if is_within(at, root)]
        current = (
            item for v in inside for item in v.lock.hashes().items() if item[1] not in v.outdated
        )
        return Approved(current, {old: key for v in inside for old, key in v.outdated.items()})

    for file in pinned_files(scopes, run.locks, run, options.choice):
        faults = file.faults(approved(file.project.root))
        run.tally.add(file.path, faults, file.source(), file.selection)


def report_unlockable(surveyor: Surveyor, survey: Survey) -> None:
    for entry, fault in verify.unlockable(surveyor.project, survey.entries):
        survey.tally.add(entry.path, [fault], surveyor.source_of(entry))


def _verify(surveyor: Surveyor, survey: Survey, whole: bool) -> Verified | None:
    project, tally = surveyor.project, survey.tally
    report_unlockable(surveyor, survey)
    try:
        lock = store.open_lock(project, survey.entries)
    except LockError as error:
        store.report_unusable(tally, project, error)
        return None
    differences = verify.differences(lock, survey.entries)
    if not differences:
        return Verified(lock, {})
    steps, in_lock = store.update_steps(project), []
    for difference in differences:
        entry = difference.new
        if entry and (fault := verify.policy_fault(difference, steps)):
            tally.add(entry.path, [fault], surveyor.source_of(entry))
        elif entry or (whole and not verify.may_be_refused(difference.key, survey.refused)):
            in_lock.append(verify.entry_fault(difference, steps))
    tally.add(project.lock_path, in_lock, lock.source)
    outdated = {
        old["hash"]: k for k, old, new in differences if old and new and old["hash"] != new.hash
    }
    return Verified(lock, outdated)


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
