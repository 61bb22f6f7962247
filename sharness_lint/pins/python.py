"""Pins in Python source: hashes beside the flag, and comparisons with the enforcer's variables."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from sharness_lint.core.python_source import PythonSource
from sharness_lint.pins.command import launcher_pins, taker_at
from sharness_lint.pins.keywords import FLAG, VARIABLE_PREFIX
from sharness_lint.pins.text import DAMAGED_HASH, DIGITS, HASH, Pin

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPARING_CALLS = ("compare_digest", "assertEqual", "assertNotEqual")
_HASH_VARIABLE, _ID_VARIABLE = VARIABLE_PREFIX + "HASH", VARIABLE_PREFIX + "ID"
_NAME_HOPS = 8


def python_pins(tree: ast.AST, source: PythonSource) -> list[Pin]:
    return sorted(set(_Finder(tree, source).pins()))


class _Names:
    """Follows a name that is assigned exactly once to the expression that it was given."""

    def __init__(self, tree: ast.AST) -> None:
        self._scopes: dict[ast.AST, tuple[ast.AST, ...]] = {}  # of each name, innermost first
        self._bindings: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        self._values: dict[ast.AST, ast.expr] = {}
        pending: list[tuple[ast.AST, tuple[ast.AST, ...]]] = [(tree, (tree,))]
        while pending:
            node, scopes = pending.pop()
            match node:
                case ast.Name(name, ast.Store()) | ast.arg(name):
                    self._bindings[scopes[0], name].append(node)
                case ast.Name():
                    self._scopes[node] = scopes
                case ast.Assign(targets, value):
                    self._values |= dict.fromkeys(targets, value)
                case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                    self._values[target] = value
            inner = (node, *scopes) if isinstance(node, _SCOPES) else scopes
            pending += ((child, inner) for child in ast.iter_child_nodes(node))

    def resolve(self, node: ast.expr) -> ast.expr:
        for _ in range(_NAME_HOPS):
            if not isinstance(node, ast.Name):
                break
            bound = (self._bindings.get((scope, node.id)) for scope in self._scopes.get(node, ()))
            targets = next(filter(None, bound), [])
            if len(targets) != 1 or targets[0] not in self._values:
                break
            node = self._values[targets[0]]
        return node


class _Finder:
    def __init__(self, tree: ast.AST, source: PythonSource) -> None:
        self._tree = tree
        self._source = source
        self._names = _Names(tree)

    def pins(self) -> Iterator[Pin]:
        fragments: set[ast.AST] = set()  # of f-strings, which are read whole
        for node in ast.walk(self._tree):
            match node:
                case ast.Constant(str(text)) if node not in fragments:
                    yield from self._inside(node, text)
                case ast.JoinedStr(parts):
                    fragments.update(parts)
                    yield from self._inside(node, "".join(_text(part) or "\0" for part in parts))
                    values = [p.value if isinstance(p, ast.FormattedValue) else p for p in parts]
                    yield from self._beside(values)
                case ast.List(items) | ast.Tuple(items):
                    yield from self._beside(items)
                case ast.BinOp(left, ast.Add(), right):
                    nearest = left.right if isinstance(left, ast.BinOp) else left
                    yield from self._beside([nearest, right])
                case ast.Call(function, arguments):
                    yield from self._beside(arguments)
                    if _name(function) in _COMPARING_CALLS and len(arguments) >= 2:
                        yield from self._compared(arguments[0], arguments[1:2])
                        yield from self._compared(arguments[1], arguments[:1])
                case ast.Compare():
                    yield from self._comparison(node)
                case ast.Match(subject, cases):
                    patterns = [inner for case in cases for inner in ast.walk(case.pattern)]
                    values = [p.value for p in patterns if isinstance(p, ast.MatchValue)]
                    yield from self._compared(subject, values)

    def _inside(self, node: ast.expr, text: str) -> Iterator[Pin]:
        for pin in launcher_pins(text):
            is_cut_off = text.startswith("\0", pin.span[1])  # by a computed part of an f-string
            is_damaged = len(pin.digits) != DIGITS
            if not (is_cut_off and is_damaged):
                earlier = text.count(pin.value, 0, pin.span[0])
                yield self._hash(node, pin.value, pin.taker, earlier)

    def _beside(self, items: Sequence[ast.expr]) -> Iterator[Pin]:
        for flag, value in pairwise(map(self._names.resolve, items)):
            is_flag = (_text(flag) or "").rstrip(" =\"'").endswith(FLAG)
            if is_flag and (found := re.match(rf" *({HASH}|{DAMAGED_HASH})", _text(value) or "")):
                taker = taker_at(self._source.text(), self._source.extent(flag)[0])
                if taker is not None:
                    yield self._hash(value, found[1], taker)

    def _comparison(self, node: ast.Compare) -> Iterator[Pin]:
        operands = pairwise([node.left, *node.comparators])
        for operator, (left, right) in zip(node.ops, operands, strict=True):
            if isinstance(operator, ast.Eq | ast.NotEq):
                yield from self._compared(left, [right])
                yield from self._compared(right, [left])
            elif isinstance(operator, ast.In | ast.NotIn):
                choices = self._names.resolve(right)
                if isinstance(choices, ast.Call) and _name(choices.func) == "frozenset":
                    choices = next(iter(choices.args), choices)
                yield from self._compared(left, getattr(choices, "elts", ()))

    def _compared(self, subject: ast.expr, others: Sequence[ast.expr]) -> Iterator[Pin]:
        variable = self._variable(subject)
        for other in map(self._names.resolve, others if variable else ()):
            text = _text(other)
            if text and variable == _ID_VARIABLE:
                yield Pin(self._source.extent(other), text, "id")
            elif text and variable == _HASH_VARIABLE and re.fullmatch(DAMAGED_HASH, text):
                yield self._hash(other, text, "variable")

    def _variable(self, node: ast.expr) -> str | None:
        """The name of the environment variable that the expression seems to read."""
        for _ in range(_NAME_HOPS):
            match self._names.resolve(node):
                case ast.Subscript(_, key) | ast.Call(_, [key, *_]):
                    return _text(self._names.resolve(key))
                case (
                    ast.Call(ast.Attribute(inner, "strip" | "lower"))
                    | ast.BoolOp(ast.Or(), [inner, *_])
                    | ast.NamedExpr(_, inner)
                ):
                    node = inner
                case ast.Constant():
                    break
                case other:
                    return _name(other)
        return None

    def _hash(self, node: ast.expr, value: str, taker: str, earlier: int = 0) -> Pin:
        """A pin that spans the hash, even across adjacent literals, or else the whole node."""
        extent = self._source.extent(node)
        spelling = re.compile(r"""["'\s\\]*""".join(value))
        found = next(islice(spelling.finditer(self._source.text(), *extent), earlier, None), None)
        return Pin(found.span() if found else extent, value, taker=taker)


def _text(node: ast.expr) -> str | None:
    if isinstance(node, ast.JoinedStr) and len(node.values) == 1:
        node = node.values[0]
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _name(node: ast.expr) -> str | None:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", None)
