"""Atomic writes."""

import contextlib
import errno
import os
import stat
from collections.abc import Sequence
from typing import NamedTuple

from sharness_lint.core.paths import relative
from sharness_lint.project.disk import DiskTree
from sharness_lint.project.paths import stays_within
from sharness_lint.project.reads import reason

_OF_THE_CONTENT = ("security.ima", "security.evm")  # the kernel keeps these itself


class Rewrite(NamedTuple):
    path: str
    old: bytes | None  # what was read, or None for a new file
    new: bytes
    root: str  # no link may lead the write out of this folder


def write_all(rewrites: Sequence[Rewrite]) -> tuple[list[Rewrite], list[str]]:
    """The rewrites that were made, and a message for each of the others."""
    done, failures = [], []
    for rewrite in rewrites:
        try:
            _replace_file(*rewrite)
        except OSError as error:
            failures.append(f"cannot write {relative(rewrite.path)}: {reason(error)}")
        else:
            done.append(rewrite)
    return done, failures


def _replace_file(path: str, old: bytes | None, new: bytes, root: str) -> None:
    """Leave the file wholly old or wholly new, keeping its mode and any link to it.

    A later edit is never overwritten.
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
            _copy_access(target, draft, status)
        current = _current(target, max(len(old or b""), len(new)))
        if current not in (old, new):
            raise OSError(errno.EAGAIN, "it changed after it was read; run again")
        os.replace(draft, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)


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
