"""Writing the locks, and moving the pins that follow them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import hashes_of
from sharness_lint.engine.inventory.model import Inventory, total
from sharness_lint.engine.lock.plan import Plan, Update, plan
from sharness_lint.engine.lock.selection import Request
from sharness_lint.engine.options import Options
from sharness_lint.engine.pins.earlier_locks import EarlierLocks
from sharness_lint.engine.pins.known_hashes import with_earlier
from sharness_lint.engine.pins.stale import PinUpdate, repin
from sharness_lint.engine.remedy import Remedy
from sharness_lint.engine.review.against_lock import AgainstLock
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.pins.judge import ProjectHashes
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.trees.git import IndexTree
from sharness_lint.project.writes import one_writer_at_a_time, write_all


class Approval(NamedTuple):
    plan: Plan
    found: Inventory  # of all the projects together
    pins: PinUpdate
    written: list[str]
    failures: list[str]
    reviews: dict[str, list[PolicyReview]]  # of what was approved, by the path of its lock


def approve(
    discovery: Discovery,
    request: Request,
    options: Options,
    *,
    update_pins: bool = False,
    base: str | None = None,
) -> Approval:
    """Approve what was asked for. If the plan has obstacles, nothing is written."""
    roots = (scope.project.root for scope in discovery.scopes)
    with one_writer_at_a_time(discovery.tree.repos.top_or_self(root) for root in roots):
        return _carry_out(discovery, plan(discovery, request, options), options, update_pins, base)


def _carry_out(
    discovery: Discovery, planned: Plan, options: Options, update_pins: bool, base: str | None
) -> Approval:
    found, updates = total(planned.inventories), planned.updates
    pins = PinUpdate()
    if planned.obstacles.errors:
        return Approval(planned, found, pins, [], [], {})
    rewrites = [update.rewrite() for update in updates if update.needed]
    if update_pins or any(update.differences and update.old for update in updates):
        hashes = _hashes_after(discovery, updates, base, is_moving=update_pins)
        remedy = Remedy(discovery, planned.inventories, options.commands, base)
        pins = repin(discovery, found, hashes, options, remedy, move=update_pins)
    # Pins first: if the run is cut short, the lock on disk still knows their old hashes.
    moved, failures = write_all(pins.rewrites)
    locks, failures = ([], failures) if failures else write_all(rewrites)
    new = [lock.path for lock in locks]
    git = discovery.git
    if not discovery.hook and new and git and git.ignores(new):
        command = options.commands.stage(discovery.tree, new)
        found.notes.append(f"git ignores the lock; commit it with `{command}`")
    finish = AgainstLock(discovery, found).finished
    reviews = {
        u.project.lock_path: finish(u.reviews(), planned.inventories[u.project.root])
        for u in updates
        if u.project.lock_path in new
    }
    return Approval(planned, found, pins, [*(pin.path for pin in moved), *new], failures, reviews)


def _hashes_after(
    discovery: Discovery, updates: Sequence[Update], base: str | None, *, is_moving: bool
) -> list[ProjectHashes]:
    """The projects as they will be once the locks are written."""
    expected = {update.project.root: update.entries for update in updates}
    locks = [(update.project.root, lock) for update in updates for lock in update.earlier]
    if is_moving and updates and (git := discovery.tree.repos.git(updates[0].project.root)):
        index = IndexTree(git)
        for update in (update for update in updates if index.kind(update.project.lock_path)):
            with suppress(LockError):
                locks.append(
                    (update.project.root, load_lock(index, update.project, update.entries))
                )
    earlier = EarlierLocks(discovery, expected, base, is_moving_pins=is_moving).hashes
    earlier += [(root, *item) for root, lock in locks for item in lock.hashes().items()]
    hashes = {root: hashes_of(entries) for root, entries in expected.items()}
    return with_earlier([ProjectHashes(root, own, own) for root, own in hashes.items()], earlier)
