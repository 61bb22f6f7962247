"""Positions in a text that has no fault as text, found with the C decoder.

Most findings are about a value, and the scanner takes several times as long to reach it. A property
test holds the two to the same spans.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from sharness_lint.core.source import Pointer, Span

_MOST_BRACKETS = 100  # so that the decoder is never near the limit of Python's stack
_SAFE_DIGITS = 15
_GAP = re.compile(r"[ \t\n\r,:]*")

Members = dict[str | int, tuple[Span, Span]]  # the span of each key, and of its value


def _refuse(spelling: str) -> NoReturn:
    raise ValueError(spelling)


def _small_integer(spelling: str) -> int:
    return int(spelling) if len(spelling) <= _SAFE_DIGITS else _refuse(spelling)


_check_numbers = json.JSONDecoder(
    parse_float=_refuse, parse_constant=_refuse, parse_int=_small_integer
).decode
_value_at = json.JSONDecoder().raw_decode


def is_plain(text: str) -> bool:
    """Whether JSON that decodes with no repeated key is sure to give the scanner no fault."""
    if "\\ud" in text or "\\uD" in text or text.count("[") + text.count("{") > _MOST_BRACKETS:
        return False
    try:
        _check_numbers(text)
    except ValueError:
        return False
    return True


class PlainText:
    def __init__(self, text: str) -> None:
        self.text = text
        self._whole = len(text) - len(text.lstrip()), len(text.rstrip())
        self._members: dict[int, Members] = {}  # by where the list or object starts

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        key_span, span = (0, 0), self._whole
        for step in pointer:
            if span[0] not in self._members:
                self._members[span[0]] = dict(self._read_members(*span))
            if step not in self._members[span[0]]:
                return 0, 0
            key_span, span = self._members[span[0]][step]
        return key_span if at_key else span

    def _read_members(self, start: int, end: int) -> Iterator[tuple[str | int, tuple[Span, Span]]]:
        opener, index = self.text[start], 0
        if opener not in "{[":
            return
        at = self._after_gap(start + 1)
        while at < end - 1:
            key: Any = index
            key_span = 0, 0
            if opener == "{":
                key, stop = _value_at(self.text, at)
                key_span, at = (at, stop), self._after_gap(stop)
            stop = _value_at(self.text, at)[1]
            yield key, (key_span, (at, stop))
            at, index = self._after_gap(stop), index + 1

    def _after_gap(self, at: int) -> int:
        gap = _GAP.match(self.text, at)
        return gap.end() if gap else at
