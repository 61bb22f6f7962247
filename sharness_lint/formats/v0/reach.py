"""Which entries of a policy reach a path or a port."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sharness_lint.core.entry import Table
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import word
from sharness_lint.formats.v0.compare import CAP_NAMES, GRANTED_BY, spell_cap
from sharness_lint.formats.v0.coverage import covers, known_link, seen_from_root
from sharness_lint.formats.v0.values import PATH_LISTS, PORTS

UDP = "UDP and DNS"


class Grant(NamedTuple):
    """One thing that a policy allows."""

    field: str  # read, write, exec, port, udp, or the key of a cap
    value: Any  # a path, a port or a cap; None for UDP, and for no cap
    pointer: Pointer = ()

    @property
    def text(self) -> str:
        """As findings and exceptions spell it."""
        if self.field in CAP_NAMES:
            cap = {} if self.value is None else {self.field: self.value}
            return f"{CAP_NAMES[self.field]}: {spell_cap(cap, self.field)}"
        return UDP if self.field == "udp" else f"{self.field} {word(str(self.value))}"


def reaching(grants: Table, access: str, place: str | int) -> Iterator[Grant]:
    """The entries that give an access to a path, or to anything below it, or that open a port."""
    if isinstance(place, int):
        ports = () if grants["network"] == "none" else grants["network"]
        yield from (Grant("port", p, (*PORTS, i)) for i, p in enumerate(ports) if p == place)
        return
    for source in GRANTED_BY[access]:
        for index, entry in enumerate(grants[source]):
            if _overlaps(entry, place):
                yield Grant(source, entry, ("files", source, index))


@lru_cache(maxsize=256)  # most policies list the same few system folders
def _overlaps(entry: str, place: str) -> bool:
    return any(covers(p, place) or covers(place, p) for p in {entry, seen_from_root(entry)})


def has_blind_link(grants: Table) -> bool:
    """Whether an entry leads through a link that may end anywhere, such as /proc/self/cwd."""
    return any(known_link(seen_from_root(path)) for access in PATH_LISTS for path in grants[access])


def grant_at(grants: Table, pointer: Pointer) -> Grant | None:
    """The grant that a fault or a change points at."""
    match pointer:
        case ("files", str(access), int(index)):
            return Grant(access, grants[access][index], pointer)
        case ("network", _, int(index)):
            return Grant("port", grants["network"][index], pointer)
        case ("network", _):
            return Grant("udp", None, pointer)
        case ("process", str(cap)):
            return Grant(cap, grants.get(cap), pointer)
    return None
