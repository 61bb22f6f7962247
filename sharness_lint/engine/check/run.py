"""`check`: take the inventory, then hold it against each lock."""

from functools import partial
from typing import NamedTuple

from sharness_lint.core.entry import Difference, diff
from sharness_lint.core.finding import Fault
from sharness_lint.engine.inventory.model import (
    MENTIONS_LAUNCH,
    Inventories,
    Inventory,
    Needs,
    total,
)
from sharness_lint.engine.inventory.partial_clone import take_for_locks
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.lock import rules, store
from sharness_lint.lock.commands import Commands
from sharness_lint.lock.read import Lock
from sharness_lint.lock.store import LockMemory
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery, Scope


class Checked(NamedTuple):
    found: Inventory  # of all the projects together
    met_lock: bool
    failed: bool
    remedy: str = ""  # in a hook, the one command that settles the lock and the pins


def check(
    discovery: Discovery,
    options: Options,
    *,
    require_lock: bool = False,
    base: str | None = None,
    memory: LockMemory | None = None,
    is_unsaved: bool = False,
) -> Checked:
    """Lint, and verify each lock. The locks since the commit `base` say which hashes are retired.

    With `is_unsaved`, for an editor, history is not searched for an edit of the lock.
    """
    scopes = [scope for scope in discovery.scopes if scope.project.lock_setting is not False]
    locking = [s.project.root for s in scopes if s.project.has_lock or s.deleted_locks]
    needs = Needs(advice=True, guardrails=True, pins=True, excluded=require_lock)
    inventories = take_for_locks(discovery, options, needs, locking)
    return verify_locks(
        discovery,
        inventories,
        options,
        require_lock=require_lock,
        base=base,
        memory=memory,
        is_unsaved=is_unsaved,
    )


def verify_locks(
    discovery: Discovery,
    inventories: Inventories,
    options: Options,
    *,
    require_lock: bool,
    base: str | None,
    memory: LockMemory | None = None,
    is_unsaved: bool = False,
) -> Checked:
    """The rest of `check`, once the inventory is taken."""
    tree, is_any_whole = discovery.tree, any(scope.whole for scope in discovery.scopes)
    locks: dict[str, Lock] = {}
    differences: dict[str, list[Difference]] = {}
    for scope in (scope for scope in discovery.scopes if scope.project.lock_setting is not False):
        project, found = scope.project, inventories[scope.project.root]
        if not project.has_lock:
            _report_absent_lock(discovery, scope, found, options.commands, require_lock)
            continue
        try:
            only = None if is_any_whole else {entry.id for entry in found.entries}
            lock = locks[project.root] = store.load_lock(tree, project, found.entries, only, memory)
        except LockError as error:
            store.report_unusable(found.tally, tree, project, error, options.commands)
            continue
        if own := _differences(lock, found, scope.whole):
            differences[project.root] = own
    has_strict_warnings = _has_strict_warnings(discovery, inventories, options)
    checked = partial(_checked, met_lock=bool(locks), met_all_excluded=require_lock)
    if not (differences or is_any_whole):  # neither history nor pins bear on these files
        return checked(total(inventories), has_strict_warnings)

    from sharness_lint.engine.pins.earlier_locks import EarlierLocks
    from sharness_lint.engine.remedy import Remedy

    earlier = EarlierLocks(discovery, {root: inventories[root].entries for root in locks}, base)
    asked = None if is_unsaved else earlier
    remedy = Remedy(discovery, inventories, options.commands, base)
    drift = set()
    if differences:
        from sharness_lint.engine.check.lock_findings import report_differences

        drift = report_differences(
            discovery, inventories, locks, differences, asked, options, remedy
        )
    whole = total(inventories)
    may_have_pins = whole.tally.errors or whole.paths(MENTIONS_LAUNCH)
    if locks and is_any_whole and (may_have_pins or earlier.hashes):
        from sharness_lint.engine.pins.known_hashes import check_pins

        check_pins(whole, discovery, inventories, locks, earlier, drift, options, remedy)
    return checked(whole, has_strict_warnings)._replace(remedy=remedy.command())


def lint(discovery: Discovery, options: Options) -> Checked:
    """Check the files without any lock."""
    inventories = take_inventory(discovery, options, Needs(advice=True, guardrails=True), [])
    has_strict_warnings = _has_strict_warnings(discovery, inventories, options)
    return _checked(total(inventories), has_strict_warnings, met_lock=False, met_all_excluded=False)


def _checked(
    found: Inventory, has_strict_warnings: bool, *, met_lock: bool, met_all_excluded: bool
) -> Checked:
    if not met_all_excluded:
        found.excluded.clear()
    return Checked(found, met_lock, failed=bool(found.tally.errors or has_strict_warnings))


def _has_strict_warnings(discovery: Discovery, found: Inventories, options: Options) -> bool:
    strict = (scope for scope in discovery.scopes if options.strict or scope.settings.strict)
    return any(found[scope.project.root].tally.warnings for scope in strict)


def _differences(lock: Lock, found: Inventory, whole: bool) -> list[Difference]:
    locked = lock.entries
    if not whole:  # the rest of the lock is not this run's business
        locked = {e.key: lock.entries[e.key] for e in found.entries if e.key in lock.entries}
    return [d for d in diff(locked, found.entries) if d.new or not found.may_be_refused(d.key)]


def _report_absent_lock(
    discovery: Discovery, scope: Scope, found: Inventory, commands: Commands, is_required: bool
) -> None:
    """Report a lock that should be there. A folder that only gathers projects needs none."""
    tree, project, alone = discovery.tree, scope.project, len(discovery.scopes) == 1
    path, has_policies = project.lock_path, bool(found.policies())
    if tree.is_left_out(path):
        why = ": git ignores it" if tree.standing(path) == "ignored" else ""
        message, help = f"the lock is not part of the commit{why}", commands.stage(tree, [path])
        found.tally.add(path, [Fault(rules.UNTRACKED_LOCK, message, f"run `{help}`")])
    elif (has_policies and scope.deleted_locks) or (alone and path in scope.deleted_locks):
        store.report_missing(found.tally, tree, project, "this commit deletes the lock", commands)
    elif project.lock_setting or (is_required and (has_policies or alone)):
        store.report_missing(found.tally, tree, project, "the project has no lock", commands)
