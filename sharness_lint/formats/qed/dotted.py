"""Nested values as TOML's dotted keys, one value a line."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from sharness_lint.core.entry import Table
from sharness_lint.core.text import first_hidden, literal

Path = tuple[str, ...]

_LINE_WIDTH = 100  # a list that would pass it gets a line for each item


def flatten(table: Table, above: Path = ()) -> Iterator[tuple[Path, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flatten(value, (*above, key))
        else:
            yield (*above, key), value


def nest(values: Mapping[Path, Any]) -> Table:
    table: Table = {}
    for path, value in values.items():
        inner = table
        for key in path[:-1]:
            inner = inner.setdefault(key, {})
        inner[path[-1]] = value
    return table


def spell_key(path: Path) -> str:
    return ".".join(map(_spell_step, path))


@lru_cache(maxsize=1024)
def _spell_step(key: str) -> str:
    return key if re.fullmatch("[a-z_]+", key) else literal(key)


def spell_value(value: Any) -> str:
    if isinstance(value, dict):
        members = (f"{spell_key((key,))} = {spell_value(item)}" for key, item in value.items())
        return "{ " + ", ".join(members) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(spell_value, value)) + "]"
    return literal(value) if isinstance(value, str) else str(value).lower()


def lines(values: Table) -> list[str]:
    return [_line(spell_key(path), value, path[-1] == "when") for path, value in flatten(values)]


def _line(key: str, value: Any, is_condition: bool) -> str:
    spell = _verbatim if is_condition else spell_value
    if not isinstance(value, list):
        return f"{key} = {spell(value)}"
    if not is_condition and len(line := f"{key} = {spell(value)}") <= _LINE_WIDTH:
        return line
    return f"{key} = [\n" + "".join(f"  {spell(item)},\n" for item in value) + "]"


def _verbatim(text: Any) -> str:
    """In single quotes where TOML allows, so that quotes and backslashes are not doubled."""
    is_safe = isinstance(text, str) and "'" not in text and not first_hidden(text)
    return f"'{text}'" if is_safe else spell_value(text)
