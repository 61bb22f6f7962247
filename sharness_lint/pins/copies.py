"""The lines that put a file or a folder at a path: a copy, a mount, or a command's output."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from sharness_lint.core.source import Span

_LONGEST = 1000  # characters of such a line, on each side of its target
# Up to the end of the command, a redirection, or the next key of a line of JSON.
_COPY = re.compile(
    r"""\b(?:COPY|ADD|cp|mv|ln|install)[ \t"',]"""
    r"""((?:\$\([^)\n]{0,99}\)|(?!"[\w:]+":)[^\n;|&)>]){1,1000})"""
)
# A word that is no option and no mode.
_OPERAND = re.compile(r"""(?<![^\s"'\[,])(?!-|\d+\b(?![./])|\}+(?!\S))[^\s"',\[\]]+""")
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
    return sorted(_copies_within(code, 0, len(code)))


def copies_near(code: str, offsets: Iterable[int]) -> list[Copy]:
    """Those on the lines of some offsets. This spares a large file the search."""
    found: set[Copy] = set()
    for at in offsets:
        earliest = max(at - _LONGEST, 0)
        own_line = max(code.rfind("\n", earliest, at), earliest)
        start = max(code.rfind("\n", earliest, own_line), earliest)  # a mount may have two lines
        end = code.find("\n", at, at + _LONGEST)
        found.update(_copies_within(code, start, end if end >= 0 else at + _LONGEST))
    return sorted(found)


def _copies_within(code: str, start: int, end: int) -> Iterator[Copy]:
    for command in _COPY.finditer(code, start, end):
        operands = list(_OPERAND.finditer(code, *command.span(1)))
        for source in operands[:-1]:
            yield Copy(source.span(), source[0], operands[-1][0], "copy")
    for mount in _MOUNT.finditer(code, start, end):
        yield Copy(mount.span(1), mount[1], mount[2].rstrip("}"), "mount")
    for output in _OUTPUT.finditer(code, start, end):
        yield Copy(output.span(1), "", output[1], "output")
