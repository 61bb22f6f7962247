"""Which entry of a list covers a path: by whole components, and with no look at the disk."""

import re
from bisect import bisect_right
from collections.abc import Iterable

_SHORT = 16
_KNOWN_LINK = r"/proc/[^/]+(?:/task/[^/]+)?/(root|cwd|fd|exe|map_files)(?=/|$)|/dev/(fd)(?=/|$)"


def known_link(path: str) -> re.Match[str] | None:
    """The start of a path that leads through one of the kernel's links, such as /proc/1/root."""
    return re.match(_KNOWN_LINK, path) if path.startswith(("/proc/", "/dev/fd")) else None


def seen_from_root(path: str) -> str:
    """The path without a /proc/*/root before it, which only leads back to the root."""
    while (link := known_link(path)) and link[1] == "root":
        path = path[link.end() :] or "/"
    return path


def covers(entry: str, path: str) -> bool:
    return entry in (path, "/") or path.startswith(entry + "/")


class Coverage:
    """One binary search for each question, however many entries there are and however deep."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = dict.fromkeys(entries)
        # With a final slash, all that an entry covers sorts directly after it.
        self._tops: list[str] = []
        for prefix in sorted([entry + "/" if entry != "/" else "/" for entry in self._entries]):
            if not (self._tops and prefix.startswith(self._tops[-1])):
                self._tops.append(prefix)

    def covering(self, path: str) -> str | None:
        """The widest entry that covers the path. Only / and itself cover a known link."""
        if known_link(path):
            return "/" if "/" in self._entries else path if path in self._entries else None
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
