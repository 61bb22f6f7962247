"""Finding a value's position in well-formed JSON with the C decoder.

The scanner takes several times as long, which the benchmark rows "each refused" and "each changed"
cannot afford. A property test holds the two to the same spans.
"""

import json
import re
from collections.abc import Iterator
from typing import NoReturn

from sharness_lint.core.source import Pointer, Source, Span

_MOST_BRACKETS = 100  # so that the decoder is never near the limit of Python's stack
_SAFE_DIGITS = 15
_next_key = re.compile(r'[\s,]*("[^"\\]*(?:\\.[^"\\]*)*")[\s:]*').match
_next_item = re.compile(r"[^\s,]").search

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


def is_well_formed(text: str) -> bool:
    """Whether JSON that decodes with no repeated key is sure to give the scanner no fault."""
    if "\\ud" in text or "\\uD" in text or text.count("[") + text.count("{") > _MOST_BRACKETS:
        return False
    try:
        _check_numbers(text)
    except ValueError:
        return False
    return True


class WellFormedText(Source):
    def __init__(self, text: str) -> None:
        self._text = text
        self._whole = len(text) - len(text.lstrip()), len(text.rstrip())
        # By where a list or object starts: its members so far, and the rest of them.
        self._members: dict[int, tuple[dict[Step, Spans], Iterator[tuple[Step, Spans]]]] = {}

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        key_span, span = (0, 0), self._whole
        for step in pointer:
            try:
                member = self._member(span, step)
            except (ValueError, RecursionError):  # the file was edited since it was checked
                member = None
            if not member:
                return 0, 0
            key_span, span = member
        return key_span if at_key else span

    def _member(self, within: Span, step: Step) -> Spans | None:
        if within[0] not in self._members:
            self._members[within[0]] = {}, _members_of(self._text, *within)
        seen, rest = self._members[within[0]]
        if step not in seen:
            for key, spans in rest:
                seen[key] = spans
                if key == step:
                    break
        return seen.get(step)


def _members_of(text: str, start: int, end: int) -> Iterator[tuple[Step, Spans]]:
    opener, index, stop = text[start : start + 1], 0, start + 1
    while opener == "{" and (key := _next_key(text, stop, end)):
        name = _value_at(key[1])[0] if "\\" in key[1] else key[1][1:-1]
        stop = _value_at(text, key.end())[1]
        yield name, (key.span(1), (key.end(), stop))
    while opener == "[" and (item := _next_item(text, stop, end - 1)):
        stop = _value_at(text, item.start())[1]
        yield index, ((0, 0), (item.start(), stop))
        index += 1
