"""`lock`: working out what each lock should say. Nothing else writes policies.lock."""

from typing import NamedTuple

from sharness_lint.core.entry import Difference, Entry, diff
from sharness_lint.engine.inventory import Inventories, take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.lock import store
from sharness_lint.lock.text import Lock, LockError, conflict_sides, render
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.disk import DiskTree
from sharness_lint.project.tree import Tree
from sharness_lint.project.workspace import Project
from sharness_lint.project.writes import Rewrite


class Update(NamedTuple):
    """How one project's lock has to change."""

    project: Project
    entries: list[Entry]
    old: bytes | None  # the file on disk
    earlier: list[Lock]  # what that says: one lock, or the sides of a conflict
    differences: list[Difference]
    damage: str = ""

    @property
    def needed(self) -> bool:
        return bool(self.old is None or self.differences or self.damage)

    def rewrite(self) -> Rewrite:
        return Rewrite(self.project.lock_path, self.old, render(self.entries), self.project.root)


def plan(
    discovery: Discovery, options: Options, *, even_empty: bool
) -> tuple[Inventories, list[Update]]:
    """The inventories, and the update for each lock. With errors, nothing may be written."""
    tree, updates = discovery.tree, []
    scopes = [scope for scope in discovery.scopes if scope.project.lock_setting is not False]
    inventories = take_inventory(discovery.narrowed(scopes), options._replace(advice=False))
    for scope in scopes:
        project, found = scope.project, inventories[scope.project.root]
        wanted = found.paths("policy") or project.lock_setting or (even_empty and len(scopes) == 1)
        found.notes += [entry.caveat for entry in found.entries if entry.caveat]
        try:
            if wanted or project.has_lock:
                updates.append(_update(tree, project, found.entries))
        except LockError as error:
            store.report_unusable(found.tally, tree, project, error)
    return inventories, updates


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
