"""Paths that are one place on most hosts, such as /var/run and /run."""

from functools import lru_cache

from sharness_lint.formats.v0.coverage import covers, seen_from_root
from sharness_lint.formats.v0.places import SPELLINGS

_OTHER_STARTS = tuple(SPELLINGS)


@lru_cache(maxsize=1024)  # most policies list the same few system folders
def usual_spelling(path: str) -> str:
    path = seen_from_root(path)
    if path.startswith(_OTHER_STARTS):
        for other, usual in SPELLINGS.items():
            if covers(other, path):
                path = usual + path[len(other) :]
    return path


@lru_cache(maxsize=1024)
def all_spellings(path: str) -> tuple[str, ...]:
    found = [usual_spelling(path)]
    for other, usual in reversed(SPELLINGS.items()):
        found += [other + known[len(usual) :] for known in found if covers(usual, known)]
    return tuple(dict.fromkeys([path, *found]))
