"""Finding a value's position in well-formed JSON with the C decoder.

The scanner takes several times as long, which the benchmark rows "each refused" and "each changed"
cannot afford. A property test holds the two to the same spans.
"""

import json
import re
from collections.abc import Iterator
from typing import NoReturn

from sharness_lint.core.source import Pointer, Span

_MOST_BRACKETS = 100  # so that the decoder is never near the limit of Python's stack
_SAFE_DIGITS = 15
_next_token = re.compile(r"[^ \t\n\r,:]").search

Step = str | int
Spans = tuple[Span, Span]  # of a member's key, and of its value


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
        # By where a list or object starts: its members so far, and the rest of them.
        self._members: dict[int, tuple[dict[Step, Spans], Iterator[tuple[Step, Spans]]]] = {}

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        key_span, span = (0, 0), self._whole
        for step in pointer:
            if not (member := self._member(span, step)):
                return 0, 0
            key_span, span = member
        return key_span if at_key else span

    def _member(self, within: Span, step: Step) -> Spans | None:
        if within[0] not in self._members:
            self._members[within[0]] = {}, _members_of(self.text, *within)
        seen, rest = self._members[within[0]]
        if step not in seen:
            for key, spans in rest:
                seen[key] = spans
                if key == step:
                    break
        return seen.get(step)


def _members_of(text: str, start: int, end: int) -> Iterator[tuple[Step, Spans]]:
    opener, index, stop = text[start], 0, start + 1
    while opener in "{[" and (ahead := _next_token(text, stop, end - 1)):
        key: Step = index
        key_span, at = (0, 0), ahead.start()
        if opener == "{":
            key, stop = _value_at(text, at)
            key_span, ahead = (at, stop), _next_token(text, stop)
            assert ahead
            at = ahead.start()
        stop = _value_at(text, at)[1]
        yield key, (key_span, (at, stop))
        index += 1
