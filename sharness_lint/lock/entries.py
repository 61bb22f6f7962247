"""One policy's table in the lock: how it is written, and what a sound one looks like."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from sharness_lint.text import first_hidden, literal, quoted
from sharness_lint.v0.values import CAPS, PATH_LISTS, Policy

Key = tuple[str, str]  # kind and id
Table = dict[str, Any]
Fields = dict[str, Callable[[Any], object]]


class Entry(NamedTuple):
    """What the lock should say of a policy. Held as text: comparing that beats parsing it."""

    kind: str
    id: str
    hash: str
    text: str
    path: str

    @property
    def key(self) -> Key:
        return self.kind, self.id

    def table(self) -> Table:
        import tomli

        table: Table = tomli.loads(self.text)[self.kind][self.id]
        return table


class Difference(NamedTuple):
    """An id whose table in the lock is not what it should be. Either side may be missing."""

    key: Key
    old: Table | None
    new: Entry | None


def header(kind: str, name: str) -> str:
    return f"[{kind}.{literal(name)}]"


def policy_entry(policy: Policy, digest: str, path: str) -> Entry:
    files, network, process = policy["files"], policy["network"], policy.get("process", ())
    lines = [header("policy", policy["id"]), f'hash = "{digest}"']
    lines += [f"{access} = {_one_a_line(files.get(access))}" for access in PATH_LISTS]
    ports = '"none"' if network == "none" else network["connect_tcp_ports"]
    lines.append(f"network = {ports}")
    lines += [f"{cap} = {process[cap]}" for cap in CAPS if cap in process]
    return Entry("policy", policy["id"], digest, "\n".join(lines), path)


def _one_a_line(paths: list[str] | None) -> str:
    if not paths:
        return "[]"
    joined = "".join(paths)
    if '"' in joined or "\\" in joined or first_hidden(joined):
        paths = [literal(path)[1:-1] for path in paths]
    return '[\n  "' + '",\n  "'.join(paths) + '",\n]'


def _matching(pattern: str) -> Callable[[Any], object]:
    return lambda value: type(value) is str and re.fullmatch(pattern, value)


def _list_of(kind: type) -> Callable[[Any], bool]:
    return lambda value: type(value) is list and all(type(item) is kind for item in value)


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
KINDS: dict[str, tuple[Fields, tuple[str, ...]]] = {"policy": (_POLICY_FIELDS, CAPS)}


def table_problem(kind: str, table: object) -> str | None:
    """What keeps this from being a table that `sharness-lint lock` could have written."""
    fields, optional = KINDS[kind]
    if not isinstance(table, dict):
        return "is not a table"
    for name, value in table.items():
        if name not in fields:
            return f"has the unknown key {quoted(name)}"
        if not fields[name](value):
            return f'has a malformed "{name}"'
    missing = [name for name in fields if name not in table and name not in optional]
    return f'has no "{missing[0]}"' if missing else None
