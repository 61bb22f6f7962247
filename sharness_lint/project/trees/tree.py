"""A tree: the files that a run sees. They are on disk, in git, or not yet saved."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Literal

from sharness_lint.project.git.repositories import Repositories
from sharness_lint.project.reads import FileKind, take

if TYPE_CHECKING:
    from sharness_lint.project.git.objects import GitObjects

Standing = Literal["tracked", "untracked", "ignored"]
Listing = Mapping[str, FileKind]

_LINK_HOPS = 40  # as Linux allows


class Downloads(list["GitObjects"]):
    """The files of a tree that a partial clone may have to fetch."""

    def is_at_hand(self, path: str) -> bool:
        return not self or all(objects.is_at_hand(path) for objects in self)

    def fetch(self, paths: Collection[str]) -> None:
        """Download those of some files that are not at hand, in one batch."""
        for objects in self:
            objects.fetch(paths)


class Tree(ABC):
    """Paths are absolute. Whatever reads raises OSError."""

    repos: Repositories
    downloads: Downloads
    unmerged: Collection[str] = ()
    commit = "HEAD"  # the one that it is, or builds on

    @abstractmethod
    def files(self, folder: str) -> Listing:
        """What the repository holds below a folder. Only an unreadable folder is listed itself."""

    @abstractmethod
    def walk(self, folder: str) -> Iterator[tuple[str, FileKind]]:
        """All that a program would find below a folder, whether or not git ignores it."""

    @abstractmethod
    def kind(self, path: str) -> FileKind | None:
        """What is at a path, without following a link there."""

    @abstractmethod
    def link_text(self, link: str) -> str: ...

    @abstractmethod
    def chunks(self, path: str) -> Iterator[bytes]:
        """The content of a file, through any link."""

    @abstractmethod
    def standing(self, path: str) -> Standing:
        """How git regards a file. With no repository, every file is untracked."""

    def is_executable(self, path: str) -> bool:
        return os.access(path, os.X_OK)

    def is_left_out(self, path: str) -> bool:
        """Whether a file is on disk, but no part of this tree."""
        return False

    @abstractmethod
    def is_on_disk(self, path: str) -> bool:
        """Whether the disk has this tree's version of a file, so that it can be rewritten."""

    @abstractmethod
    def changed_since(self, commit: str, folder: str, only: tuple[str, ...] = ()) -> set[str]:
        """The files of a folder's repository that may differ from a commit's.

        `only` holds pathspecs, and limits the answer to files that git knows. Raises GitError.
        """

    def read(self, path: str, limit: int) -> bytes:
        """At most `limit` bytes and one more, by which the caller knows that there is more."""
        chunks = self.chunks(path)
        return take(chunks, limit, next(chunks, b""))[: limit + 1]

    def resolve(self, path: str) -> str | None:
        """Where a path leads once every link is followed, whether or not anything is there.

        None if the system could not follow it: a loop, or `..` after what is no folder.
        """
        current, pending = _split(path)
        hops = 0
        while pending:
            name = pending.pop()
            if name == os.pardir:
                if self.kind(current) not in ("folder", "submodule"):
                    return None
                current = os.path.dirname(current)
            elif self.kind(step := os.path.join(current, name)) != "link":
                current = step
            elif (hops := hops + 1) > _LINK_HOPS:
                return None
            else:
                anchor, names = _split(self.link_text(step))
                current, pending = anchor or current, pending + names
        return current


def _split(path: str) -> tuple[str, list[str]]:
    """The root of a path, or nothing if it is relative, and its names with the last one first."""
    drive, rest = os.path.splitdrive(path)
    names = rest.replace(os.sep, "/").split("/")
    anchor = drive + os.sep if not names[0] else ""
    return anchor, [name for name in reversed(names) if name not in ("", os.curdir)]
