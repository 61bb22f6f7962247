"""The locks of earlier commits."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from sharness_lint.core.entry import Entry
from sharness_lint.core.paths import is_within
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import Lock, LockError
from sharness_lint.project.git import GitError
from sharness_lint.project.git_trees import RevisionTree
from sharness_lint.project.tree import Tree
from sharness_lint.project.workspace import LOCK_NAME, Project

_ANY_LOCK = (f":(glob)**/{LOCK_NAME}",)


def changed_locks(
    tree: Tree, folder: str, revision: str, expected: Mapping[str, Sequence[Entry]]
) -> dict[str, Lock]:
    """The sound locks in or below a folder at a revision, by root, where they differ now."""
    git = tree.git(folder)
    if not git:
        return {}
    try:
        changed = tree.changed_since(revision, folder, _ANY_LOCK)
    except GitError:
        if git.commit(revision):
            raise
        return {}  # there is no commit yet
    paths = [p for p in changed if is_within(p, folder) and os.path.basename(p) == LOCK_NAME]
    if not paths:
        return {}
    earlier, locks = RevisionTree(git, revision), {}
    for root in sorted(map(os.path.dirname, paths)):
        with suppress(LockError):
            locks[root] = load_lock(earlier, Project(root), expected.get(root, ()))
    earlier.release()
    return locks
