"""`check`: take the inventory, then hold it against each lock."""

from typing import NamedTuple

from sharness_lint.core.entry import Difference, diff
from sharness_lint.core.finding import Fault
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, Inventory, Needs
from sharness_lint.engine.inventory.snapshot import Snapshot, snapshot, snapshot_for_locks
from sharness_lint.engine.options import Options
from sharness_lint.lock.read import Lock
from sharness_lint.lock.rules import UNTRACKED_LOCK
from sharness_lint.lock.store import load_lock, report_missing, report_unusable
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery, Scope


class Checked(NamedTuple):
    found: Inventory  # of all the projects together
    met_lock: bool
    failed: bool
    remedy: str = ""  # in a hook, the one command that settles the lock and the pins


def check(
    discovery: Discovery, options: Options, *, require_lock: bool = False, is_unsaved: bool = False
) -> Checked:
    """Lint, and verify each lock. For `is_unsaved` text, history is not searched for lock edits."""
    scopes = [scope for scope in discovery.scopes if scope.project.lock_setting is not False]
    locking = [s.project.root for s in scopes if s.project.has_lock or s.deleted_locks]
    needs = Needs(advice=True, guardrails=True, pins=True, excluded=require_lock)
    head = snapshot_for_locks(discovery, options, needs, locking)
    return verify_locks(head, require_lock=require_lock, is_unsaved=is_unsaved)


def lint(discovery: Discovery, options: Options) -> Checked:
    """Check the files without any lock."""
    head = snapshot(discovery, options, Needs(advice=True, guardrails=True), [])
    return _checked(head, met_lock=False, met_all_excluded=False)


def verify_locks(head: Snapshot, *, require_lock: bool, is_unsaved: bool = False) -> Checked:
    """The rest of `check`, which adds its findings to those of the snapshot."""
    tally, is_any_whole = head.found.tally, any(scope.whole for scope in head.discovery.scopes)
    locks: dict[str, Lock] = {}
    differences: dict[str, list[Difference]] = {}
    for scope in (s for s in head.discovery.scopes if s.project.lock_setting is not False):
        project, found = scope.project, head.inventories[scope.project.root]
        if not project.has_lock:
            _report_absent_lock(head, scope, require_lock)
            continue
        only = None if is_any_whole else {entry.id for entry in found.entries}
        try:
            lock = load_lock(head.tree, project, found.entries, only, head.options.lock_memory)
        except LockError as error:
            report_unusable(tally, head.tree, project, error, head.options.commands)
            continue
        locks[project.root] = lock
        if own := _differences(lock, found, scope.whole):
            differences[project.root] = own
    if not (differences or is_any_whole):  # neither history nor pins bear on these files
        return _checked(head, met_lock=bool(locks), met_all_excluded=require_lock)

    from sharness_lint.engine.pins.earlier_locks import EarlierLocks
    from sharness_lint.engine.remedy import Remedy

    earlier = EarlierLocks(head, {root: head.inventories[root].entries for root in locks})
    remedy, drift = Remedy(head), set()
    if differences:
        from sharness_lint.engine.check.lock_findings import report_differences

        history = None if is_unsaved else earlier
        drift = report_differences(head, locks, differences, history, remedy)
    may_have_pins = tally.errors or head.found.paths(MENTIONS_LAUNCH)
    if locks and is_any_whole and (may_have_pins or earlier.hashes):
        from sharness_lint.engine.pins.stale import check_pins

        check_pins(head, locks, earlier, drift, remedy)
    checked = _checked(head, met_lock=bool(locks), met_all_excluded=require_lock)
    return checked._replace(remedy=remedy.command())


def _checked(head: Snapshot, *, met_lock: bool, met_all_excluded: bool) -> Checked:
    strict = (s for s in head.discovery.scopes if head.options.strict or s.settings.strict)
    has_strict_warnings = any(head.inventories[s.project.root].tally.warnings for s in strict)
    if not met_all_excluded:
        head.found.excluded.clear()
    return Checked(head.found, met_lock, bool(head.found.tally.errors or has_strict_warnings))


def _report_absent_lock(head: Snapshot, scope: Scope, is_required: bool) -> None:
    """Report a lock that should be there. A folder that only gathers projects needs none."""
    tree, tally, commands = head.tree, head.found.tally, head.options.commands
    project, path, alone = scope.project, scope.project.lock_path, len(head.projects) == 1
    has_policies = bool(head.inventories[project.root].policies())
    if tree.is_left_out(path):
        why = ": git ignores it" if tree.standing(path) == "ignored" else ""
        message, help = f"the lock is not part of the commit{why}", commands.stage(tree, [path])
        tally.add(path, [Fault(UNTRACKED_LOCK, message, f"run `{help}`")])
    elif (has_policies and scope.deleted_locks) or (alone and path in scope.deleted_locks):
        report_missing(tally, tree, project, "this commit deletes the lock", commands)
    elif project.lock_setting or (is_required and (has_policies or alone)):
        report_missing(tally, tree, project, "the project has no lock", commands)


def _differences(lock: Lock, found: Inventory, whole: bool) -> list[Difference]:
    locked = lock.entries
    if not whole:  # the rest of the lock is not this run's business
        locked = {e.key: lock.entries[e.key] for e in found.entries if e.key in lock.entries}
    return [d for d in diff(locked, found.entries) if d.new or not found.may_be_refused(d.key)]
