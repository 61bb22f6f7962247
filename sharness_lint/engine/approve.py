"""`lock`: working out what each lock should say. Nothing else writes policies.lock."""

from typing import NamedTuple

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Difference, Entry, diff
from sharness_lint.engine.inventory import Inventories, take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.lock import store
from sharness_lint.lock.history import changed_locks
from sharness_lint.lock.text import Lock, LockError, conflict_sides, render
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.disk import DiskTree
from sharness_lint.project.tree import Tree
from sharness_lint.project.workspace import Project
from sharness_lint.project.writes import Rewrite

_OTHER_SIDES = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")


class Update(NamedTuple):
    """How one project's lock has to change."""

    project: Project
    entries: list[Entry]
    old: bytes | None  # the file on disk
    earlier: list[Lock]  # what that says: one lock, or the sides of a conflict
    differences: list[Difference]
    damage: str = ""
    committed: Lock | None = None  # the lock at HEAD, where the one on disk cannot be trusted

    @property
    def needed(self) -> bool:
        return bool(self.old is None or self.differences or self.damage)

    def reviews(self) -> list[PolicyReview]:
        """What is being approved."""
        shown = diff(self.committed.entries, self.entries) if self.committed else self.differences
        return [difference.review() for difference in shown]

    def rewrite(self) -> Rewrite:
        return Rewrite(self.project.lock_path, self.old, render(self.entries), self.project.root)


def plan(
    discovery: Discovery, options: Options, *, even_empty: bool
) -> tuple[Inventories, list[Update]]:
    """The inventories, and the update for each lock. With errors, nothing may be written."""
    tree, updates = discovery.tree, []
    scopes = [scope for scope in discovery.scopes if scope.project.lock_setting is not False]
    inventories = take_inventory(
        discovery.narrowed(scopes), options._replace(advice=False, pins=True, sees_excluded=True)
    )
    for scope in scopes:
        project, found = scope.project, inventories[scope.project.root]
        wanted = found.policies() or project.lock_setting or (even_empty and len(scopes) == 1)
        found.notes += [entry.caveat for entry in found.entries if entry.caveat]
        try:
            if wanted or project.has_lock:
                updates.append(_update(tree, project, found.entries))
        except LockError as error:
            store.report_unusable(found.tally, tree, project, error)
    return inventories, _against_commit(tree, updates)


def _update(tree: Tree, project: Project, entries: list[Entry]) -> Update:
    """Compare with the lock on disk, even in a hook, since that is the file to be replaced."""
    disk = DiskTree()
    holder = disk if disk.kind(project.lock_path) else tree
    if not holder.kind(project.lock_path):
        return Update(project, entries, None, [], diff({}, entries))
    try:
        lock = store.load_lock(holder, project, entries)
    except LockError as error:
        if error.replaceable is None:
            raise
        sides = [error.rest] if error.rest else conflict_sides(error.replaceable)
        differences = diff(sides[0].entries if sides else {}, entries)
        return Update(project, entries, error.replaceable, sides, differences, str(error))
    return Update(project, entries, lock.data, [lock], diff(lock.entries, entries))


def _against_commit(tree: Tree, updates: list[Update]) -> list[Update]:
    """Set the committed lock beside each one that a merge has touched.

    Git merges the lines of grants and leaves only the hash in conflict. Against that, whichever
    hash is kept, a widening would look like the same access.
    """
    suspects = [update for update in updates if update.old and update.needed]
    git = tree.git(updates[0].project.root) if suspects else None
    if not git:
        return updates
    expected = {update.project.root: update.entries for update in suspects}
    committed = changed_locks(DiskTree(), git.root, "HEAD", expected)
    is_merging = committed and any(map(git.commit, _OTHER_SIDES))

    def checked(update: Update) -> Update:
        lock = committed.get(update.project.root)
        if lock and update.needed and (update.damage or is_merging or _is_blended(update, lock)):
            return update._replace(committed=lock)
        return update

    return list(map(checked, updates))


def _is_blended(update: Update, committed: Lock) -> bool:
    """Whether an entry that is out of date has the committed hash over other lines."""
    pairs = ((old, committed.entries.get(key)) for key, old, _ in update.differences)
    return any(a and b and a.hash == b.hash and not a.same_as(b) for a, b in pairs)
