"""Which entries of a policy reach a path or a port."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from sharness_lint.core.change import Grant
from sharness_lint.core.entry import Table
from sharness_lint.formats.v0.compare import GRANTED_BY
from sharness_lint.formats.v0.coverage import known_link, seen_from_root
from sharness_lint.formats.v0.hazards import all_spellings, usual_spelling
from sharness_lint.formats.v0.values import PATH_LISTS, PORTS


class _Node:
    """One name of some paths, which are kept as a tree."""

    __slots__ = ("below", "here", "is_any_depth", "named", "wild")

    def __init__(self, *, is_any_depth: bool = False) -> None:
        self.is_any_depth = is_any_depth  # the name is **
        self.named: dict[str, _Node] = {}
        self.wild: dict[str, _Node] = {}  # by names with a *
        self.here: dict[str, str] = {}  # by access, a path that ends here
        self.below: dict[str, str] = {}  # by access, a path that ends here or further down


class Reach:
    """Some paths and ports, and which grants reach one. A path may have * and **.

    An entry is followed name by name, so many paths cost no more than one.
    """

    def __init__(self, wanted: Iterable[tuple[str, str | int]]) -> None:
        self._root = _Node()
        self._ports: set[int] = set()
        for access, place in wanted:
            if isinstance(place, int):
                self._ports.add(place)
            elif access in GRANTED_BY:
                for spelling in all_spellings(place):
                    self._add(access, place, spelling)
        self._reached = lru_cache(maxsize=256)(self._follow)  # most policies list the same folders

    def by(self, grants: Table) -> Iterator[tuple[Grant, Grant]]:
        """Each entry that reaches one, from above or from below, with the one that it reaches."""
        for source in PATH_LISTS:
            for index, entry in enumerate(grants[source]):
                if found := self._reached(entry):
                    pointer = "files", source, index
                    if access := next((a for a in found if source in GRANTED_BY[a]), None):
                        yield Grant(source, entry, pointer), Grant(access, found[access], pointer)
        for index, port in enumerate(() if grants["network"] == "none" else grants["network"]):
            if port in self._ports:
                yield (grant := Grant("port", port, (*PORTS, index))), grant

    def _add(self, access: str, place: str, spelling: str) -> None:
        node = self._root
        for name in _names(spelling):
            node.below.setdefault(access, place)
            branches = node.wild if "*" in name else node.named
            node = branches.setdefault(name, _Node(is_any_depth=name == "**"))
        node.below.setdefault(access, place)
        node.here.setdefault(access, place)

    def _follow(self, entry: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for spelling in dict.fromkeys((entry, usual_spelling(entry))):
            nodes = _with_any_depth([self._root])
            for name in _names(spelling):
                for node in nodes:
                    found = node.here | found
                if not (nodes := _with_any_depth(_next(nodes, name))):
                    break
            for node in nodes:
                found = node.below | found
        return found


def _names(path: str) -> list[str]:
    return path.split("/")[1:] if path != "/" else []


def _next(nodes: list[_Node], name: str) -> list[_Node]:
    found = [node for node in nodes if node.is_any_depth]
    for node in nodes:
        found += [node.named[name]] if name in node.named else []
        found += [inner for pattern, inner in node.wild.items() if _matches(pattern, name)]
    return found


def _with_any_depth(nodes: list[_Node]) -> list[_Node]:
    """The nodes, and each ** after one, which may stand for no name at all."""
    for node in nodes:  # it grows
        nodes += [node.wild["**"]] if "**" in node.wild else []
    return list(dict.fromkeys(nodes)) if len(nodes) > 1 else nodes


def _matches(pattern: str, name: str) -> bool:
    """Only * is special."""
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))


def bans_all_of(ban: str, other: str) -> bool:
    """Whether every entry that reaches `other` is sure to reach `ban`."""
    paths = (re.sub(r"(?:/\*\*)+$", "", path) or "/" for path in (ban, other))
    own, others = (_names(usual_spelling(path)) for path in paths)
    return len(own) <= len(others) and all(
        name == theirs or (theirs != "**" and _matches(name, theirs))
        for name, theirs in zip(own, others, strict=False)
    )


def has_blind_link(grants: Table) -> bool:
    """Whether an entry leads through a link that may end anywhere, such as /proc/self/cwd."""
    return any(known_link(seen_from_root(path)) for access in PATH_LISTS for path in grants[access])
