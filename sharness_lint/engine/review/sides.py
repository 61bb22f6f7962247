"""The two sides of a change, for the project of the working folder."""

import os
from typing import NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.project.git.command import Git
from sharness_lint.project.git.revisions import Base
from sharness_lint.project.paths import came_through_link
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.workspace import Workspace


class Sides(NamedTuple):
    base: Snapshot  # where the change left its base
    head: Snapshot
    latest: Workspace  # that base as it is now
    changed: set[str]


def open_sides(disk: DiskTree, git: Git, base: Base, head: str | None) -> Sides:
    """The disk, or the commit `head`, and a base. Neither inventory is taken yet."""
    tree, earlier = RevisionTree(git, head) if head else disk, RevisionTree(git, base.start)
    # Reached through a link, this folder may have been another one at the base.
    folder = git.root if came_through_link(git.root) else os.getcwd()
    new, old = Workspace(tree), Workspace(earlier, is_history=True)
    has_moved_on = base.tip != base.start
    latest = Workspace(RevisionTree(git, base.tip), is_history=True) if has_moved_on else old
    try:
        old_root = old.site(folder).project.root
        top = min(old_root, new_root := new.site(folder).project.root, key=len)
        before, changed = Snapshot.below(old, [top, old_root]), tree.changed_since(base.start, top)
        for touched in set(map(os.path.dirname, changed)) if has_moved_on else ():
            latest.site_below(top, touched)  # so that `all_settings` has what bears on the change
    except UsageError as error:
        new.site(folder)  # the head's own fault is not the base's
        raise UsageError(f"cannot read the base's settings: {error}") from error
    after = Snapshot.below(new, [top, new_root])
    for side in (tree, earlier):
        side.downloads.fetch(changed)
    return Sides(before, after, latest, changed)
