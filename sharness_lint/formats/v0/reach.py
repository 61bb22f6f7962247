"""Which entries of a policy reach a path or a port."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.entry import Table
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import word
from sharness_lint.formats.v0.compare import CAP_NAMES, GRANTED_BY, spell_cap
from sharness_lint.formats.v0.coverage import covers, known_link, seen_from_root
from sharness_lint.formats.v0.values import PATH_LISTS, PORTS

UDP = "UDP and DNS"


class Grant(NamedTuple):
    text: str  # as review spells it
    pointer: Pointer

    @classmethod
    def at(cls, grants: Table, pointer: Pointer) -> "Grant":
        text = grant_at(grants, pointer)
        assert text
        return cls(text, pointer)


def reaching(grants: Table, access: str, place: str | int) -> Iterator[Grant]:
    """The entries that give an access to a path, or to anything below it, or that open a port."""
    if isinstance(place, int):
        ports = () if grants["network"] == "none" else grants["network"]
        yield from (Grant.at(grants, (*PORTS, i)) for i, p in enumerate(ports) if p == place)
        return
    for source in GRANTED_BY[access]:
        for index, entry in enumerate(grants[source]):
            if _overlaps(entry, place):
                yield Grant.at(grants, ("files", source, index))


@lru_cache(maxsize=256)  # most policies list the same few system folders
def _overlaps(entry: str, place: str) -> bool:
    return any(covers(p, place) or covers(place, p) for p in {entry, seen_from_root(entry)})


def has_blind_link(grants: Table) -> bool:
    """Whether an entry leads through a link that may end anywhere, such as /proc/self/cwd."""
    return any(known_link(seen_from_root(path)) for access in PATH_LISTS for path in grants[access])


def grant_at(grants: Table, pointer: Pointer) -> str | None:
    """The grant that a fault points at, as review spells it."""
    match pointer:
        case ("files", str(access), int(index)):
            return f"{access} {word(grants[access][index])}"
        case ("network", _, int(index)):
            return f"port {grants['network'][index]}"
        case ("network", _):
            return UDP
        case ("process", str(cap)):
            return f"{CAP_NAMES[cap]}: {spell_cap(grants, cap)}"
    return None
