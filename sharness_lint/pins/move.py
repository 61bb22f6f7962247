"""Giving pins their new hashes."""

import re
from collections.abc import Mapping

from sharness_lint.pins.text import DIGITS, Pin, digits_of


def moved(text: str, moves: Mapping[Pin, str]) -> str:
    """The text with new hashes. Only hex digits change, so a pin may span several literals."""
    pieces: list[str] = []
    done = 0
    for pin, new in sorted(moves.items(), key=lambda move: move[0].span):
        start, end = pin.span
        if start < done:  # in a long run of digits, two readings can overlap
            continue
        characters = list(text[start:end])
        places = [found.start() for found in re.finditer("[0-9a-fA-F]", text[start:end])][-DIGITS:]
        digits = digits_of(new).upper() if pin.value[-DIGITS:].isupper() else digits_of(new)
        for place, digit in zip(places, digits, strict=True):
            characters[place] = digit
        pieces += text[done:start], *characters
        done = end
    return "".join(pieces) + text[done:]


def is_movable(text: str, pin: Pin) -> bool:
    """Whether the source spells the hash in plain digits, and not with escapes, say."""
    return re.sub(r"""["'\s\\]""", "", text[slice(*pin.span)]) == pin.value
