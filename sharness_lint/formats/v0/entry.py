"""A policy's table in the lock."""

import json
import re
from functools import cache
from typing import Any

from sharness_lint.core.change import Comparison, Verdict
from sharness_lint.core.entry import Check, Entry, Table, list_of, matching
from sharness_lint.core.text import literal, needs_no_escape
from sharness_lint.formats.v0.document import DocumentEntry, Examined
from sharness_lint.formats.v0.policy_file import Accepted, PolicyFile, fixed
from sharness_lint.formats.v0.values import CAPS, MAX_BYTES, PATH_LISTS, digest

_NEXT_PATH = '",\n  "'
_MOST_ITEMS = MAX_BYTES // 2  # no policy has a longer list, and matching each item takes memory
_value_at = json.JSONDecoder().raw_decode


def _is_small_integer(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**63


_CHECKS: dict[str, Check] = {
    "hash": matching("sha256:[0-9a-f]{64}"),
    **dict.fromkeys(PATH_LISTS, list_of(str)),
    "network": lambda value: (
        value == "none" or (type(value) is list and all(map(_is_small_integer, value)))
    ),
    **dict.fromkeys(CAPS, _is_small_integer),
}


@cache
def _plain_table() -> re.Pattern[str]:
    """A table in our own layout with no escapes, and the empty line before it."""
    string, number = r'[^"\\\x00-\x1f\x7f]*', "(?:0|[1-9][0-9]{0,15})"
    paths = rf'\[(?:\]|\n(?:  "{string}",\n){{1,{_MOST_ITEMS}}}\])'
    return re.compile(
        rf'\n\n(\[policy\."({string})"\]\nhash = "(sha256:[0-9a-f]{{64}})"'
        + "".join(rf"\n{access} = {paths}" for access in PATH_LISTS)
        + rf'\nnetwork = (?:"none"|\[\]|\[{number}(?:, {number}){{0,{_MOST_ITEMS}}}\])'
        + "".join(rf"(?:\n{cap} = {number}|)" for cap in CAPS)
        + r")(?=\n\n|\Z)"
    )


def split_tables(text: str) -> list[tuple[str, str, str]]:
    """The text, id and hash of each plain table. The other blocks follow, with only their text."""
    parts = _plain_table().split(text)  # what lies between two matches, then a match's three groups
    between, tables, ids, hashes = (parts[start::4] for start in range(4))
    others = "".join(between).split("\n\n")[1:]
    return [*zip(tables, ids, hashes, strict=True), *((other, "", "") for other in others)]


class PolicyEntry(DocumentEntry):
    """Its values are the hash, the three lists, "network" as "none" or ports, and the caps."""

    __slots__ = ()
    kind = noun = "policy"
    id_pointer, id_noun = ("id",), "id"
    checks, optional, lock_version = _CHECKS, CAPS, 1
    fixed = staticmethod(fixed)

    @classmethod
    def examine(cls, file: PolicyFile, path: str, advice: frozenset[str]) -> Examined:
        accepted = file.accepted()
        return cls.of(accepted, path) if accepted else None, file.faults(accepted, advice)

    @staticmethod
    def claimed_id(file: PolicyFile) -> str | None:
        name = file.value.get("id") if isinstance(file.value, dict) else None
        return name if isinstance(name, str) else None

    @classmethod
    def of(cls, accepted: Accepted, path: str = "") -> "PolicyEntry":
        policy, canonical = accepted
        files, network, process = policy["files"], policy["network"], policy.get("process", ())
        values = {
            "hash": digest(canonical),
            "read": files.get("read", []),
            "write": files.get("write", []),
            "exec": files.get("exec", []),
            "network": network if network == "none" else network["connect_tcp_ports"],
        }
        for cap in CAPS:
            if cap in process:
                values[cap] = process[cap]
        return cls(policy["id"], values["hash"], path, None, values, canonical)

    def _parse(self) -> Table:
        """The text is in our own layout. With no escapes, it needs no TOML parser."""
        if "\\" in self.text:
            return super()._parse()
        values: Table = {}
        one_line_a_key = self.text.replace("\n  ", "").replace("\n]", "]")
        for line in one_line_a_key.split("\n")[1:]:
            key, _, value = line.partition(" = ")
            values[key] = value.split('"')[1::2] if key in PATH_LISTS else _value_at(value)[0]
        return values

    @staticmethod
    def lines(values: Table) -> list[str]:
        is_plain = needs_no_escape("".join([*values["read"], *values["write"], *values["exec"]]))
        lines = [f'hash = "{values["hash"]}"']
        for access in PATH_LISTS:
            paths = values[access] if is_plain else [literal(p)[1:-1] for p in values[access]]
            items = f'\n  "{_NEXT_PATH.join(paths)}",\n' if paths else ""
            lines.append(f"{access} = [{items}]")
        ports = values["network"]
        lines.append('network = "none"' if ports == "none" else f"network = {ports}")
        return lines + [f"{cap} = {values[cap]}" for cap in CAPS if cap in values]

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers hand over thousands, and the default way takes twice as long.
        where, content = (self.id, self.hash, self.path), (self._text, self._values, self.canonical)
        return type(self), (*where, *content, self.fragment)

    def compare(self, old: Entry) -> Comparison:
        from sharness_lint.formats.v0.compare import compare_grants

        before = old.grants()
        return compare_grants(before, self.values) if before else old.as_unordered()

    def listing(self, effect: Verdict = "wider") -> Comparison:
        from sharness_lint.formats.v0.compare import list_grants

        return list_grants(self.values, effect)

    def grants(self) -> Table:
        return self.values
