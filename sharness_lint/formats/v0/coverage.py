"""Which entry of a list covers a path: by whole components, and with no look at the disk."""

from bisect import bisect_right
from collections.abc import Iterable

_SHORT = 16


def covers(entry: str, path: str) -> bool:
    return entry in (path, "/") or path.startswith(entry + "/")


class Coverage:
    """One binary search for each question, however many entries there are and however deep."""

    def __init__(self, entries: Iterable[str]) -> None:
        # With a final slash, all that an entry covers sorts directly after it.
        self._tops: list[str] = []
        for prefix in sorted([entry + "/" if entry != "/" else "/" for entry in entries]):
            if not (self._tops and prefix.startswith(self._tops[-1])):
                self._tops.append(prefix)

    def covering(self, path: str) -> str | None:
        """The widest entry that covers the path."""
        prefix = path + "/"
        before = bisect_right(self._tops, prefix)
        if before and prefix.startswith(top := self._tops[before - 1]):
            return top[:-1] or "/"
        return None

    def covered(self, paths: Iterable[str]) -> list[tuple[int, str, str]]:
        """The index of each covered path, the path, and the widest entry that covers it."""
        # For a short list, one call in C rules out most paths before any search.
        starts = tuple([top[:-1] for top in self._tops]) if len(self._tops) <= _SHORT else ""
        return [
            (index, path, entry)
            for index, path in enumerate(paths)
            if path.startswith(starts) and (entry := self.covering(path))
        ]
