"""The pins in one file."""

import re
from collections.abc import Container
from typing import NamedTuple

from sharness_lint.core.finding import Fault
from sharness_lint.core.text import is_python
from sharness_lint.lock import rules
from sharness_lint.pins.command import is_another_program
from sharness_lint.pins.keywords import MARKS, VARIABLE_PREFIX
from sharness_lint.pins.records import genre_of
from sharness_lint.pins.text import DIGITS, HASH, Pin, text_pins, value_pins

MAX_TEXT_BYTES = 16 << 20
TOO_LARGE = Fault(
    rules.STALE_PIN,
    "the file may hold a pin, but is too large to search (over 16 MiB)",
    "split it, or excuse it in `per-file-ignores`",
)
_NEAR_VARIABLE = rf"{VARIABLE_PREFIX}HASH[^\n]{{0,200}}?({HASH})"


class Search(NamedTuple):
    pins: list[Pin]
    is_partial: bool  # Python that could not be parsed, and was searched as text
    records: int  # the retired hashes that only tell of the past


def find_pins(path: str, root: str, text: str, retired: Container[str]) -> Search:
    """All the pins of a file. `retired` has the digits of the hashes to know by their value."""
    genre, values = genre_of(path, root, text), value_pins(text, retired)
    flagged = [] if genre == "record" else text_pins(text)
    pins = [pin for pin in flagged if not is_another_program(text, pin.span[0])]
    if genre != "code":
        pins = [pin for pin in pins if len(pin.digits) > DIGITS - 4]  # prose shortens hashes
        ends = {pin.span[1] for pin in pins}
        return Search(pins, False, sum(value.span[1] not in ends for value in values))
    is_partial = False
    if is_python(path, text) and any(mark in text for mark in MARKS):
        parsed = _python_pins(text)
        if is_partial := parsed is None:
            parsed = [Pin(found.span(1), found[1]) for found in re.finditer(_NEAR_VARIABLE, text)]
        else:  # what looks damaged as text may go on in the next literal
            pins = [pin for pin in pins if len(pin.digits) == DIGITS]
        pins += parsed or ()
    by_end: dict[int, Pin] = {}
    for pin in (*pins, *values):
        by_end.setdefault(pin.span[1], pin)
    return Search([by_end[end] for end in sorted(by_end)], is_partial, 0)


def _python_pins(text: str) -> list[Pin] | None:
    from sharness_lint.core.python_source import parse_python
    from sharness_lint.pins.python import python_pins

    parsed = parse_python(text)
    return python_pins(*parsed) if parsed else None
