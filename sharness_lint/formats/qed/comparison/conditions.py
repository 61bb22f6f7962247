"""Whether one condition matches all that another does. Where that cannot be shown, it is "no"."""

import json
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from sharness_lint.formats.qed.condition import Condition
from sharness_lint.formats.qed.vocabulary import ORDERINGS

_AS_LIST = {"equals": "in", "not_equals": "not_in"}
_OPPOSITE = {"any": "all", "all": "any"}
_STEPS_PER_NODE = 10
_SPARE_STEPS = 5000  # so that a small condition can be searched through
_CAN_BACKTRACK = r"[*+{|]|(?<!\()\?"


class _Test(NamedTuple):
    """A test, with the operators that differ only in spelling made one."""

    holds: bool  # False under an odd number of `not`
    field: str
    operator: str
    operand: frozenset[str] | tuple[float, bool] | str


class _Join:
    """An `any` or an `all` with no `not` above it. It is hashed by identity, in constant time."""

    def __init__(self, joiner: str, branches: "list[_Node]") -> None:
        self.joiner = joiner
        self.branches = branches
        self.positions = {branch: index for index, branch in enumerate(branches)}
        self.cursor = 0

    def likeliest_first(self) -> "Iterator[_Node]":
        """The branches, from the last one that was tried: an edit seldom reorders them."""
        start, count = self.cursor, len(self.branches)
        for offset in range(count):
            self.cursor = (start + offset) % count
            yield self.branches[self.cursor]


_Node = _Test | _Join


class Edit:
    """An old and a new condition. The work is linear in their size, and stops at a bound."""

    def __init__(self, old: Condition, new: Condition) -> None:
        self._joins: dict[tuple[str, tuple[_Node, ...]], _Join] = {}
        self._size = self._steps = 0
        self._old, self._new = self._normal(old, holds=True), self._normal(new, holds=True)

    def keeps_every_match(self) -> bool:
        return self._prove(self._old, self._new)

    def adds_no_match(self) -> bool:
        return self._prove(self._new, self._old)

    def moves_a_regex_ahead(self) -> bool:
        """Whether a regex that could time out now runs before a branch that used to be reached.

        qed skips the whole rule when one does.
        """
        ranks = {_identity(test): rank for rank, test in enumerate(_tests(self._old))}
        routes: dict[tuple[int, str, _Node], int] = {}
        before = set(_routed(self._old, 0, routes))
        # With other tests ahead of it, a regex may run where it used to be passed over.
        exposed = {test for test, _ in set(_routed(self._new, 0, routes)) - before}

        def hides(node: _Node, earliest_behind: float) -> bool:
            if isinstance(node, _Test):
                is_slow = node.operator == "regex" and re.search(_CAN_BACKTRACK, str(node.operand))
                rank = math.inf if node in exposed else ranks.get(node, math.inf)
                return bool(is_slow) and earliest_behind < rank
            for branch in reversed(node.branches):
                if hides(branch, earliest_behind):
                    return True
                if node.joiner == "any":
                    known = (ranks.get(_identity(test), math.inf) for test in _tests(branch))
                    earliest_behind = min(earliest_behind, *known)
            return False

        return hides(self._new, math.inf)

    def _normal(self, condition: Condition, holds: bool) -> _Node:
        """With `not` pushed down to the tests, nested joiners merged, and equal parts shared."""
        self._size += 1
        if not condition.branches:
            return _test(condition, holds)
        if condition.operator == "not":
            return self._normal(condition.branches[0], not holds)
        joiner = condition.operator if holds else _OPPOSITE[condition.operator]
        branches: list[_Node] = []
        for node in (self._normal(branch, holds) for branch in condition.branches):
            if isinstance(node, _Join) and node.joiner == joiner:
                branches += node.branches
            else:
                branches.append(node)
        if len(branches) == 1:
            return branches[0]
        return self._joins.setdefault((joiner, tuple(branches)), _Join(joiner, branches))

    def _prove(self, narrow: _Node, broad: _Node) -> bool:
        self._steps = _STEPS_PER_NODE * self._size + min(self._size**3, _SPARE_STEPS)
        return self._implies(narrow, broad)

    def _implies(self, narrow: _Node, broad: _Node) -> bool:
        self._steps -= 1
        if narrow is broad:
            return True
        if self._steps < 0:
            return False
        if isinstance(narrow, _Join) and narrow.joiner == "any":
            return all(self._implies(branch, broad) for branch in narrow.branches)
        if isinstance(broad, _Join) and broad.joiner == "all":
            return all(self._implies(narrow, branch) for branch in broad.branches)
        if isinstance(narrow, _Test) and isinstance(broad, _Test):
            return _test_implies(narrow, broad)
        if _has(broad, narrow) or _has(narrow, broad):
            return True
        return any(self._implies(narrow, branch) for branch in self._choices(broad)) or any(
            self._implies(branch, broad) for branch in self._choices(narrow)
        )

    def _choices(self, node: _Node) -> Iterator[_Node]:
        for branch in node.likeliest_first() if isinstance(node, _Join) else ():
            if self._steps < 0:
                return
            yield branch


def _has(node: _Node, branch: _Node) -> bool:
    """Whether this is one of the node's branches. The next search then starts there."""
    if not isinstance(node, _Join) or branch not in node.positions:
        return False
    node.cursor = node.positions[branch]
    return True


def _tests(node: _Node) -> Iterator[_Test]:
    if isinstance(node, _Test):
        yield node
    else:
        for branch in node.branches:
            yield from _tests(branch)


def _routed(
    node: _Node, route: int, routes: dict[tuple[int, str, _Node], int]
) -> Iterator[tuple[_Test, int]]:
    """Each test, with a number that stands for all that is tried before it."""
    if isinstance(node, _Test):
        yield node, route
        return
    for branch in node.branches:
        yield from _routed(branch, route, routes)
        route = routes.setdefault((route, node.joiner, branch), len(routes) + 1)


def _identity(test: _Test) -> _Test | str:
    """What stays the same through the edits that have an order."""
    return test if test.operator == "regex" else test.field


def _test(condition: Condition, holds: bool) -> _Test:
    operator, field, operand, _ = condition
    if operator in _AS_LIST:
        return _Test(holds, field, _AS_LIST[operator], frozenset([operand]))
    if operator in ("in", "not_in", "glob"):
        return _Test(holds, field, operator, frozenset(condition.items()))
    if operator not in ORDERINGS:
        return _Test(holds, field, operator, operand)
    limit = json.loads(operand, parse_int=float)
    if not isinstance(limit, float):  # qed finds nothing above or below it
        return _Test(holds, field, "in", frozenset())
    # A bound that sorts later lets less through.
    bound = (limit if operator.startswith("gt") else -limit), not operator.endswith("e")
    return _Test(holds, field, operator.removesuffix("e"), bound)


def _test_implies(narrow: _Test, broad: _Test) -> bool:
    if narrow.holds != broad.holds:
        return False
    if not narrow.holds:
        narrow, broad = broad, narrow
    if narrow.operator in ("in", "glob") and not narrow.operand:
        return True
    if (narrow.field, narrow.operator) != (broad.field, broad.operator):
        return False
    match narrow.operand, broad.operand:
        case frozenset(fewer), frozenset(more):
            return more <= fewer if narrow.operator == "not_in" else fewer <= more
        case tuple(tighter), tuple(looser):
            return tighter >= looser
    return narrow.operand == broad.operand
