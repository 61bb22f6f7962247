"""A policy's table in the lock."""

import re
from functools import cache

from sharness_lint.core.change import Comparison
from sharness_lint.core.entry import Check, Entry, Table, list_of, matching, table_problem
from sharness_lint.core.source import Source
from sharness_lint.core.text import first_hidden, literal
from sharness_lint.formats.v0.canonical import digest
from sharness_lint.formats.v0.policy_file import Accepted, PolicyFile
from sharness_lint.formats.v0.values import CAPS, PATH_LISTS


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
        + "".join(rf"\n{access} = {paths}" for access in PATH_LISTS)
        + rf'\nnetwork = (?:"none"|\[(?:{number}(?:, {number})*)?\])'
        + "".join(rf"(?:\n{cap} = {number})?" for cap in CAPS)
    )


class PolicyEntry(Entry):
    """Its values are the hash, the three lists, "network" as "none" or ports, and the caps."""

    __slots__ = ()
    kind = "policy"
    id_pointer = ("id",)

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

    @classmethod
    def from_text(cls, text: str) -> "PolicyEntry | None":
        """The entry that a table stands for, if it has our own layout and no escapes."""
        found = _plain_table().fullmatch(text)
        return cls(found[1], found[2], "", text) if found else None

    @staticmethod
    def lines(values: Table) -> list[str]:
        ports = '"none"' if values["network"] == "none" else values["network"]
        return [
            f'hash = "{values["hash"]}"',
            *[f"{access} = {_one_a_line(values[access])}" for access in PATH_LISTS],
            f"network = {ports}",
            *[f"{cap} = {values[cap]}" for cap in CAPS if cap in values],
        ]

    @staticmethod
    def problem(table: object) -> str | None:
        return table_problem(table, _CHECKS, optional=CAPS)

    def compare(self, old: Entry) -> Comparison:
        from sharness_lint.formats.v0.compare import compare_grants

        return compare_grants(old.values, self.values)

    def as_added(self) -> Comparison:
        from sharness_lint.formats.v0.compare import list_grants

        return list_grants(self.values, "wider")

    def as_removed(self) -> Comparison:
        from sharness_lint.formats.v0.compare import list_grants

        return list_grants(self.values, "narrower")

    def source(self, data: bytes) -> Source:
        return PolicyFile(data)


def _one_a_line(paths: list[str]) -> str:
    if not paths:
        return "[]"
    joined = "".join(paths)
    if '"' in joined or "\\" in joined or first_hidden(joined):
        paths = [literal(path)[1:-1] for path in paths]
    return '[\n  "' + '",\n  "'.join(paths) + '",\n]'
