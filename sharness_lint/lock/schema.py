"""What a sound table of the lock looks like."""

import re
from collections.abc import Callable, Collection
from typing import Any

from sharness_lint.text import quoted
from sharness_lint.v0.values import CAPS, PATH_LISTS

Fields = dict[str, Callable[[Any], object]]


def _matching(pattern: str) -> Callable[[Any], object]:
    return lambda value: type(value) is str and re.fullmatch(pattern, value)


def _list_of(kind: type) -> Callable[[Any], bool]:
    return lambda value: type(value) is list and all(type(item) is kind for item in value)


def _table_of(is_sound: Callable[[Any], object]) -> Callable[[Any], bool]:
    return lambda value: type(value) is dict and all(map(is_sound, value.values()))


def _is_small_integer(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**63


# Types are exact, so that equality between tables cannot take `true` or `1.0` for 1.
_POLICY_FIELDS: Fields = {
    "hash": _matching("sha256:[0-9a-f]{64}"),
    **dict.fromkeys(PATH_LISTS, _list_of(str)),
    "network": lambda value: (
        value == "none" or (type(value) is list and all(map(_is_small_integer, value)))
    ),
    **dict.fromkeys(CAPS, _is_small_integer),
}
_VERDICT = _matching("ALLOW|REQUIRE_APPROVAL|BLOCK")
_RULE_FIELDS: Fields = {
    "verdict": _VERDICT,
    "mode": _matching("shadow|enforce"),
    "severity": _matching("LOW|MEDIUM|HIGH|CRITICAL"),
    "disabled": lambda value: value is True,
    "reason": lambda value: type(value) is str,
    "applies_to": _table_of(_list_of(str)),
    "approval": _table_of(lambda value: type(value) is str or _list_of(str)(value)),
    **dict.fromkeys(("when", "wording"), _matching("[0-9a-f]{32}")),
}


def _is_rule(line: Any) -> bool:
    """A rule of the bundle's own has a wording. A built-in one has only what is altered."""
    required = {"verdict", "mode", "severity"} if type(line) is dict and "wording" in line else ()
    return not _problem(line, _RULE_FIELDS, optional=_RULE_FIELDS.keys() - required)


_BUNDLE_FIELDS: Fields = {
    "hash": _matching("[0-9a-f]{64}"),
    "default_verdict": _VERDICT,
    "builtin": _matching("[0-9a-f]{64}|none"),
    "rules": _table_of(_is_rule),
}
KINDS: dict[str, tuple[Fields, tuple[str, ...]]] = {
    "policy": (_POLICY_FIELDS, CAPS),
    "bundle": (_BUNDLE_FIELDS, ("rules",)),
}


def table_problem(kind: str, table: object) -> str | None:
    """What keeps this from being a table that `sharness-lint lock` could have written."""
    return _problem(table, *KINDS[kind])


def _problem(table: object, fields: Fields, optional: Collection[str]) -> str | None:
    if not isinstance(table, dict):
        return "is not a table"
    for name, value in table.items():
        if name not in fields:
            return f"has the unknown key {quoted(name)}"
        if not fields[name](value):
            return f'has a malformed "{name}"'
    missing = [name for name in fields if name not in table and name not in optional]
    return f'has no "{missing[0]}"' if missing else None
