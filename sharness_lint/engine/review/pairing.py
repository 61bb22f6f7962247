"""Which policy of the base each policy of the head descends from, going by its id."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from sharness_lint.core.entry import Entry


class Placed(NamedTuple):
    root: str  # of its project
    entry: Entry


class Pairing:
    """Pairs equal ids: at the same path, then in the same project, then by their paths' endings."""

    def __init__(self, olds: Sequence[Placed], news: Sequence[Placed]) -> None:
        self.pairs: list[tuple[list[Placed], Placed]] = []  # on a tie, there are several olds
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
