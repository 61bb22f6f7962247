"""A file's text, the ways of naming a place in it, and edits to it."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

from sharness_lint.core.rule import Safety

Pointer = tuple[str | int, ...]  # the keys and indexes that lead to a value
Span = tuple[int, int]  # offsets into the text; the end is exclusive

BOM = "\ufeff"
ANY_LINE_END = r"\r\n?|\n"
Style = Literal["canonical", "pretty", "keep"]  # the layout that `--fix` writes

STYLES: tuple[Style, ...] = get_args(Style)


def first_offset(text: str) -> int:
    """Where the content starts: after the byte order mark, if there is one."""
    return len(BOM) if text.startswith(BOM) else 0


def spell_pointer(pointer: Pointer) -> str:
    """The pointer as RFC 6901 writes it."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in pointer)


class Lines:
    """Turns offsets into lines and columns. `str.splitlines` would also break at U+2028."""

    def __init__(self, text: str, line_end: str = "\n") -> None:
        self._text = text
        self._line_end = line_end
        self._offset = self._breaks = 0  # the last place asked for, and the LFs before it

    @cached_property
    def starts(self) -> list[int]:
        ends = re.finditer(self._line_end, self._text)
        return [first_offset(self._text), *(end.end() for end in ends)]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column, both from 1. A byte order mark takes no column."""
        line, start = self.line_at(offset)
        return line, max(offset - start, 0) + 1

    def line_at(self, offset: int) -> tuple[int, int]:
        """The number of the line that an offset lies in, and where that line starts."""
        if self._line_end != "\n":
            line = max(bisect_right(self.starts, offset), 1)
            return line, self.starts[line - 1]
        # Counting from the last place needs no table, which for a large lock would be huge.
        count = self._text.count
        self._breaks += count("\n", self._offset, offset) - count("\n", offset, self._offset)
        self._offset = offset
        return self._breaks + 1, self._text.rfind("\n", 0, offset) + 1 or first_offset(self._text)


class Source:
    """The text that faults point into. Each syntax extends it to find a pointer's span."""

    line_end = "\n"  # a regular expression
    quotable = True  # whether a report may show the text

    def __init__(self, text: str = "") -> None:
        self._text = text

    def text(self) -> str:
        return self._text

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        return 0, 0

    def fixable(self) -> Safety | None:
        """The kind of `--fix` that would make this whole file valid, if any would."""
        return None


class Edit(NamedTuple):
    """A replacement, by offsets into the decoded file with its BOM and line endings intact."""

    start: int
    end: int
    text: str


class Fix(NamedTuple):
    title: str
    safety: Safety
    edits: tuple[Edit, ...]


def removal(title: str, span: Span, safety: Safety = "safe") -> Fix:
    return Fix(title, safety, (Edit(*span, ""),))


def blanked(text: str, spans: Iterable[Span]) -> str:
    """The text with the spans blanked out, keeping every offset and line."""
    edits = (Edit(a, b, "\n".join(" " * len(n) for n in text[a:b].split("\n"))) for a, b in spans)
    return apply_edits(text, edits)


def first_places(items: Iterable[Any], at: Pointer) -> dict[Any, Pointer]:
    """Each distinct item of the list at `at`, with the place where the item first stands."""
    places: dict[Any, Pointer] = {}
    for index, item in enumerate(items):
        places.setdefault(item, (*at, index))
    return places


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, replacement in sorted(edits):
        if start >= done:  # otherwise the edit overlaps an earlier edit
            pieces += text[done:start], replacement
            done = end
    return "".join(pieces) + text[done:]
