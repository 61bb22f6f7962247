"""What the names on a command line stand for, when one is not a file on disk."""

import re
import sys
from collections.abc import Iterable

from sharness_lint.core.errors import UsageError
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.project.reads import read_pipe
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import Tree

_HANDED_OVER = r"/dev/stdin|/(?:dev|proc/self)/fd/\d+"  # as a shell spells <(...)


def read_stdin(limit: int = MAX_BYTES) -> bytes:
    if sys.stdin is None:
        raise UsageError("standard input is closed")
    return sys.stdin.buffer.read(limit + 1)


def is_pipe(operand: str) -> bool:
    return operand.startswith(("/dev/", "/proc/")) and bool(re.fullmatch(_HANDED_OVER, operand))


def disk_with(
    unsaved: dict[str, bytes], operands: Iterable[str] = (), limit: int = MAX_BYTES
) -> Tree:
    """The disk, under some unsaved text and the content of each pipe that the shell handed over."""
    unsaved = unsaved | {name: read_pipe(name, limit) for name in set(operands) if is_pipe(name)}
    if not unsaved:
        return DiskTree()

    from sharness_lint.project.trees.overlay import OverlayTree

    return OverlayTree(DiskTree(), unsaved)
