"""The files in git's index, or in a commit."""

import errno
import os
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from sharness_lint.core.paths import as_prefix, is_within, upward
from sharness_lint.project.git.command import (
    NEVER_COMPARED,
    ORDINARY,
    SKIPS_WORKTREE,
    UNMERGED,
    Git,
    index_record,
)
from sharness_lint.project.git.objects import GitObjects, smudged
from sharness_lint.project.git.repositories import Repositories
from sharness_lint.project.names import is_lock
from sharness_lint.project.reads import FileKind, Listing, file_chunks, kind_on_disk
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import Downloads, Standing, Tree


class GitTree(Tree):
    """The files that git has. What lies outside the repository is as it is on disk."""

    def __init__(
        self, git: Git, kinds: dict[str, FileKind], blobs: dict[str, str], commit: str = ""
    ) -> None:
        self.repository = git
        self._kinds = kinds
        self._blobs = blobs  # of the files to read from git; the disk has the others
        self._stored = GitObjects(git, kinds, blobs, commit)
        self._on_disk_too: set[str] = set()
        self._outside = DiskTree()
        self.repos, self.downloads = Repositories(only=git), Downloads([self._stored])

    @cached_property
    def _folders(self) -> set[str]:
        root = self.repository.root
        parents = {path.rpartition(os.sep)[0] for path in self._kinds}
        return {root, *(folder for parent in parents for folder in upward(parent, root))}

    def _is_inside(self, path: str) -> bool:
        return is_within(path, self.repository.root)

    def files(self, folder: str) -> Listing:
        if folder == self.repository.root:
            return self._kinds
        prefix = as_prefix(folder)
        return {path: kind for path, kind in self._kinds.items() if path.startswith(prefix)}

    def walk(self, folder: str) -> Iterator[tuple[str, FileKind]]:
        if self._is_inside(folder):
            return iter(self.files(folder).items())
        return self._outside.walk(folder)

    def kind(self, path: str) -> FileKind | None:
        if not self._is_inside(path):
            return self._outside.kind(path)
        return self._kinds.get(path) or ("folder" if path in self._folders else None)

    def link_text(self, link: str) -> str:
        return self._stored.link_text(link) if link in self._blobs else os.readlink(link)

    def chunks(self, path: str) -> Iterator[bytes]:
        real = path if self._kinds.get(path) == "file" else self.resolve(path)
        if real is None:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        if self._kinds.get(real) == "file":
            is_stored = real in self._blobs
            return self._stored.chunks(real) if is_stored else file_chunks(real, known_regular=True)
        if self.kind(real) in ("folder", "submodule"):
            raise OSError(errno.EISDIR, "not a regular file")
        return file_chunks(real)  # `holds` tells the caller that it is not the repository's

    def standing(self, path: str) -> Standing:
        return "tracked" if path in self._kinds else self._outside.standing(path)

    def is_on_disk(self, path: str) -> bool:
        real = path if self._kinds.get(path) == "file" else self.resolve(path)
        return real not in self._blobs or real in self._on_disk_too


class RevisionTree(GitTree):
    def __init__(self, git: Git, commit: str) -> None:
        kinds, blobs, self._executables = git.tree_files(commit)
        super().__init__(git, kinds, blobs, commit)
        self.commit = commit

    def is_executable(self, path: str) -> bool:
        return path in self._executables

    def changed_since(self, commit: str, folder: str, only: tuple[str, ...] = ()) -> set[str]:
        return set(self.repository.changes(commit, self.commit, only=only))


class IndexTree(GitTree):
    """What is being committed. A file is read from disk only if git finds it the same there."""

    def __init__(self, git: Git, *, with_unstaged_edits: bool = False) -> None:
        lines = git.by_path()
        super().__init__(git, dict.fromkeys(lines, "file"), {})
        self._with_edits = with_unstaged_edits
        self._unwatched: set[str] = set()  # read from disk, though git does not look there
        for path, line in lines.items():
            if not line.startswith(ORDINARY):
                tag, kind, blob = index_record(line)
                self._kinds[path] = kind
                is_absent = tag in SKIPS_WORKTREE and not os.path.lexists(path)
                is_unwatched = tag in NEVER_COMPARED and not with_unstaged_edits
                if kind == "link" or is_absent or is_unwatched:
                    self._blobs[path] = blob
                elif tag in NEVER_COMPARED:
                    self._unwatched.add(path)
        changes = git.changes()
        if not with_unstaged_edits:
            conflicted = (path for path in changes if lines[path].startswith(UNMERGED))
            self.unmerged = {path for path in conflicted if not is_lock(path)}
        for path, status in changes.items():
            if status == "A" or (status == "D" and with_unstaged_edits):
                self._kinds.pop(path, None)  # "A" is `git add -N`: listed, but not committed
            elif path in self.unmerged or not (status == "U" or with_unstaged_edits):
                self._blobs[path] = index_record(lines[path]).blob
            elif self._kinds.get(path) == "link" and not git.makes_links():
                continue
            elif self._kinds.get(path) != "submodule" and (on_disk := kind_on_disk(path)):
                self._kinds[path] = on_disk
                self._blobs.pop(path, None)
        if not with_unstaged_edits:
            self._on_disk_too = set(smudged(git, self._kinds.keys() - self._blobs.keys()))
            self._blobs.update({path: index_record(lines[path]).blob for path in self._on_disk_too})

    def chunks(self, path: str) -> Iterator[bytes]:
        """The index holds several sides of an unmerged file, and none may pass for the file."""
        if self.unmerged and self.resolve(path) in self.unmerged:
            return chain([b"<" * 7 + b" unmerged\n"], super().chunks(path))
        return super().chunks(path)

    def is_left_out(self, path: str) -> bool:
        return not self.kind(path) and os.path.lexists(path)

    def changed_since(self, commit: str, folder: str, only: tuple[str, ...] = ()) -> set[str]:
        between = (commit,) if self._with_edits else ("--cached", commit)
        return self._unwatched.union(self.repository.changes(*between, only=only))
