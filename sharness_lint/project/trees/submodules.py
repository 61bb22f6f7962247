"""A tree with its submodules opened, each at the commit that the tree records."""

import errno
from collections.abc import Iterator
from functools import cached_property

from sharness_lint.core.errors import GitError, OutOfReachError
from sharness_lint.core.paths import is_within, relative, upward
from sharness_lint.project.git.command import Git, index_record
from sharness_lint.project.paths import repository_root
from sharness_lint.project.reads import FileKind
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.trees.tree import OverlayTree, Tree

_IGNORED = "!! "  # in `git status --porcelain`


class SubmoduleTree(OverlayTree):
    """Looking into a submodule that cannot be opened raises OutOfReachError."""

    def __init__(self, below: Tree, root: str) -> None:
        super().__init__(below, {})
        self._root = root
        self._opened: dict[str, SubmoduleTree] = {}

    @cached_property
    def _recorded(self) -> dict[str, str]:
        """Each submodule's commit."""
        below, git = self._below, self._below.repos.git(self._root)
        if not git:
            return {}
        try:
            if isinstance(below, RevisionTree):
                kinds, blobs, _ = git.tree_files(below.commit)
                commits = {path: blobs[path] for path in kinds if kinds[path] == "submodule"}
            else:
                lines = git.by_path().items()
                commits = {p: index_record(line).blob for p, line in lines if line[2:8] == "160000"}
        except GitError:
            return {}  # the tree's notes say that it works without git
        present = (path for path in commits if below.kind(path) in ("submodule", "folder", None))
        return {path: commits[path] for path in present}

    def submodule_at(self, path: str) -> str | None:
        """The submodule that is at a path, or above it."""
        if not self._recorded:
            return None
        return next((up for up in upward(path, self._root) if up in self._recorded), None)

    def kind(self, path: str) -> FileKind | None:
        return "submodule" if self.submodule_at(path) == path else self._holder(path).kind(path)

    def walk(self, folder: str) -> Iterator[tuple[str, FileKind]]:
        if above := self.submodule_at(folder):
            yield from self._open(above).walk(folder)
            return
        yield from (item for item in self._below.walk(folder) if not self.submodule_at(item[0]))
        for inner in self._recorded:
            if is_within(inner, folder):
                yield from self._open(inner).walk(inner)

    def link_text(self, link: str) -> str:
        return self._holder(link).link_text(link)

    def chunks(self, path: str) -> Iterator[bytes]:
        real = self._recorded and self.resolve(path)
        return self._holder(real).chunks(real) if real else self._below.chunks(path)

    def _holder(self, path: str) -> Tree:
        folder = self.submodule_at(path)
        return self._open(folder) if folder else self._below

    def close_submodules(self) -> None:
        """End the git processes of the submodules. The tree below is the caller's."""
        for opened in self._opened.values():
            opened.close_submodules()
            opened.repos.release()

    def _open(self, folder: str) -> "SubmoduleTree":
        if folder not in self._opened:
            git, commit = Git(folder), self._recorded[folder]
            try:
                problem = self._problem(git, commit)
                if not problem:
                    self._opened[folder] = SubmoduleTree(RevisionTree(git, commit), folder)
            except GitError as error:
                problem = f"cannot be read ({error})"
            if problem:
                raise OutOfReachError(errno.EIO, f"the submodule {relative(folder)} {problem}")
        return self._opened[folder]

    def _problem(self, git: Git, commit: str) -> str | None:
        if repository_root(git.root) != git.root:
            return "is not checked out: run `git submodule update --init --recursive`"
        if isinstance(self._below, RevisionTree):  # what is checked out now does not matter
            return None if git.commit(commit) else f"lacks the commit {commit}: fetch it"
        if git.commit("HEAD") != commit:
            return "is not at the recorded commit: `git add` it, or run `git submodule update`"
        options = ("--porcelain", "-z", "--ignored", "--untracked-files=all")
        changes = git.run("--no-optional-locks", "status", *options, "--ignore-submodules=none")
        is_clean = all(
            line.startswith(_IGNORED) and not line.endswith((".yaml", "/"))
            for line in changes.fields()
        )
        return None if is_clean else "has changes that are not committed"
