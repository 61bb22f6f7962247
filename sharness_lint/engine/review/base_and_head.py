"""The two sides of a change, and the changed files that are no policies but mention one."""

import os
from typing import NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import is_within
from sharness_lint.core.text import decoded_text
from sharness_lint.engine.inventory.snapshot import Snapshot, history_at
from sharness_lint.formats.detect import mentions_policy
from sharness_lint.project.discovery import Discovery, discover
from sharness_lint.project.git.command import Git
from sharness_lint.project.git.revisions import Base
from sharness_lint.project.names import is_lock
from sharness_lint.project.paths import came_through_link
from sharness_lint.project.reads import is_binary
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.trees.links import may_quote
from sharness_lint.project.workspace import Workspace


class BaseAndHead(NamedTuple):
    base: Snapshot  # the commit that the change branched from
    head: Snapshot
    latest: Workspace  # the base branch's tip
    changed: set[str]

    def counts(self, side: Snapshot, path: str) -> bool:
        """Whether git tracks a file on one side. Only the base's `exclude` can hide the file."""
        is_hidden = self.base.setup_of(path).settings.excludes(path)
        return not is_hidden and side.tree.standing(path) == "tracked"

    def is_reviewed(self, side: Snapshot, path: str) -> bool:
        """Whether a file counts, and lies in the project under review."""
        return is_within(path, side.top) and self.counts(side, path)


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
    latest = history_at(git, base.tip) if has_moved_on else old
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


class TextFile(NamedTuple):
    path: str
    root: str  # of its project
    data: bytes

    @property
    def text(self) -> str:
        return decoded_text(self.data)


def changed_texts(sides: BaseAndHead) -> tuple[list[TextFile], list[TextFile]]:
    """The old and new content of each changed file that mentions a policy."""
    olds, news = [], []
    for path in sorted(sides.changed):
        old, new = (_text_of(sides, side, path) for side in (sides.base, sides.head))
        datas = [file.data if file else b"" for file in (old, new)]
        if datas[0] != datas[1] and any(mentions_policy(own.replace(b"\0", b"")) for own in datas):
            olds += [old] if old else []
            news += [new] if new else []
    return olds, news


def _text_of(sides: BaseAndHead, side: Snapshot, path: str) -> TextFile | None:
    tree, kind = side.tree, side.tree.kind(path)
    is_other_file = kind in ("file", "link") and not (path in side.by_path or is_lock(path))
    if not (is_other_file and sides.is_reviewed(side, path)):
        return None
    data = tree.try_read(path) if kind == "file" or may_quote(tree, path, side.top) else b""
    if data is None or is_binary(data):  # the inventory counts unreadable files
        return None
    return TextFile(path, sides.base.setup_of(path).project.root, data)
