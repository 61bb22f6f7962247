"""Pairing what a change took away with what it brought, by ever looser likeness."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from sharness_lint.core.entry import Entry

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


class Placed(NamedTuple):
    root: str  # of its project
    entry: Entry


class Pairing:
    """Pairs equal ids: at the same path, then in the same project, then by their paths' endings."""

    def __init__(self, olds: Sequence[Placed], news: Sequence[Placed]) -> None:
        self.pairs: list[tuple[list[Placed], Placed]] = []  # a tie gives several olds
        self.gone, self.added = list(olds), list(news)
        self._match(lambda placed: placed.entry.path)
        self._match(lambda placed: placed.root)
        deepest = max((placed.entry.path.count(os.sep) for placed in self.added), default=0)
        for length in range(deepest, 0, -1):
            self._match(_ending(length))
        self._match(lambda _: None)

    def _match(self, trait: Callable[[Placed], Hashable]) -> None:
        """Pair the policies that share an id and a trait."""
        groups: dict[Hashable, list[Placed]] = defaultdict(list)
        for old in self.gone:
            groups[old.entry.key, trait(old)].append(old)
        candidates = {name: tuple(olds) for name, olds in groups.items()}
        unmatched = []
        for new in self.added:
            name = new.entry.key, trait(new)
            if left := groups.get(name):
                # One old policy accounts for one new one: a copy is new.
                left.remove(next((o for o in left if o.entry.hash == new.entry.hash), left[0]))
                self.pairs.append((list(candidates[name]), new))
            else:
                unmatched.append(new)
        self.gone, self.added = [old for olds in groups.values() for old in olds], unmatched


def _ending(length: int) -> Callable[[Placed], Hashable]:
    return lambda placed: tuple(placed.entry.path.split(os.sep)[-length:])
