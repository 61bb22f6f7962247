"""`lock --add`: staging what was approved, and no other edit that the lock has on disk."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sharness_lint.core.entry import diff, hashes_of
from sharness_lint.core.paths import relative
from sharness_lint.engine.lock.plan import Update, with_the_rest
from sharness_lint.engine.lock.write import Approval
from sharness_lint.lock.splice import spliced
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.pins.text import digits_of
from sharness_lint.project.git.command import Git
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import IndexTree

_DIGITS = r"([0-9a-fA-F]{64})"


def stage(git: Git, approval: Approval) -> list[str]:
    """Stage the locks and moved pins. Returns the unmerged files, which staging would resolve."""
    # A lock that is up to date on disk may still be missing from the index.
    updates = [u for u in approval.plan.updates if u.chosen is None or u.chosen]
    in_part = {}
    if partial := [update for update in updates if update.chosen]:
        index = IndexTree(git)
        in_part = {u.project.lock_path: data for u in partial if (data := _staged_part(index, u))}
    locks = {update.project.lock_path for update in updates}
    launchers = {*approval.written, *_with_moved_pins(git, updates)} - locks
    unmerged = launchers.intersection(IndexTree(git).unmerged if launchers else ())
    paths = locks | (launchers - unmerged)
    if whole := paths - in_part.keys():
        git.run("add", "--force", "--", *map(git.pathspec, whole))
    for path, data in in_part.items():
        blob = git.run("hash-object", "-w", "--stdin", feed=data).line()
        git.run("update-index", "--cacheinfo", "100644", blob, relative(path, git.root))
    return sorted(unmerged)


def _with_moved_pins(git: Git, updates: list[Update]) -> Iterator[str]:
    """The files whose only unstaged edit is a pin's move, as an interrupted run leaves them."""
    entries = (e for u in updates for e in u.entries if u.chosen is None or e.key in u.chosen)
    approved = set(map(digits_of, hashes_of(entries).values()))
    index, disk = IndexTree(git), DiskTree()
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
