"""What each commit did to the entries of the locks."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.entry import Difference, Entry, Key, diff
from sharness_lint.engine.review.matching import matched
from sharness_lint.lock.history import ANY_LOCK
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import MAX_LOCK_BYTES, VERSIONS, LockError, preamble
from sharness_lint.project.git.command import Git
from sharness_lint.project.git.history import Commit, FileHistory


class LockChange(NamedTuple):
    commit: Commit
    lock: str  # its path
    difference: Difference
    moved_from: str | None = None  # the lock that had the entry until this commit


class LockHistory:
    def __init__(self, git: Git, tip: str) -> None:
        self._history = FileHistory(git, ANY_LOCK, tip)
        self._tables = lru_cache(maxsize=8)(self._read)  # one commit's new lock is the next's old
        self.unread: set[str] = set()  # the versions that are no sound lock, and count as empty

    def steps(self) -> list[LockChange]:
        """Oldest first."""
        return [step for commit in reversed(self._history.commits) for step in self._of(commit)]

    def _of(self, commit: Commit) -> Iterator[LockChange]:
        """An entry that leaves one lock for another has only moved."""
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
        """Most commits change one table of many, so only those whose text differs are parsed."""
        before, after = self._tables(old), self._tables(new)
        try:
            sides = _entries(before - after, before), _entries(after - before, after)
        except LockError:
            sides = self._whole(old), self._whole(new)
        return diff(sides[0], sides[1].values())

    def _read(self, blob: str | None) -> frozenset[bytes]:
        data = self._history.read(blob, MAX_LOCK_BYTES) if blob else b""
        return frozenset(data.removesuffix(b"\n").split(b"\n\n") if data else ())

    def _whole(self, blob: str | None) -> dict[Key, Entry]:
        try:
            return Lock(self._history.read(blob, MAX_LOCK_BYTES)).entries if blob else {}
        except LockError:
            self.unread.add(blob or "")
            return {}


_PREAMBLES = {preamble(version).encode() for version in VERSIONS}


def _entries(tables: frozenset[bytes], everything: frozenset[bytes]) -> dict[Key, Entry]:
    """Raises LockError unless they are policies or level documents in a lock of our own layout."""
    own = tables - _PREAMBLES
    is_ours = not everything or not everything.isdisjoint(_PREAMBLES)
    if not (is_ours and all(table.startswith((b'[policy."', b'[level."')) for table in own)):
        raise LockError("these tables cannot be parsed apart from the rest")
    return Lock(b"\n\n".join([preamble().encode(), *own]) + b"\n").entries if own else {}
