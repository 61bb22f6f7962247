"""Cutting a list to a size, so that one long item does not crowd the others out."""

from collections.abc import Sequence
from typing import NamedTuple

_MORE = "  - and {:,} more\n"
_MORE_BYTES = len(_MORE.format(10**9))


class Item(NamedTuple):
    heading: str
    details: list[str]  # the most important first
    things: int  # how many it tells of


class Fitted(NamedTuple):
    texts: list[str]  # of the items that there was room for
    left_out: int  # what the others would have told of


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="backslashreplace"))


def fit(items: Sequence[Item], room: int) -> Fitted:
    """Each item gets its first detail while there is room, then each its second, and so on."""
    whole = [item.heading + "".join(item.details) for item in items]
    if sum(map(size, whole)) <= room:
        return Fitted(whole, 0)
    kept = []
    for item in items:
        needed = size(item.heading + "".join(item.details[:1])) + _MORE_BYTES * (
            len(item.details) > 1
        )
        if needed > room:
            break
        kept.append(item)
        room -= needed
    shown, longer = 1, kept
    while longer := [item for item in longer if len(item.details) > shown]:
        if (room := room - sum(size(item.details[shown]) for item in longer)) < 0:
            break
        shown += 1
    texts = [
        heading
        + "".join(details[:shown])
        + _MORE.format(len(details) - shown) * (len(details) > shown)
        for heading, details, _ in kept
    ]
    return Fitted(texts, sum(item.things for item in items[len(kept) :]))
