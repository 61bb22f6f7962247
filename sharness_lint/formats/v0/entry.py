"""A policy's table in the lock."""

import json
import re
from functools import cache
from typing import Any

from sharness_lint.core.change import Comparison
from sharness_lint.core.entry import Check, Entry, Table, list_of, matching, table_problem
from sharness_lint.core.fix import Style
from sharness_lint.core.text import literal, needs_no_escape
from sharness_lint.formats.document import DocumentEntry, Examined
from sharness_lint.formats.v0.canonical import digest
from sharness_lint.formats.v0.policy_file import Accepted, PolicyFile
from sharness_lint.formats.v0.values import CAPS, PATH_LISTS

_NEXT_PATH = '",\n  "'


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
    string, number = r'[^"\\\x00-\x1f\x7f]*', "(?:0|[1-9][0-9]{0,15})"
    paths = rf'\[(?:\n(?:  "{string}",\n)+)?\]'
    return re.compile(
        rf'\[policy\."({string})"\]\nhash = "(sha256:[0-9a-f]{{64}})"'
        + "".join(rf"\n{access} = (?P<{access}>{paths})" for access in PATH_LISTS)
        + rf'\nnetwork = (?P<network>"none"|\[(?:{number}(?:, {number})*)?\])'
        + "".join(rf"(?:\n{cap} = (?P<{cap}>{number}))?" for cap in CAPS)
    )


class PolicyEntry(DocumentEntry):
    """Its values are the hash, the three lists, "network" as "none" or ports, and the caps."""

    __slots__ = ()
    kind = noun = "policy"
    id_pointer, id_noun = ("id",), "id"
    lock_version = 1

    @classmethod
    def examine(cls, file: PolicyFile, path: str, advice: frozenset[str]) -> Examined:
        accepted = file.accepted()
        return cls.of(accepted, path) if accepted else None, file.faults(accepted, advice)

    @staticmethod
    def claimed_id(file: PolicyFile) -> str | None:
        name = file.value.get("id") if isinstance(file.value, dict) else None
        return name if isinstance(name, str) else None

    @staticmethod
    def fixed(file: PolicyFile, style: Style, unsafe: bool) -> bytes | None:
        from sharness_lint.formats.v0.fix import fixed

        return fixed(file, style, unsafe)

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

    @staticmethod
    def read_plain(text: str) -> re.Match[str] | None:
        """The id and the hash of a table that has our own layout and no escapes."""
        return _plain_table().fullmatch(text)

    def _parse(self) -> Table:
        if not (plain := self.read_plain(self.text)):
            return super()._parse()
        *lists, network = plain.group(*PATH_LISTS, "network")
        values = {"hash": plain[2]}
        values |= {a: paths.split('"')[1::2] for a, paths in zip(PATH_LISTS, lists, strict=True)}
        values["network"] = json.loads(network)
        return values | {cap: int(plain[cap]) for cap in CAPS if plain[cap]}

    @staticmethod
    def lines(values: Table) -> list[str]:
        is_plain = needs_no_escape("".join([*values["read"], *values["write"], *values["exec"]]))
        lines = [f'hash = "{values["hash"]}"']
        for access in PATH_LISTS:
            paths = values[access] if is_plain else [literal(p)[1:-1] for p in values[access]]
            lines.append(
                f'{access} = [\n  "{_NEXT_PATH.join(paths)}",\n]' if paths else f"{access} = []"
            )
        ports = values["network"]
        lines.append('network = "none"' if ports == "none" else f"network = {ports}")
        for cap in CAPS:
            if cap in values:
                lines.append(f"{cap} = {values[cap]}")
        return lines

    @staticmethod
    def problem(table: object) -> str | None:
        return table_problem(table, _CHECKS, optional=CAPS)

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers hand over thousands, and the default way takes twice as long.
        where, content = (self.id, self.hash, self.path), (self._text, self._values, self.canonical)
        return type(self), (*where, *content, self.fragment)

    def compare(self, old: Entry) -> Comparison:
        from sharness_lint.formats.v0.compare import compare_grants

        if before := old.grants():
            return compare_grants(before, self.values)
        from sharness_lint.formats.levels.compare import level_change

        return Comparison("mixed", [level_change()])

    def as_added(self) -> Comparison:
        from sharness_lint.formats.v0.compare import list_grants

        return list_grants(self.values, "wider")

    def as_removed(self) -> Comparison:
        from sharness_lint.formats.v0.compare import list_grants

        return list_grants(self.values, "narrower")

    def grants(self) -> Table:
        return self.values
