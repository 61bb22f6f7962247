"""Writing the locks, moving the pins that follow them, and staging both."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import diff, hashes_of
from sharness_lint.core.paths import relative
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.lock.plan import Plan, Update, plan, with_the_rest
from sharness_lint.engine.lock.selection import Request
from sharness_lint.engine.options import Options
from sharness_lint.engine.pins.earlier_locks import EarlierLocks, with_earlier
from sharness_lint.engine.pins.stale import PinUpdate, repin
from sharness_lint.engine.review.against_lock import AgainstLock
from sharness_lint.lock.splice import spliced
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.pins.judge import ProjectHashes
from sharness_lint.pins.text import digits_of
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git.command import Git
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import IndexTree
from sharness_lint.project.writes import one_writer_at_a_time, write_all

_DIGITS = r"([0-9a-fA-F]{64})"


class Approval(NamedTuple):
    plan: Plan
    pins: PinUpdate
    written: list[str]
    failures: list[str]
    reviews: dict[str, list[PolicyReview]]  # of what was approved, by the path of its lock


def approve(discovery: Discovery, request: Request, options: Options) -> Approval:
    """Approve what was asked for. If the plan has obstacles, nothing is written."""
    tops = (discovery.tree.repos.top_or_self(project.root) for project in discovery.projects())
    with one_writer_at_a_time(tops):
        return _carry_out(plan(discovery, request, options), request.moves_pins)


def _carry_out(planned: Plan, moves_pins: bool) -> Approval:
    head, updates, pins = planned.head, planned.updates, PinUpdate()
    if planned.obstacles.errors:
        return Approval(planned, pins, [], [], {})
    rewrites = [update.rewrite() for update in updates if update.needed]
    if moves_pins or any(update.differences and update.old for update in updates):
        pins = repin(head, _hashes_after(head, updates, is_moving=moves_pins), move=moves_pins)
    # Pins first: if the run is cut short, the lock on disk still knows their old hashes.
    moved, failures = write_all(pins.rewrites)
    locks, failures = ([], failures) if failures else write_all(rewrites)
    new = [lock.path for lock in locks]
    has_new_lock = any(head.tree.standing(path) != "tracked" for path in new)
    git = None if head.discovery.hook else head.discovery.git
    if git and has_new_lock and git.ignores(new):
        command = head.options.commands.stage(head.tree, new)
        head.found.notes.append(f"git ignores the lock; commit it with `{command}`")
    weigher, reviews = AgainstLock(head), {}
    for update in (update for update in updates if update.project.lock_path in new):
        own = head.inventories[update.project.root]
        reviews[update.project.lock_path] = weigher.finished(update.reviews(), own)
    return Approval(planned, pins, [*(pin.path for pin in moved), *new], failures, reviews)


def _hashes_after(head: Snapshot, updates: list[Update], *, is_moving: bool) -> list[ProjectHashes]:
    """The projects as they will be once the locks are written."""
    expected = {update.project.root: update.entries for update in updates}
    locks = [(update.project.root, lock) for update in updates for lock in update.earlier]
    if is_moving and updates and (git := head.tree.repos.git(updates[0].project.root)):
        index = IndexTree(git)
        for project, entries, *_ in (u for u in updates if index.kind(u.project.lock_path)):
            with suppress(LockError):
                locks.append((project.root, load_lock(index, project, entries)))
    earlier = EarlierLocks(head, expected, is_moving=is_moving).hashes
    earlier += [(root, *item) for root, lock in locks for item in lock.hashes().items()]
    hashes = {root: hashes_of(entries) for root, entries in expected.items()}
    return with_earlier([ProjectHashes(root, own, own) for root, own in hashes.items()], earlier)


def stage(git: Git, approval: Approval) -> list[str]:
    """Stage the moved pins and the approved entries, but no other edit to a lock.

    Returns the unmerged files, which staging would resolve.
    """
    # A lock that is up to date on disk may still be missing from the index.
    updates = [u for u in approval.plan.updates if u.chosen is None or u.chosen]
    index = IndexTree(git)
    in_part = {u.project.lock_path: data for u in updates if (data := _staged_part(index, u))}
    locks = {update.project.lock_path for update in updates}
    launchers = {*approval.written, *_with_moved_pins(index, updates)} - locks
    unmerged = launchers.intersection(index.unmerged)
    paths = locks | (launchers - unmerged)
    if whole := paths - in_part.keys():
        git.run("add", "--force", "--", *map(git.pathspec, whole))
    for path, data in in_part.items():
        blob = git.run("hash-object", "-w", "--stdin", feed=data).line()
        git.run("update-index", "--cacheinfo", "100644", blob, relative(path, git.root))
    return sorted(unmerged)


def _with_moved_pins(index: IndexTree, updates: list[Update]) -> Iterator[str]:
    """The files whose only unstaged edit is a pin's move, as an interrupted run leaves them."""
    entries = (e for u in updates for e in u.entries if u.chosen is None or e.key in u.chosen)
    approved = set(map(digits_of, hashes_of(entries).values()))
    git, disk = index.repository, DiskTree()
    for path in (path for path, status in git.changes().items() if status == "M"):
        with suppress(OSError):
            old, new = (re.split(_DIGITS, tree.text(path)) for tree in (index, disk))
            moved = {now.lower() for was, now in zip(old, new, strict=False) if was != now}
            if len(old) == len(new) and moved and moved <= approved:
                yield path


def _staged_part(index: IndexTree, update: Update) -> bytes | None:
    """The staged lock plus the chosen entries, or None if the whole lock on disk can be staged."""
    if update.chosen is None or index.kind(update.project.lock_path) != "file":
        return None
    with suppress(LockError):  # as in a conflict, which the lock on disk has settled
        staged = load_lock(index, update.project, update.entries)
        entries = {e.key: e for e in with_the_rest(update.entries, staged.entries, update.chosen)}
        return spliced(staged, entries) if diff(entries, update.entries) else None
    return None
