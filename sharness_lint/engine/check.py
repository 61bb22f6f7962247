"""`check`: take the inventory, then hold it against each lock."""

from collections.abc import Callable
from typing import NamedTuple

from sharness_lint.core.entry import diff
from sharness_lint.core.finding import Fault
from sharness_lint.engine.inventory import Inventories, take_inventory, total
from sharness_lint.engine.options import Options
from sharness_lint.engine.past import Past
from sharness_lint.engine.stock import Inventory
from sharness_lint.lock import rules, store
from sharness_lint.lock.text import Lock, LockError
from sharness_lint.project.discovery import Discovery, Scope
from sharness_lint.project.tree import Tree


class Run(NamedTuple):
    found: Inventory  # of all the projects together
    met_lock: bool
    failed: bool


def check(discovery: Discovery, options: Options) -> Run:
    tree, scopes = discovery.tree, discovery.scopes

    def uses_lock(scope: Scope) -> bool:
        return options.lock is not False and scope.project.lock_setting is not False

    def meets_lock(scope: Scope) -> bool:
        return uses_lock(scope) and (scope.project.has_lock or bool(scope.deleted_locks))

    inventories = inventory_for_locks(discovery, options._replace(pins=True), meets_lock)
    locked = [scope for scope in scopes if uses_lock(scope) and scope.project.has_lock]
    entries = {scope.project.root: inventories[scope.project.root].entries for scope in locked}
    past = Past(discovery, entries, options.base)
    locks: dict[str, Lock] = {}
    strict_warnings = 0
    for scope in scopes:
        found = inventories[scope.project.root]
        if uses_lock(scope) and not scope.project.has_lock:
            _report_absent_lock(tree, scope, found, bool(options.lock), alone=len(scopes) == 1)
        elif uses_lock(scope) and (lock := _verify(discovery, scope, found, past)):
            locks[scope.project.root] = lock
        if options.strict or scope.settings.strict:
            strict_warnings += found.tally.warnings
    whole = total(inventories)
    if locks and any(scope.whole for scope in scopes):
        from sharness_lint.engine.ledgers import check_pins

        check_pins(whole, discovery, inventories, locks, past, options)
    return Run(whole, bool(locks), bool(whole.tally.errors or strict_warnings))


def inventory_for_locks(
    discovery: Discovery, options: Options, for_lock: Callable[[Scope], bool]
) -> Inventories:
    """Take the inventory, and see that a partial clone has left no locked policy out of it."""
    inventories = take_inventory(discovery, options, for_lock)
    if options.lock is False or not any(
        found.paths("unsearched") for found in inventories.values()
    ):
        return inventories

    from sharness_lint.engine.unfetched import completed

    return completed(discovery, options, for_lock, inventories)


def _verify(discovery: Discovery, scope: Scope, found: Inventory, past: Past) -> Lock | None:
    tree, project, tally = discovery.tree, scope.project, found.tally
    try:
        lock = store.load_lock(tree, project, found.entries)
    except LockError as error:
        store.report_unusable(tally, tree, project, error)
        return None
    if not scope.whole:  # the rest of the lock is not this run's business
        keys = (entry.key for entry in found.entries)
        locked = {key: lock.entries[key] for key in keys if key in lock.entries}
    if differences := diff(lock.entries if scope.whole else locked, found.entries):
        from sharness_lint.engine.stale import StaleLock

        StaleLock(discovery.workspace, scope, found, past).report(lock, differences)
    return lock


def _report_absent_lock(
    tree: Tree, scope: Scope, found: Inventory, required: bool, alone: bool
) -> None:
    """Report a lock that should be there. A folder that only gathers projects needs none."""
    project, has_policies = scope.project, bool(found.policies())
    if tree.is_left_out(project.lock_path):
        is_ignored = tree.standing(project.lock_path) == "ignored"
        message = "the lock is not part of the commit" + (": git ignores it" if is_ignored else "")
        help = f"run `{store.staging_command(tree, [project.lock_path])}`"
        fault = Fault(rules.UNTRACKED_LOCK, message, help)
        found.tally.add(project.lock_path, [fault])
    elif (has_policies and scope.deleted_locks) or (
        alone and project.lock_path in scope.deleted_locks
    ):
        store.report_missing(found.tally, tree, project, "this commit deletes the lock")
    elif project.lock_setting or (required and (has_policies or alone)):
        store.report_missing(found.tally, tree, project, "the project has no lock")
