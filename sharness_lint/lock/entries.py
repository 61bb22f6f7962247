"""How a policy's or a bundle's table in the lock is written."""

from typing import Any, NamedTuple

from sharness_lint.text import first_hidden, literal
from sharness_lint.v0.values import CAPS, PATH_LISTS, Policy

Key = tuple[str, str]  # kind and id
Table = dict[str, Any]


class Entry(NamedTuple):
    """What the lock should say of a policy. Held as text: comparing that beats parsing it."""

    kind: str
    id: str
    hash: str
    text: str
    path: str
    builtin_rules: dict[str, Table] | None = None  # of a bundle, for review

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


def bundle_entry(name: str, path: str, table: Table, builtin_rules: dict[str, Table]) -> Entry:
    lines = [header("bundle", name)]
    lines += [f"{key} = {_value(value)}" for key, value in table.items() if key != "rules"]
    lines += [f"rules.{literal(key)} = {_value(line)}" for key, line in table["rules"].items()]
    return Entry("bundle", name, table["hash"], "\n".join(lines), path, builtin_rules)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    return "true" if value is True else literal(value)
