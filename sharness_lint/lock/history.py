"""The locks of earlier commits."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.errors import GitError
from sharness_lint.core.paths import is_within
from sharness_lint.lock.read import Lock
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import MAX_LOCK_BYTES, LockError
from sharness_lint.project.git.command import Git
from sharness_lint.project.names import LOCK_NAME, is_lock
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Project

_COMMITS_READ = 20
_COMMITS_SEARCHED = 200
ANY_LOCK = f":(glob)**/{LOCK_NAME}"


def changed_locks(
    tree: Tree, folder: str, revision: str, expected: Mapping[str, Sequence[Entry]]
) -> dict[str, Lock]:
    """The sound locks in or below a folder at a revision, by root, where they differ now."""
    git = tree.repos.git(folder)
    if not git:
        return {}
    try:
        changed = tree.changed_since(revision, folder, (ANY_LOCK,))
    except GitError:
        if git.commit(revision):
            raise
        return {}  # there is no commit yet
    paths = [p for p in changed if is_within(p, folder) and is_lock(p)]
    if not paths:
        return {}

    from sharness_lint.project.trees.git import RevisionTree

    earlier, locks = RevisionTree(git, revision), {}
    for root in sorted(map(os.path.dirname, paths)):
        with suppress(LockError):
            locks[root] = load_lock(earlier, Project(root), expected.get(root, ()))
    earlier.repos.release()
    return locks


def locking_commits(tree: Tree, folder: str, base: str) -> list[str]:
    """A base, and the latest commits since then that changed a lock."""
    git, limit = tree.repos.git(folder), f"--max-count={_COMMITS_READ}"
    since = git and git.run("rev-list", limit, f"{base}..{tree.commit}", "--", ANY_LOCK).line()
    return [base, *(since or "").split()]


def once_locked(git: Git, tip: str | None, wanted: set[str]) -> Iterator[tuple[str, Key, str]]:
    """The root, id and hash of each entry in the locks' history that had one of some digits."""
    from sharness_lint.project.git.history import FileHistory

    history = FileHistory(git, ANY_LOCK, tip, _COMMITS_SEARCHED)
    changes = (change for commit in history.commits for change in commit.files.items())
    for path, blob in dict.fromkeys((path, blob) for path, blobs in changes for blob in blobs):
        data = history.read(blob, MAX_LOCK_BYTES) if blob and wanted else b""
        digits = map(bytes.decode, re.findall(rb'hash = "(?:sha256:)?([0-9a-f]{64})"', data))
        if found := wanted.intersection(digits):
            with suppress(LockError):
                for key, digest in Lock(data).hashes().items():
                    if digest.removeprefix("sha256:") in found:
                        yield os.path.dirname(path), key, digest
                wanted = wanted - found
