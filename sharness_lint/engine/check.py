"""`check`: take the inventory, then hold it against each lock."""

from typing import NamedTuple

from sharness_lint.core.entry import diff
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import as_argument
from sharness_lint.engine.inventory import source_of, take_inventory, total
from sharness_lint.engine.options import Options
from sharness_lint.engine.stock import Inventory
from sharness_lint.lock import rules, store, verify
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

    inventories = take_inventory(discovery, options._replace(pins=True), meets_lock)
    locks: dict[str, Lock] = {}
    strict_warnings = 0
    for scope in scopes:
        found = inventories[scope.project.root]
        if uses_lock(scope) and not scope.project.has_lock:
            _report_absent_lock(tree, scope, found, bool(options.lock), alone=len(scopes) == 1)
        elif uses_lock(scope) and (lock := _verify(tree, scope, found)):
            locks[scope.project.root] = lock
        if options.strict or scope.settings.strict:
            strict_warnings += found.tally.warnings
    whole = total(inventories)
    if locks and any(scope.whole for scope in scopes):
        from sharness_lint.engine.ledgers import check_pins

        check_pins(whole, discovery, inventories, locks, options)
    return Run(whole, bool(locks), bool(whole.tally.errors or strict_warnings))


def _verify(tree: Tree, scope: Scope, found: Inventory) -> Lock | None:
    project, tally = scope.project, found.tally
    try:
        lock = store.load_lock(tree, project, found.entries)
    except LockError as error:
        store.report_unusable(tally, tree, project, error)
        return None
    if not (differences := diff(lock.entries, found.entries)):
        return lock
    steps, in_lock = store.update_steps(tree, project), []
    for difference in differences:
        entry = difference.new
        if entry and (fault := verify.policy_fault(difference, steps)):
            tally.add(entry.path, [fault], source_of(tree, entry))
        elif entry or (scope.whole and not found.may_be_refused(difference.key)):
            in_lock.append(verify.entry_fault(difference, steps, found.excluded_as(difference.key)))
    tally.add(project.lock_path, in_lock, lock.source)
    return lock


def _report_absent_lock(
    tree: Tree, scope: Scope, found: Inventory, required: bool, alone: bool
) -> None:
    """Report a lock that should be there. A folder that only gathers projects needs none."""
    project, has_policies = scope.project, bool(found.policies())
    if tree.is_left_out(project.lock_path):
        help = f"run `git add {as_argument(project.lock_path)}`"
        fault = Fault(rules.UNTRACKED_LOCK, "the lock is not part of the commit", help)
        found.tally.add(project.lock_path, [fault])
    elif (has_policies and scope.deleted_locks) or (
        alone and project.lock_path in scope.deleted_locks
    ):
        store.report_missing(found.tally, tree, project, "this commit deletes the lock")
    elif project.lock_setting or (required and (has_policies or alone)):
        store.report_missing(found.tally, tree, project, "the project has no lock")
