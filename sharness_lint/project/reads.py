"""Reading the disk, without hanging on a pipe or opening a device."""

import errno
import io
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

from sharness_lint.core.text import WIDE_ENCODINGS

FileKind = Literal["file", "folder", "link", "submodule", "special"]
Listing = Mapping[str, FileKind]

# Without O_NONBLOCK, a file swapped for a pipe after the look would hang the open.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_CHUNK_BYTES = 1 << 16  # holds nearly any policy, and is cheap to allocate
_LONGEST_FIND = 4096
_SNIFFED_BYTES = 8000  # as git has it: a NUL this early means a binary file
_KINDS: dict[int, FileKind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}


def kind_on_disk(path: str) -> FileKind | None:
    try:
        return _KINDS.get(stat.S_IFMT(os.lstat(path).st_mode), "special")
    except (OSError, ValueError):
        return None


def kinds_in(folder: str) -> dict[str, FileKind]:
    """The kind of each path directly in a folder, without a system call for each."""
    with os.scandir(folder) as entries:
        return {
            entry.path: "file" if entry.is_file(follow_symlinks=False) else _other_kind(entry)
            for entry in entries
        }


def _other_kind(entry: os.DirEntry[str]) -> FileKind:
    return "link" if entry.is_symlink() else "folder" if entry.is_dir() else "special"


def file_chunks(path: str, *, known_regular: bool = False) -> Iterator[bytes]:
    if not known_regular and not stat.S_ISREG(mode := os.stat(path).st_mode):
        raise OSError(errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL, "not a regular file")
    descriptor = os.open(path, _READ_FLAGS)
    try:
        while chunk := os.read(descriptor, _CHUNK_BYTES):
            yield chunk
    finally:
        os.close(descriptor)


def take(chunks: Iterator[bytes], limit: int, start: bytes = b"") -> bytes:
    """`start` and the chunks after it, until they end or pass the limit."""
    if len(start) > limit or not (chunk := next(chunks, b"")):
        return start
    taken = io.BytesIO()  # it grows in place, where joining would need the room twice
    taken.writelines((start, chunk))
    while taken.tell() <= limit and (chunk := next(chunks, b"")):
        taken.write(chunk)
    return taken.getvalue()


def is_binary(start: bytes) -> bool:
    """A shell runs a script whatever it holds, and UTF-16 is full of NULs."""
    has_nul = start.find(b"\0", 0, _SNIFFED_BYTES) >= 0
    return has_nul and not start.startswith((b"#!", *WIDE_ENCODINGS))


def search_text(chunks: Iterable[bytes], is_found: Callable[[bytes], bool]) -> bool:
    """Whether a file is text, and has what is looked for. It is never in memory as a whole."""
    tail, is_wide = b"", False
    for chunk in chunks:
        if not tail and is_binary(chunk):
            return False
        is_wide |= not tail and chunk[:2] in WIDE_ENCODINGS
        if is_found(window := tail + (chunk.replace(b"\0", b"") if is_wide else chunk)):
            return True
        tail = window[-_LONGEST_FIND:]
    return False


def read_pipe(path: str, limit: int) -> bytes:
    """Like `Tree.read`, for a pipe that the user named: this waits for its writer."""
    with open(path, "rb") as pipe:
        return pipe.read(limit + 1)


def reason(error: OSError) -> str:
    text = error.strerror or str(error)
    return text[:1].lower() + text[1:]
