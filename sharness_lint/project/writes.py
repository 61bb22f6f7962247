"""Atomic writes, and making the writers of a lock wait for each other."""

import errno
import os
import signal
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import NamedTuple

from sharness_lint.core.paths import is_within, relative
from sharness_lint.project.names import DRAFT_ENDING, DRAFT_START
from sharness_lint.project.parallel import map_batches, process_count
from sharness_lint.project.paths import RealPaths
from sharness_lint.project.reads import file_chunks, reason, take

_OF_THE_CONTENT = ("security.ima", "security.evm")  # the kernel keeps these itself
_SIGNALLED = 128  # a shell adds the signal's number to this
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
    real = RealPaths()
    drafts = [_Draft(rewrite, real) for rewrite in rewrites]
    failures: list[str] = []
    done: list[_Draft] = []
    # A cancelled job, too, leaves no drafts behind.
    handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        written = _each(_Draft.write, drafts, failures)
        if len(written) >= _WORTH_ONE_SYNC and hasattr(os, "sync"):
            os.sync()  # it reports no error, so each draft is still asked for its own
        flushed = _each(_Draft.flush, written, failures)
        done = _each(_Draft.put_in_place, flushed, failures)
    finally:
        for draft in {*drafts} - {*done}:
            draft.discard()
        signal.signal(signal.SIGTERM, handler)
    return [draft.rewrite for draft in done], failures


class _Draft:
    """A file's new content, beside it. Each step can be repeated, in any process."""

    def __init__(self, rewrite: Rewrite, real: RealPaths) -> None:
        self.rewrite = rewrite
        self._target = real.of_file(rewrite.path)
        self._is_inside = is_within(self._target, real.of_folder(rewrite.root))
        name = DRAFT_START + os.urandom(8).hex() + DRAFT_ENDING
        self._path = os.path.join(os.path.dirname(self._target), name)

    def write(self) -> None:
        _, old, new, _ = self.rewrite
        if not self._is_inside:
            raise PermissionError(errno.EPERM, "it links to a file outside the project")
        if old is not None and not _is_writable(self._target):
            raise PermissionError(errno.EACCES, "the file is read-only")
        self.discard()
        mode = 0o666 if old is None else 0o600
        with open(self._path, "xb", opener=lambda at, flags: os.open(at, flags, mode)) as stream:
            stream.write(new)

    def flush(self) -> None:
        descriptor = os.open(self._path, os.O_WRONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def put_in_place(self) -> None:
        """A later edit is never overwritten."""
        _, old, new, _ = self.rewrite
        is_waiting = os.path.exists(self._path)
        if is_waiting and old is not None:
            _copy_access(self._target, self._path, os.stat(self._target))
        current = _current(self._target, max(len(old or b""), len(new)))
        if current not in (old, new):
            raise OSError(errno.EAGAIN, "it changed after it was read; run again")
        if is_waiting or current != new:
            os.replace(self._path, self._target)

    def discard(self) -> None:
        with suppress(OSError):  # it is gone, or a worse failure is already reported
            os.unlink(self._path)


def _each(
    step: Callable[[_Draft], None], drafts: list[_Draft], failures: list[str]
) -> list[_Draft]:
    """The drafts that pass a step. Each of the others adds a failure."""

    def failure(draft: _Draft) -> str | None:
        try:
            step(draft)
        except OSError as error:
            return f"cannot write {relative(draft.rewrite.path)}: {reason(error)}"
        return None

    processes = process_count(len(drafts), waiting=True)
    batches = map_batches(lambda batch: list(map(failure, batch)), drafts, processes)
    outcomes = list(chain.from_iterable(batches))
    failures += filter(None, outcomes)
    return [draft for draft, failed in zip(drafts, outcomes, strict=True) if not failed]


def _is_writable(path: str) -> bool:
    return bool(os.stat(path).st_mode & 0o222) and os.access(path, os.W_OK)


def _copy_access(target: str, draft: str, status: os.stat_result) -> None:
    """Give the draft the old file's owner, group, extended attributes, ACL and mode."""
    own = os.stat(draft)
    if hasattr(os, "chown") and (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
        for owner in (-1, status.st_uid):
            with suppress(OSError):  # only root may give a file away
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
        return take(file_chunks(path), limit)
    except FileNotFoundError:
        return None


@contextmanager
def one_writer_at_a_time(folders: Iterable[str]) -> Iterator[None]:
    with ExitStack() as held:
        for folder in sorted(set(folders)):  # in one order, so that no two wait for each other
            # Where the file system has no locks, each write still checks what it replaces.
            with suppress(OSError):
                _wait_for(folder, held)
        yield


if sys.platform == "win32":

    def _wait_for(folder: str, held: ExitStack) -> None:
        import ctypes
        from hashlib import sha256

        system = ctypes.WinDLL("kernel32")
        system.CreateMutexW.restype = ctypes.c_void_p
        name = sha256(os.fsencode(os.path.normcase(os.path.realpath(folder)))).hexdigest()
        mutex = ctypes.c_void_p(system.CreateMutexW(None, False, f"sharness-lint-{name}"))
        held.callback(system.CloseHandle, mutex)
        timed_out = 0x102  # waiting in short spells lets Ctrl-C through
        while system.WaitForSingleObject(mutex, 200) == timed_out:
            pass
        held.callback(system.ReleaseMutex, mutex)

else:

    def _wait_for(folder: str, held: ExitStack) -> None:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        held.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
