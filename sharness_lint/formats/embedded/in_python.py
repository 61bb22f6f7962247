"""Policies written as dict literals in Python. Nothing is evaluated."""

import ast
from collections.abc import Iterator
from typing import Any

from sharness_lint.core.finding import Fault
from sharness_lint.core.python_source import PythonSource
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import quoted
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.formats.detect import kind_of_value
from sharness_lint.formats.levels.compiled import Compiled
from sharness_lint.formats.levels.entry import has_errors, name_of
from sharness_lint.formats.levels.shape import check_level
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.advice import Limits, advise, advise_in_part
from sharness_lint.formats.v0.scanner import read_number
from sharness_lint.formats.v0.shape import TOP_KEYS, check_shape
from sharness_lint.formats.v0.values import UNKNOWN, OpenObject

_TELLING_KEYS = ("files", "network", "process", "layer")


def literal_faults(
    tree: ast.AST, source: PythonSource, advice: frozenset[str], limits: Limits | None = None
) -> Iterator[Fault]:
    """The faults of every dict literal that is a policy, each with its span."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Dict) and _is_policy(node):
            yield from _Literal(node, source).check(advice, limits)


def _is_policy(node: ast.Dict) -> bool:
    """Whether a dict has `pbp` and a second policy key. In sports, pbp is play-by-play."""
    pairs = zip(node.keys, node.values, strict=True)
    members = {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}
    if "level" in members and not members.keys().isdisjoint(("contain", "blanks")):
        return True
    if "pbp" not in members:
        return False
    version = members["pbp"]
    has_version = isinstance(version, ast.Constant) and version.value in (1, "1")
    # Any record has an id or notes, so those count only beside a likely version.
    return not members.keys().isdisjoint(TOP_KEYS - {"pbp"} if has_version else _TELLING_KEYS)


class _Literal:
    def __init__(self, node: ast.Dict, source: PythonSource) -> None:
        self._source = source
        self._nodes: dict[tuple[Pointer, bool], ast.expr] = {}  # by pointer, and whether a key
        self._faults: list[Fault] = []
        self._partial = False
        self._value = self._read(node, ())

    def check(self, advice: frozenset[str], limits: Limits | None) -> list[Fault]:
        kind = kind_of_value(self._value)
        if kind not in DOCUMENT_KINDS:
            return []
        faults = self._faults + (check_shape if kind == "policy" else check_level)(self._value)
        if kind != "policy":
            if not (self._partial or has_errors(faults)):
                faults += Compiled(self._value, name_of(self._value) or "").advice(advice)
        elif faults or self._partial:
            faults += advise_in_part(self._value, advice, limits)
        else:
            faults = advise(self._value, advice)
            faults = limits(self._value, faults) if limits else faults
        return [
            f._replace(span=f.span or self._source.extent(self._nodes[f.pointer, f.at_key]))
            for f in faults
        ]

    def _read(self, node: ast.expr, pointer: Pointer) -> Any:
        self._nodes[pointer, False] = node
        match node:
            case ast.Dict():
                return self._members(node, pointer)
            case ast.List(items) | ast.Tuple(items):
                return [self._read(item, (*pointer, index)) for index, item in enumerate(items)]
            case ast.Set():
                return set()
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return self._constant(-number, pointer)
            case ast.Constant(value) if value is not ...:
                return self._constant(value, pointer)
        self._partial = True
        return UNKNOWN

    def _members(self, node: ast.Dict, pointer: Pointer) -> dict[str, Any]:
        members: dict[str, Any] = {}
        is_open = False
        for key, value in zip(node.keys, node.values, strict=True):
            if not isinstance(key, ast.Constant):  # a ** spread, or a computed key
                is_open = self._partial = True
                continue
            name = key.value if isinstance(key.value, str) else f"<{type(key.value).__name__}>"
            inner = (*pointer, name)
            if name in members:
                help = f"the first is at line {self._nodes[inner, True].lineno}; keep only one"
                message, span = f"duplicate key {quoted(name)}", self._source.extent(key)
                self._faults.append(Fault(rules.DUPLICATE_KEY, message, help, inner, span=span))
            else:
                self._nodes[inner, True] = key
                members[name] = self._read(value, inner)
        return OpenObject(members) if is_open else members

    def _constant(self, value: object, pointer: Pointer) -> object:
        if isinstance(value, int | float) and not isinstance(value, bool):
            span = self._source.extent(self._nodes[pointer, False])
            return read_number(self._faults, value, pointer, span)
        if not isinstance(value, str):
            return value
        try:
            # Two escaped halves are one character once the dict is written as JSON.
            return value.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
        except UnicodeDecodeError:
            help = "write the character itself"
            self._faults.append(Fault(rules.LONE_SURROGATE, "lone surrogate", help, pointer))
            return UNKNOWN
