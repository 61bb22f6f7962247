"""`check`: take the inventory, then hold it against each lock."""

from collections.abc import Callable
from typing import NamedTuple

from sharness_lint.core.entry import Difference, Key, diff
from sharness_lint.core.finding import Fault
from sharness_lint.engine.check.earlier_locks import EarlierLocks
from sharness_lint.engine.inventory.model import Inventory
from sharness_lint.engine.inventory.take import Inventories, take_inventory, total
from sharness_lint.engine.options import Options
from sharness_lint.lock import rules, store
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery, Scope
from sharness_lint.project.trees.tree import Tree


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
    locks: dict[str, Lock] = {}
    is_any_whole = any(scope.whole for scope in scopes)
    for scope in filter(uses_lock, scopes):
        project, found = scope.project, inventories[scope.project.root]
        if not project.has_lock:
            _report_absent_lock(tree, scope, found, options, alone=len(scopes) == 1)
            continue
        try:
            only = None if is_any_whole else {entry.id for entry in found.entries}
            memory = options.lock_memory
            locks[project.root] = store.load_lock(tree, project, found.entries, only, memory)
        except LockError as error:
            store.report_unusable(found.tally, tree, project, error, options.commands)
    strict = (scope for scope in scopes if options.strict or scope.settings.strict)
    has_strict_warnings = any(inventories[scope.project.root].tally.warnings for scope in strict)

    past = EarlierLocks(
        discovery, {root: inventories[root].entries for root in locks}, options.base
    )
    drift = _report_differences(discovery, inventories, locks, past, options)
    whole = total(inventories)
    if locks and is_any_whole:
        from sharness_lint.engine.pins.known_hashes import check_pins

        check_pins(whole, discovery, inventories, locks, past, drift, options)
    if not options.sees_excluded:
        whole.excluded.clear()  # only some were met
    return Run(whole, bool(locks), bool(whole.tally.errors or has_strict_warnings))


def inventory_for_locks(
    discovery: Discovery, options: Options, for_lock: Callable[[Scope], bool]
) -> Inventories:
    """Take the inventory, and see that a partial clone has left no locked policy out of it."""
    inventories = take_inventory(discovery, options, for_lock)
    if options.lock is False or not any(
        found.paths("unsearched") for found in inventories.values()
    ):
        return inventories

    from sharness_lint.engine.inventory.partial_clone import completed

    return completed(discovery, options, for_lock, inventories)


def _report_differences(
    discovery: Discovery,
    inventories: Inventories,
    locks: dict[str, Lock],
    past: EarlierLocks,
    options: Options,
) -> set[tuple[str, Key]]:
    """Report where each lock differs from its policies. Returns the drift among that."""
    scopes = {scope.project.root: scope for scope in discovery.scopes}
    differences = {
        root: found
        for root, lock in locks.items()
        if (found := _differences(lock, inventories[root], scopes[root].whole))
    }
    if not differences:
        return set()

    from sharness_lint.engine.check.drift import drifted
    from sharness_lint.engine.check.lock_findings import StaleLock

    is_commit = options.hook == "commit"
    drift = drifted(discovery, inventories, differences, options) if is_commit else set()
    for root, found in differences.items():
        stale = StaleLock(discovery, scopes[root], inventories[root], past, options)
        stale.report(locks[root], found, {d.key for d in found if (root, d.key) in drift})
    return drift


def _differences(lock: Lock, found: Inventory, whole: bool) -> list[Difference]:
    locked = lock.entries
    if not whole:  # the rest of the lock is not this run's business
        locked = {e.key: lock.entries[e.key] for e in found.entries if e.key in lock.entries}
    return [d for d in diff(locked, found.entries) if d.new or not found.may_be_refused(d.key)]


def _report_absent_lock(
    tree: Tree, scope: Scope, found: Inventory, options: Options, alone: bool
) -> None:
    """Report a lock that should be there. A folder that only gathers projects needs none."""
    project, has_policies = scope.project, bool(found.policies())
    if tree.is_left_out(project.lock_path):
        is_ignored = tree.standing(project.lock_path) == "ignored"
        message = "the lock is not part of the commit" + (": git ignores it" if is_ignored else "")
        help = f"run `{options.commands.stage(tree, [project.lock_path])}`"
        fault = Fault(rules.UNTRACKED_LOCK, message, help)
        found.tally.add(project.lock_path, [fault])
    elif (has_policies and scope.deleted_locks) or (
        alone and project.lock_path in scope.deleted_locks
    ):
        store.report_missing(
            found.tally, tree, project, "this commit deletes the lock", options.commands
        )
    elif project.lock_setting or (options.lock and (has_policies or alone)):
        store.report_missing(
            found.tally, tree, project, "the project has no lock", options.commands
        )
