"""`log`: each change to one policy, from the git history of the locks."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Difference, Entry, Key, are_same, header
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import is_within
from sharness_lint.core.text import quoted
from sharness_lint.formats import KINDS
from sharness_lint.lock.history import ANY_LOCK
from sharness_lint.lock.read import Lock
from sharness_lint.lock.store import approved_entries
from sharness_lint.lock.text import MAX_LOCK_BYTES, LockError
from sharness_lint.project.git.command import Git
from sharness_lint.project.git.history import Commit, FileHistory
from sharness_lint.project.workspace import Project, Workspace, ambiguous_id

_HASH_START = r"(?:sha256:)?([0-9a-fA-F]{8,64})(?:\.\.\.)?"
_OTHER_SPELLING = re.compile(rb'\n[ \t]*\[(?!\w+\.")')  # of a header than the one we write
_NOT_CURRENT = (
    "the newest entry is not what is approved now: a merge dropped it, "
    "or the lock has since been changed or switched off"
)


class LogEntry(NamedTuple):
    commit: Commit
    review: PolicyReview


class PolicyLog(NamedTuple):
    id: str
    entries: list[LogEntry]  # newest first
    asked_hash: str | None  # in full, if the question was a hash
    is_approved: bool  # that hash, or else the policy, by the lock on disk
    notes: list[str]


class _Subject(NamedTuple):
    lock: str  # its path
    key: Key
    hash: str | None = None


class LockHistory:
    def __init__(self, workspace: Workspace, git: Git) -> None:
        self._workspace = workspace
        self._history = FileHistory(git, ANY_LOCK)
        self._here = workspace.site(os.getcwd()).project
        self._entries: dict[tuple[Key, bytes], Entry | None] = {}  # by the text of the table
        self._by_blob: dict[tuple[Key, str], Entry | None] = {}
        self._current: dict[str, dict[Key, Entry]] = {}
        self._unread: set[str] = set()
        self.is_shallow = git.is_shallow()

    def log(self, question: str) -> PolicyLog | None:
        subjects = dict.fromkeys(self._by_id(question)) or dict.fromkeys(self._by_hash(question))
        if not subjects:
            return None
        subject = self._one_of(list(dict.fromkeys(map(self._followed, subjects))), question)
        now = self._now(subject.lock).get(subject.key)
        is_approved = bool(now and subject.hash in (None, now.hash))
        entries = self._log_entries(subject)
        unread = "of the lock's versions could not be read, and count as empty"
        notes = [f"{len(self._unread):,} {unread}"] if self._unread else []
        if entries and entries[0].review.new_hash != (now.hash if now else ""):
            notes.append(_NOT_CURRENT)
        return PolicyLog(subject.key[1], entries, subject.hash, is_approved, notes)

    def _followed(self, subject: _Subject) -> _Subject:
        """The subject in the lock that it was last moved to."""
        key, path = subject.key, subject.lock
        if key in self._now(path):
            return subject
        for commit in reversed(self._history.commits):
            before, after = commit.files.get(path, (None, None))
            if len(commit.files) > 1 and self._entry(key, before) and not self._entry(key, after):
                for other, (old, new) in commit.files.items():
                    if self._entry(key, new) and not self._entry(key, old):
                        path = other
        return subject._replace(lock=path)

    def _one_of(self, subjects: list[_Subject], question: str) -> _Subject:
        """The subject in this project, or else inside it, or else anywhere; a living one first."""
        if len({subject.hash for subject in subjects}) > 1:
            problem = f"{quoted(question)} is the start of more than one hash"
            raise UsageError(f"{problem}; give more digits")

        def rank(subject: _Subject) -> tuple[bool, bool, bool]:
            is_living = subject.key in self._now(subject.lock)
            is_inside = is_within(subject.lock, self._here.root)
            return is_living and subject.lock == self._here.lock_path, is_inside, is_living

        first, *others = sorted(subjects, key=rank, reverse=True)
        rivals = [s.lock for s in others if rank(s) == rank(first) and s.lock != first.lock]
        if rivals and first.key in self._now(first.lock) and not first.hash:
            raise ambiguous_id(question, map(os.path.dirname, (first.lock, rivals[0])))
        return first

    def _versions(self) -> Iterator[tuple[str, str]]:
        """The path and blob of each version of each lock, newest first."""
        for commit in self._history.commits:
            yield from ((path, new) for path, (_, new) in commit.files.items() if new)

    def _locks(self) -> list[str]:
        return list(dict.fromkeys([self._here.lock_path, *(path for path, _ in self._versions())]))

    def _by_id(self, name: str) -> Iterator[_Subject]:
        keys = [(kind, name) for kind in KINDS]
        living = [_Subject(p, key) for p in self._locks() for key in keys if key in self._now(p)]
        yield from living
        if living or re.fullmatch(f"sha256:.*|{'[0-9a-f]' * 64}", name):
            return
        for path, blob in self._versions():
            data = self._history.read(blob, MAX_LOCK_BYTES)
            yield from (_Subject(path, key) for key in keys if f"\n{header(*key)}".encode() in data)

    def _by_hash(self, question: str) -> Iterator[_Subject]:
        start = re.fullmatch(_HASH_START, question)
        if not start:
            return
        digits = start[1].lower()
        seen: set[tuple[str, bytes]] = set()
        pattern = re.compile(rb'"(?:sha256:)?%b[0-9a-f]*"' % digits.encode())
        locks = [(path, self._now(path)) for path in self._locks()]
        for path, blob in self._versions():
            data = self._history.read(blob, MAX_LOCK_BYTES)
            found = {(path, t) for t in (pattern.findall(data) if digits.encode() in data else ())}
            if found - seen:
                seen |= found
                locks.append((path, self._parse(blob, data)))
        for path, entries in locks:
            for entry in entries.values():
                if entry.hash.removeprefix("sha256:").startswith(digits):
                    yield _Subject(path, entry.key, entry.hash)

    def _log_entries(self, subject: _Subject) -> list[LogEntry]:
        """Follow the policy back through the commits, and from lock to lock where it moved."""
        paths, key, steps = [subject.lock], subject.key, []
        for commit in self._history.commits:
            blobs = [commit.files[path] for path in paths if path in commit.files]
            old = next(filter(None, (self._entry(key, before) for before, _ in blobs)), None)
            new = next(filter(None, (self._entry(key, after) for _, after in blobs)), None)
            if new and not old:
                for other, (before, after) in commit.files.items():
                    if (moved := self._entry(key, before)) and not self._entry(key, after):
                        paths, old = [*paths, other], moved
                        break
            if not are_same(old, new):
                steps.append((commit, Difference(key, old, new)))
        entries: list[LogEntry] = []
        latest = None
        for commit, difference in reversed(steps):
            # A merge that only brings in the commit before it is no news.
            text = difference.new and difference.new.text
            if not (commit.is_merge and entries and text == latest):
                entries.append(LogEntry(commit, difference.review()))
            latest = text
        return entries[::-1]

    def _entry(self, key: Key, blob: str | None) -> Entry | None:
        """A lock is parsed only when this table's text is new: most commits change another."""
        if blob and (key, blob) not in self._by_blob:
            data = self._history.read(blob, MAX_LOCK_BYTES)
            start = data.find(b"\n" + header(*key).encode())
            end = data.find(b"\n[", start + 1)
            table = b"" if start < 0 else data[start : end if end > 0 else None].rstrip()
            if start < 0 and _OTHER_SPELLING.search(data):
                table = blob.encode()
            if (key, table) not in self._entries:
                self._entries[key, table] = self._parse(blob, data).get(key) if table else None
            self._by_blob[key, blob] = self._entries[key, table]
            if blob in self._unread:
                del self._entries[key, table]
        return self._by_blob[key, blob] if blob else None

    def _parse(self, blob: str, data: bytes) -> dict[Key, Entry]:
        try:
            return Lock(data).entries
        except LockError:
            self._unread.add(blob)
            return {}

    def _now(self, path: str) -> dict[Key, Entry]:
        if path not in self._current:
            tree, root = self._workspace.tree, os.path.dirname(path)
            is_off = self._workspace.site(root).project.lock_setting is False
            self._current[path] = {} if is_off else approved_entries(tree, Project(root))
        return self._current[path]
