"""The lines that put a file or a folder at a path: a copy, a mount, or a command's output."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sharness_lint.core.source import Span

# Up to the end of the command, a redirection, or the next key of a line of JSON.
_COPY = re.compile(
    r"""\b(?:COPY|ADD|cp|mv|ln|install)[ \t"',]"""
    r"""((?:\$\([^)\n]{0,99}\)|(?!"[\w:]+":)[^\n;|&)>]){1,1000})"""
)
_OPERAND = re.compile(
    r"""(?<![^\s"'\[,])(?!-|\d+\b(?![./])|\}+(?!\S))[^\s"',\[\]]+"""
)  # no option or mode
_PATH = r"""[^\s"',\[\]:;|&]{1,300}"""
_MOUNT = re.compile(
    rf"""(?<![^\s"'\[,])((?:\$\{{[^}}]{{1,99}}\}}|[^\s"',\[:]){{1,300}})"""
    rf"""(?::|["']?,?\s+target: *["']?)(?=/[^/])({_PATH})"""
)
_OUTPUT = re.compile(rf"""(?:[ \t]>|[ \t]-[oO]|--output|\btee)[ \t=]*["']?({_PATH})""")


class Copy(NamedTuple):
    span: Span  # of the source
    source: str  # empty for an output
    target: str
    kind: Literal["copy", "mount", "output"]


def copies_in(code: str) -> list[Copy]:
    """In the order of the text."""
    mounts = (
        Copy(found.span(1), found[1], found[2].rstrip("}"), "mount")
        for found in _MOUNT.finditer(code)
    )
    outputs = (Copy(found.span(1), "", found[1], "output") for found in _OUTPUT.finditer(code))
    return sorted([*_copy_commands(code), *mounts, *outputs])


def _copy_commands(code: str) -> Iterator[Copy]:
    for command in _COPY.finditer(code):
        operands = list(_OPERAND.finditer(code, *command.span(1)))
        for source in operands[:-1]:
            yield Copy(source.span(), source[0], operands[-1][0], "copy")
