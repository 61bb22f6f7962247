"""A tree: the files that a run sees. They are on disk, in git, or not yet saved."""

import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from sharness_lint.core.paths import is_within
from sharness_lint.project.git.command import Git

FileKind = Literal["file", "folder", "link", "submodule", "special"]
Listing = Mapping[str, FileKind]

_LINK_HOPS = 40  # as Linux allows


class Tree(ABC):
    """Paths are absolute. Whatever reads raises OSError."""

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
    def git(self, folder: str) -> Git | None:
        """The repository that a folder lies in, if git can read it."""

    @abstractmethod
    def top(self, folder: str) -> str | None:
        """The root of the repository that a folder lies in."""

    @abstractmethod
    def standing(self, path: str) -> Literal["tracked", "untracked", "ignored"]:
        """How git regards a file. With no repository, every file is untracked."""

    @abstractmethod
    def is_left_out(self, path: str) -> bool:
        """Whether a file is on disk, but no part of this tree."""

    @abstractmethod
    def is_on_disk(self, path: str) -> bool:
        """Whether the disk has this tree's version of a file, so that it can be rewritten."""

    @abstractmethod
    def changed_since(self, commit: str, folder: str, only: tuple[str, ...] = ()) -> set[str]:
        """The files of a folder's repository that may differ from a commit's.

        `only` holds pathspecs, and limits the answer to files that git knows. Raises GitError.
        """

    @abstractmethod
    def release(self) -> None:
        """End any git process. A worker that is forked afterwards starts its own."""

    def is_at_hand(self, path: str) -> bool:
        """Whether a file can be read without a download, which a partial clone may need."""
        return True

    @abstractmethod
    def fetch(self, paths: Iterable[str]) -> None:
        """Download those of some files that are not at hand, in one batch."""

    def notes(self) -> Sequence[str]:
        """What the user should know of how the files were found."""
        return ()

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

    def holds(self, path: str, folder: str) -> bool:
        """Whether a path leads to one of the repository's own files, inside the folder."""
        real = self.resolve(path)
        return bool(
            real
            and is_within(real, self.resolve(folder) or folder)
            and self.kind(real) == "file"
            and self.top(os.path.dirname(real)) == self.top(folder)
            and self.standing(real) != "ignored"
        )


def take(chunks: Iterator[bytes], limit: int, start: bytes = b"") -> bytes:
    """`start` and the chunks after it, until they end or pass the limit."""
    if len(start) > limit or not (chunk := next(chunks, b"")):
        return start
    taken = io.BytesIO()  # it grows in place, where joining would need the room twice
    taken.writelines((start, chunk))
    while taken.tell() <= limit and (chunk := next(chunks, b"")):
        taken.write(chunk)
    return taken.getvalue()


def _split(path: str) -> tuple[str, list[str]]:
    """The root of a path, or nothing if it is relative, and its names with the last one first."""
    drive, rest = os.path.splitdrive(path)
    names = rest.replace(os.sep, "/").split("/")
    anchor = drive + os.sep if not names[0] else ""
    return anchor, [name for name in reversed(names) if name not in ("", os.curdir)]


def files_through(tree: Tree, link: str, top: str) -> Iterator[tuple[str, str]]:
    """Each file below `top` that a link leads to: its path through the link, and its own."""
    pending, seen = [(link, link)], {link}
    while pending:
        route, step = pending.pop()
        real = tree.resolve(step)
        if not (real and is_within(real, top)):
            continue
        if tree.kind(real) == "file":
            yield route, real
        for path, kind in tree.files(real).items() if tree.kind(real) == "folder" else ():
            if kind == "file":
                yield route + path[len(real) :], path
            elif kind == "link" and path not in seen:
                seen.add(path)
                pending.append((route + path[len(real) :], path))
