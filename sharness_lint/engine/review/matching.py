"""Pairing what a change took away with what it brought, by ever looser likeness."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def matched(
    olds: Sequence[Item], news: Sequence[Item], traits: Iterable[Callable[[Item], Hashable]]
) -> Iterator[tuple[Item | None, Item | None]]:
    """Each pair, and then what is left on either side. A trait of None matches nothing."""
    gone, come = dict(enumerate(olds)), dict(enumerate(news))
    for trait in traits:
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for number, old in reversed(gone.items()):
            waiting[trait(old)].append(number)
        waiting.pop(None, None)
        for number, new in list(come.items()):
            if partners := waiting.get(trait(new)):
                yield gone.pop(partners.pop()), come.pop(number)
    yield from ((old, None) for old in gone.values())
    yield from ((None, new) for new in come.values())
