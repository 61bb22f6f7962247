"""Grouping items by a key, and pairing what a change took away with what it brought."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Label = TypeVar("Label")


def grouped(labelled: Iterable[tuple[Label, Item]]) -> defaultdict[Label, list[Item]]:
    """The items of each label, in their order."""
    groups = defaultdict(list)
    for label, item in labelled:
        groups[label].append(item)
    return groups


def matched(
    olds: Sequence[Item], news: Sequence[Item], traits: Iterable[Callable[[Item], Hashable]]
) -> Iterator[tuple[Item | None, Item | None]]:
    """Each pair by ever looser likeness, and then the rest. A trait of None matches nothing."""
    gone, come = dict(enumerate(olds)), dict(enumerate(news))
    for trait in traits:
        waiting = grouped((trait(old), number) for number, old in reversed(gone.items()))
        waiting.pop(None, None)
        for number, new in list(come.items()):
            if partners := waiting.get(trait(new)):
                yield gone.pop(partners.pop()), come.pop(number)
    yield from ((old, None) for old in gone.values())
    yield from ((None, new) for new in come.values())
