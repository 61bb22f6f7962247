"""A rule's `when` as the text that the lock holds and a review shows.

A test is one line: the field, the operator, and the operand in canonical JSON. `any`, `all` and
`not` each have a line, with their branches indented below it.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sharness_lint.formats.qed.vocabulary import JOINERS, MAX_NESTING, OPERATORS

Text = str | list[str]  # a lone test, or the lines of a larger condition

_INDENT = "  "
_PLAIN_FIELD = r"[A-Za-z0-9_.-]+"
_TEST = rf'(?s)({_PLAIN_FIELD}|"(?:[^"\\]|\\.)*") ({"|".join(OPERATORS)}) (.+)'
_SHOWN_WHOLE = 160  # characters; of a longer condition, a review shows only what differs
_SAME = "..."


class Condition(NamedTuple):
    operator: str  # a joiner, or the operator of a test
    field: str = ""
    operand: str = ""  # canonical JSON
    branches: tuple["Condition", ...] = ()

    def items(self) -> list[str]:
        """The operand's items if it is a list, or else the operand, each as JSON."""
        value = json.loads(self.operand)
        return [_json(item) for item in (value if isinstance(value, list) else [value])]

    def canonical(self) -> str:
        """As it stands in the text that qed hashes."""
        if not self.branches:
            members = sorted((f'"field":{_json(self.field)}', f'"{self.operator}":{self.operand}'))
            return "{" + ",".join(members) + "}"
        inner = ",".join(branch.canonical() for branch in self.branches)
        value = inner if self.operator == "not" else f"[{inner}]"
        return f'{{"{self.operator}":{value}}}'

    def spell(self) -> str:
        """On one line."""
        if self.branches:
            return f"{self.operator}({', '.join(branch.spell() for branch in self.branches)})"
        field = self.field if re.fullmatch(_PLAIN_FIELD, self.field) else _json(self.field)
        return f"{field} {self.operator} {self.operand}"

    def text(self) -> Text:
        return list(self._lines("")) if self.branches else self.spell()

    def _lines(self, indent: str) -> Iterator[str]:
        yield indent + (self.operator if self.branches else self.spell())
        for branch in self.branches:
            yield from branch._lines(indent + _INDENT)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def parse(text: Text) -> Condition:
    """Raises ValueError for what `Condition.text` could not have written."""
    pending = [text] if isinstance(text, str) else text[::-1]
    found = _take_branches(pending, 0)
    if pending or len(found) != 1:
        raise ValueError("not one condition")
    return found[0]


def _take_branches(pending: list[str], nesting: int) -> tuple[Condition, ...]:
    indent, found = _INDENT * nesting, []
    while pending and pending[-1].startswith(indent) and nesting <= MAX_NESTING:
        line = pending.pop().removeprefix(indent)
        if line not in JOINERS:
            found.append(_test(line))
            continue
        branches = _take_branches(pending, nesting + 1)
        if not branches or (line == "not" and len(branches) > 1):
            raise ValueError("the wrong number of branches")
        found.append(Condition(line, branches=branches))
    return tuple(found)


def _test(line: str) -> Condition:
    if not (parts := re.fullmatch(_TEST, line)):
        raise ValueError("not a test")
    field, operator, operand = parts.groups()
    try:
        json.loads(operand)
    except RecursionError as error:
        raise ValueError("the operand is too deep") from error
    return Condition(operator, json.loads(field) if field[0] == '"' else field, operand)


def contrast(old: Condition, new: Condition) -> tuple[str, str]:
    """Both on one line each. In long ones, what they have in common gives way to dots."""
    before, after = old.spell(), new.spell()
    if max(len(before), len(after)) <= _SHOWN_WHOLE or old[:2] != new[:2]:
        return before, after
    if old.branches:
        gone, come = _only(old.branches, new.branches), _only(new.branches, old.branches)
        was, now = [branch.spell() for branch in gone], [branch.spell() for branch in come]
        if len(gone) == len(come) == 1:
            was, now = ([side] for side in contrast(gone[0], come[0]))
        was += [_SAME] * (len(gone) < len(old.branches))
        now += [_SAME] * (len(come) < len(new.branches))
        return f"{old.operator}({', '.join(was)})", f"{new.operator}({', '.join(now)})"
    if old.operand[0] == new.operand[0] == "[":
        return _with_own_items(old, new), _with_own_items(new, old)
    return before, after


def _only(ours: Any, theirs: Any) -> list[Any]:
    common = set(theirs)
    return [item for item in ours if item not in common]


def _with_own_items(test: Condition, other: Condition) -> str:
    own = _only(items := test.items(), other.items())
    shown = own + [_SAME] * (len(own) < len(items))
    return test._replace(operand=f"[{','.join(shown)}]").spell()
