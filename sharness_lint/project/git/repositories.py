"""Finding the git repository of a folder, and the kind of its checkout, without running git."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from sharness_lint.core.errors import GitError
from sharness_lint.core.paths import is_within
from sharness_lint.project.paths import repository_root

if TYPE_CHECKING:
    from sharness_lint.project.git.command import Git

_LINK_MODE = (0o120000).to_bytes(4, "big")


class Repositories:
    """The repositories that one run has met."""

    def __init__(
        self, only: "Git | None" = None, on_meeting: Callable[[str], None] | None = None
    ) -> None:
        """With `only`, git is asked about no other repository. `on_meeting` gets each root."""
        self._on_meeting = on_meeting
        self.failures: list[str] = []  # why git could not be used
        self._only = only
        self._tops: dict[str, str | None] = {}
        self._gits: dict[str, Git | None] = {only.root: only} if only else {}

    def top(self, folder: str) -> str | None:
        """The root of a folder's repository."""
        if folder not in self._tops:
            only = self._only and self._only.root
            top = only if only and is_within(folder, only) else repository_root(folder)
            is_new = top not in self._tops
            self._tops |= {folder: top, top: top} if top else {folder: None}
            if top and is_new and self._on_meeting:
                self._on_meeting(top)
        return self._tops[folder]

    def top_or_self(self, folder: str) -> str:
        return self.top(folder) or folder

    def git(self, folder: str) -> "Git | None":
        """A folder's repository, if git can read it."""
        top = self.top(folder)
        if top and not (self._only or top in self._gits):
            from sharness_lint.project.git.command import Git

            self._gits[top] = Git(top)
        return self._gits.get(top or "")

    def give_up(self, git: "Git", error: GitError) -> None:
        self._gits[git.root] = None
        self.failures.append(str(error))

    def release(self) -> None:
        """End every git process. A worker that is forked afterwards starts its own."""
        for git in filter(None, self._gits.values()):
            git.close()


class NoRepositories(Repositories):
    """For files that are taken as they are, whatever repository they lie in."""

    def top(self, folder: str) -> str | None:
        return None


def is_sparse(root: str) -> bool:
    return os.path.exists(os.path.join(_git_folder(root), "info", "sparse-checkout"))


def may_have_text_links(root: str) -> bool:
    """Where git cannot make links, it writes each as a small file that holds its target."""
    folder = _git_folder(root)
    shared = os.path.join(folder, os.fsdecode(_read(folder, "commondir")).strip())
    if os.name != "nt" and b"symlinks = false" not in _read(shared, "config"):
        return False
    index = _read(folder, "index")
    return _LINK_MODE in index or b"link" in index  # the second marks an index that is split


def _read(folder: str, name: str) -> bytes:
    with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
        return file.read()
    return b""


def _git_folder(root: str) -> str:
    """`.git` is a file that names the folder in a linked worktree or a submodule."""
    named = os.fsdecode(_read(root, ".git")).removeprefix("gitdir:").strip()
    return os.path.join(root, named or ".git")
