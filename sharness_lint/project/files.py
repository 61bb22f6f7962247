"""Bounded reads and atomic writes."""

import contextlib
import errno
import os
import stat

from sharness_lint.project.paths import stays_within

# Without O_NONBLOCK, a file swapped for a pipe after the stat would hang the open.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def read_file(path: str, limit: int) -> bytes:
    """At most `limit` bytes and one more, by which the caller knows that the file is too large."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        code = errno.EISDIR if stat.S_ISDIR(status.st_mode) else errno.EINVAL
        raise OSError(code, "not a regular file")
    descriptor = os.open(path, _READ_FLAGS)
    try:
        data = os.read(descriptor, min(status.st_size, limit) + 1)
        if len(data) != status.st_size:  # it is changing under us, or the read was short
            while len(data) <= limit and (more := os.read(descriptor, limit + 1 - len(data))):
                data += more
        return data
    finally:
        os.close(descriptor)


def reason(error: OSError) -> str:
    text = error.strerror or str(error)
    return text[:1].lower() + text[1:]


def replace_file(path: str, old: bytes | None, new: bytes, root: str) -> None:
    """Leave the file wholly old or wholly new, keeping its mode and any link to it.

    `old` is what the caller read, or None for a new file. A later edit is never overwritten.
    """
    if not stays_within(path, root):
        raise PermissionError(errno.EPERM, "it links to a file outside the project")
    target = os.path.realpath(path)
    status = None if old is None else os.stat(target)
    if status and not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only")
    # The suffix keeps a leftover from ever being taken for a policy.
    draft = os.path.join(os.path.dirname(target), f".sharness-lint-{os.urandom(8).hex()}.tmp")
    mode = 0o600 if status else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(new)
            stream.flush()
            os.fsync(stream.fileno())
        if status:
            _copy_ownership(draft, status)
        current = _current(target, max(len(old or b""), len(new)))
        if current not in (old, new):
            raise OSError(errno.EAGAIN, "it changed after it was read; run again")
        os.replace(draft, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)


def _copy_ownership(draft: str, status: os.stat_result) -> None:
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):  # only root may give a file away
            os.chown(draft, status.st_uid, status.st_gid)
    os.chmod(draft, stat.S_IMODE(status.st_mode))


def _current(path: str, limit: int) -> bytes | None:
    try:
        return read_file(path, limit)
    except FileNotFoundError:
        return None
