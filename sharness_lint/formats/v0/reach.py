"""Which entries of a policy reach a path or a port."""

from collections.abc import Iterator
from functools import lru_cache

from sharness_lint.core.entry import Table
from sharness_lint.core.grant import Grant
from sharness_lint.core.source import Pointer
from sharness_lint.formats.v0.compare import GRANTED_BY
from sharness_lint.formats.v0.coverage import covers, known_link, seen_from_root
from sharness_lint.formats.v0.spellings import all_spellings, usual_spelling
from sharness_lint.formats.v0.values import PATH_LISTS, PORTS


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
    spellings = {entry, usual_spelling(entry)}
    is_below = covers(place, entry) or covers(usual_spelling(place), usual_spelling(entry))
    return is_below or any(covers(own, p) for own in spellings for p in all_spellings(place))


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
