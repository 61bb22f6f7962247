"""The two sides of a change, for the project of the working folder."""

import os
from typing import NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.project.discovery import Discovery, discover
from sharness_lint.project.git.command import Git
from sharness_lint.project.git.revisions import Base
from sharness_lint.project.paths import came_through_link
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.workspace import Workspace


class BaseAndHead(NamedTuple):
    base: Snapshot  # the commit that the change branched from
    head: Snapshot
    latest: Workspace  # the base branch's tip
    changed: set[str]


class Trees(NamedTuple):
    """The two sides of a change, before any file is read."""

    base: Discovery
    head: Discovery
    latest: Workspace
    changed: set[str]


def open_trees(disk: DiskTree, git: Git, base: Base, head: str | None) -> Trees:
    """Open a base and a head. With no `head` commit, the head is the disk."""
    tree, earlier = RevisionTree(git, head) if head else disk, RevisionTree(git, base.start)
    # A link to the working folder may have led elsewhere at the base, so take the whole repository.
    folder = git.root if came_through_link(git.root) else os.getcwd()
    new, old = Workspace(tree), Workspace(earlier, is_history=True)
    has_moved_on = base.tip != base.start
    latest = Workspace(RevisionTree(git, base.tip), is_history=True) if has_moved_on else old
    try:
        old_root = old.setup_of(folder).project.root
        top = min(old_root, new_root := new.setup_of(folder).project.root, key=len)
        before, changed = discover(old, top, old_root), tree.changed_since(base.start, top)
        for touched in set(map(os.path.dirname, changed)) if has_moved_on else ():
            latest.setup_below(top, touched)  # so that `all_settings` has what bears on the change
    except UsageError as error:
        new.setup_of(folder)  # raise the head's error first, if the head has one
        raise UsageError(f"cannot read the base's settings: {error}") from error
    after = discover(new, top, new_root)
    for side in (tree, earlier):
        side.downloads.fetch(changed)
    return Trees(before, after, latest, changed)
