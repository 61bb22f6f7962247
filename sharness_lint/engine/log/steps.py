"""What each commit did to the entries of the locks."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.entry import Difference, Entry, Key, diff
from sharness_lint.core.grouping import matched
from sharness_lint.lock.history import ANY_LOCK
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import MAX_LOCK_BYTES, VERSIONS, LockError, preamble
from sharness_lint.project.git.command import Git
from sharness_lint.project.git.history import Commit, FileHistory

_PREAMBLES = tuple(preamble(version).encode() for version in VERSIONS)
_GAP = b"\n\n"  # between tables


class LockChange(NamedTuple):
    commit: Commit
    lock: str  # its path
    difference: Difference
    moved_from: str | None = None  # the lock that had the entry until this commit


class LockHistory:
    def __init__(self, git: Git, tip: str) -> None:
        self._history = FileHistory(git, ANY_LOCK, tip)
        self._data = lru_cache(maxsize=8)(self._read)  # one commit's new lock is the next's old
        self.unread: set[str] = set()  # the versions that are no sound lock, and count as empty

    def steps(self) -> list[LockChange]:
        """Oldest first."""
        return [step for commit in reversed(self._history.commits) for step in self._of(commit)]

    def _of(self, commit: Commit) -> Iterator[LockChange]:
        """A commit's changes. An entry that leaves one lock for another is one step: a move."""
        steps = [
            LockChange(commit, path, difference)
            for path, blobs in commit.files.items()
            for difference in self._differences(*blobs)
        ]
        yield from (step for step in steps if step.difference.old and step.difference.new)
        gone = [step for step in steps if not step.difference.new]
        come = [step for step in steps if not step.difference.old]
        for old, new in matched(gone, come, [lambda step: step.difference.key]):
            if old and new:
                moved = new.difference._replace(old=old.difference.old)
                yield LockChange(commit, new.lock, moved, old.lock)
            else:
                yield from filter(None, (old, new))

    def _differences(self, old: str | None, new: str | None) -> list[Difference]:
        """The differences between two locks. For speed, only the changed tables are parsed."""
        try:
            before, after = _changed_tables(self._data(old), self._data(new))
            sides = _entries(before - after), _entries(after - before)
        except LockError:
            sides = self._whole(old), self._whole(new)
        return diff(sides[0], sides[1].values())

    def _read(self, blob: str | None) -> bytes:
        return self._history.read(blob, MAX_LOCK_BYTES) if blob else b""

    def _whole(self, blob: str | None) -> dict[Key, Entry]:
        try:
            return Lock(self._data(blob)).entries if blob else {}
        except LockError:
            self.unread.add(blob or "")
            return {}


def _changed_tables(old: bytes, new: bytes) -> tuple[set[bytes], set[bytes]]:
    """The tables of two locks, less those at the start and the end that are the same in both."""
    if not all(data.startswith(_PREAMBLES) for data in (old, new) if data):
        raise LockError("the lock is not in our own layout")
    shorter, view = min(len(old), len(new)), memoryview(new)
    lengths = range(1, shorter + 1)
    same_start = bisect_left(lengths, True, key=lambda n: not old.startswith(view[:n]))
    start = max(old.rfind(_GAP, 0, same_start), 0)
    lengths = range(1, shorter - start + 1)
    same_end = bisect_left(lengths, True, key=lambda n: not old.endswith(view[-n:]))
    end = old.find(_GAP, len(old) - same_end)
    dropped = len(old) - end if end >= 0 else 0
    before, after = (
        set(data[start : len(data) - dropped].removesuffix(b"\n").split(_GAP)) - {b"", *_PREAMBLES}
        for data in (old, new)
    )
    return before, after


def _entries(tables: set[bytes]) -> dict[Key, Entry]:
    """Parse tables without their lock. Raises LockError except for policies and levels."""
    if not all(table.startswith((b'[policy."', b'[level."')) for table in tables):
        raise LockError("these tables cannot be parsed apart from the rest")
    return Lock(_GAP.join([preamble().encode(), *tables]) + b"\n").entries if tables else {}
