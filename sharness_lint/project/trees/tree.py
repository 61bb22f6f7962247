"""A tree: the files that a run sees. They are on disk, in git, or not yet saved."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from sharness_lint.core.paths import is_within
from sharness_lint.core.text import decoded_text
from sharness_lint.project.git.repositories import Repositories
from sharness_lint.project.names import MAX_TEXT_BYTES
from sharness_lint.project.reads import FileKind, Listing, is_binary, take

if TYPE_CHECKING:
    from sharness_lint.project.git.objects import GitObjects

Standing = Literal["tracked", "untracked", "ignored"]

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

    def try_read(self, path: str, limit: int = MAX_TEXT_BYTES) -> bytes | None:
        """Like `read`, but None for a file that cannot be read."""
        with suppress(OSError):
            return self.read(path, limit)
        return None

    def text(self, path: str) -> str:
        """The start of a file that is no policy, or nothing if the file is binary."""
        data = self.read(path, MAX_TEXT_BYTES)
        return "" if is_binary(data) else decoded_text(data)

    def real(self, path: str) -> str:
        """Where a path leads, or the path itself if the system could not follow it."""
        return self.resolve(path) or path

    def leads_to(self, path: str) -> FileKind | None:
        """What is at a path, through any links."""
        real = self.resolve(path)
        return self.kind(real) if real else None

    def is_folder(self, path: str) -> bool:
        return self.leads_to(path) in ("folder", "submodule")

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


class OverlayTree(Tree):
    """Unsaved text on top of another tree: standard input, or an editor's buffers."""

    def __init__(self, below: Tree, unsaved: Mapping[str, bytes]) -> None:
        self._below = below
        self._unsaved = unsaved
        self.repos, self.downloads = below.repos, below.downloads

    def _unsaved_in(self, folder: str) -> dict[str, FileKind]:
        return {path: "file" for path in self._unsaved if is_within(path, folder)}

    def files(self, folder: str) -> Listing:
        return {**self._below.files(folder), **self._unsaved_in(folder)}

    def walk(self, folder: str) -> Iterator[tuple[str, FileKind]]:
        yield from (item for item in self._below.walk(folder) if item[0] not in self._unsaved)
        yield from self._unsaved_in(folder).items()

    def kind(self, path: str) -> FileKind | None:
        if path in self._unsaved:
            return "file"
        return self._below.kind(path) or ("folder" if self._unsaved_in(path) else None)

    def link_text(self, link: str) -> str:
        return self._below.link_text(link)

    def chunks(self, path: str) -> Iterator[bytes]:
        real = self.resolve(path) if self.kind(path) == "link" else path
        if real and real in self._unsaved:
            return iter((self._unsaved[real],))
        return self._below.chunks(path)

    def standing(self, path: str) -> Standing:
        is_new = path in self._unsaved and not self._below.kind(path)
        return "untracked" if is_new else self._below.standing(path)

    def is_left_out(self, path: str) -> bool:
        return path not in self._unsaved and self._below.is_left_out(path)

    def is_on_disk(self, path: str) -> bool:
        return path not in self._unsaved and self._below.is_on_disk(path)

    def changed_since(self, commit: str, folder: str, only: tuple[str, ...] = ()) -> set[str]:
        return self._below.changed_since(commit, folder, only).union(() if only else self._unsaved)
