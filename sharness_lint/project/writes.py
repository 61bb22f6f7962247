"""Atomic writes."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sharness_lint.core.paths import relative
from sharness_lint.project.disk import DiskTree
from sharness_lint.project.paths import stays_within
from sharness_lint.project.reads import reason

_OF_THE_CONTENT = ("security.ima", "security.evm")  # the kernel keeps these itself
_WORTH_ONE_SYNC = 500  # files; a sync also waits for what other programs wrote


class Rewrite(NamedTuple):
    path: str
    old: bytes | None  # what was read, or None for a new file
    new: bytes
    root: str  # no link may lead the write out of this folder


def write_all(rewrites: Sequence[Rewrite]) -> tuple[list[Rewrite], list[str]]:
    """The rewrites that were made, and a message for each of the others.

    Each file is left wholly old or wholly new, keeping its mode and any link to it. All the drafts
    are written before any is flushed, because a disk takes them far faster together.
    """
    failures: list[str] = []

    def each(step: Callable[[_Draft], None], drafts: list[_Draft]) -> list[_Draft]:
        passed = []
        for draft in drafts:
            try:
                step(draft)
            except OSError as error:
                failures.append(f"cannot write {relative(draft.rewrite.path)}: {reason(error)}")
            else:
                passed.append(draft)
        return passed

    drafts = [_Draft(rewrite) for rewrite in rewrites]
    try:
        written = each(_Draft.write, drafts)
        if len(written) >= _WORTH_ONE_SYNC and hasattr(os, "sync"):
            os.sync()  # it reports no error, so each draft is still asked for its own
        done = each(_Draft.put_in_place, each(_Draft.flush, written))
    finally:
        for draft in drafts:
            draft.discard()
    return [draft.rewrite for draft in done], failures


class _Draft:
    """A file's new content, beside it."""

    def __init__(self, rewrite: Rewrite) -> None:
        self.rewrite = rewrite
        self._target = ""
        self._path = ""  # while there may be a file

    def write(self) -> None:
        path, old, new, root = self.rewrite
        if not stays_within(path, root):
            raise PermissionError(errno.EPERM, "it links to a file outside the project")
        self._target = os.path.realpath(path)
        if old is not None:
            self._check_writable()
        # The suffix keeps a leftover from ever being taken for a policy.
        name = f".sharness-lint-{os.urandom(8).hex()}.tmp"
        self._path = os.path.join(os.path.dirname(self._target), name)
        mode = 0o666 if old is None else 0o600
        with open(self._path, "xb", opener=lambda at, flags: os.open(at, flags, mode)) as stream:
            stream.write(new)

    def _check_writable(self) -> None:
        if not (os.stat(self._target).st_mode & 0o222 and os.access(self._target, os.W_OK)):
            raise PermissionError(errno.EACCES, "the file is read-only")

    def flush(self) -> None:
        descriptor = os.open(self._path, os.O_WRONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def put_in_place(self) -> None:
        """A later edit is never overwritten."""
        _, old, new, _ = self.rewrite
        if old is not None:
            _copy_access(self._target, self._path, os.stat(self._target))
        if _current(self._target, max(len(old or b""), len(new))) not in (old, new):
            raise OSError(errno.EAGAIN, "it changed after it was read; run again")
        os.replace(self._path, self._target)
        self._path = ""

    def discard(self) -> None:
        if self._path:
            with contextlib.suppress(OSError):  # the failure that matters is already reported
                os.unlink(self._path)


def _copy_access(target: str, draft: str, status: os.stat_result) -> None:
    """Give the draft the old file's owner, group, extended attributes, ACL and mode."""
    if hasattr(os, "chown"):
        for owner in (-1, status.st_uid):
            with contextlib.suppress(OSError):  # only root may give a file away
                os.chown(draft, owner, status.st_gid)
    wanted, inherited = _attributes(target), _attributes(draft)
    for name in inherited.keys() - wanted.keys():  # such as the folder's default ACL
        os.removexattr(draft, name)
    for name, value in wanted.items() - inherited.items():
        os.setxattr(draft, name, value)
    os.chmod(draft, stat.S_IMODE(status.st_mode))


def _attributes(path: str) -> dict[str, bytes]:
    try:
        names = os.listxattr(path) if hasattr(os, "listxattr") else []
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}
    return {name: os.getxattr(path, name) for name in names if name not in _OF_THE_CONTENT}


def _current(path: str, limit: int) -> bytes | None:
    try:
        return DiskTree().read(path, limit)
    except FileNotFoundError:
        return None
