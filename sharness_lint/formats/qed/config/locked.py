"""From a config's sections to what the lock keeps of them: no defaults, no order, no secrets."""

import json
import math
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from sharness_lint.core.entry import Table
from sharness_lint.core.source import Pointer
from sharness_lint.formats.qed.config.settings import SETTINGS, looks_secret, setting_name
from sharness_lint.formats.qed.dotted import Path, nest

_DEFAULT_ALGORITHMS = ["RS256", "ES256"]
_DEFAULT_STORES = ("", "sqlite")
_TOML_INTEGERS = range(-(2**63), 2**63)

Member = tuple[Path, Pointer, Any]  # where a value stands in the lock and in the config, and itself


class LockedSettings(NamedTuple):
    table: Table
    pointers: dict[Path, Pointer]  # into the config


def locked_settings(sections: Table) -> LockedSettings:
    """`sections` holds the keys that the config gives, as qed reads them."""
    values, pointers = {}, {}
    for path, pointer, value in _leaves(_sections(sections)):
        pointers[path] = pointer
        if (locked := _locked(path, value)) is not None:
            values[path] = locked
    return LockedSettings(nest(dict(sorted(values.items()))), pointers)


def _leaves(members: Iterator[Member]) -> Iterator[Member]:
    for path, pointer, value in members:
        if isinstance(value, dict):
            yield from _leaves(((*path, _text(k)), (*pointer, k), v) for k, v in value.items())
        else:
            yield path, pointer, value


def _sections(sections: Table) -> Iterator[Member]:
    api, delegation = dict(sections.get("api", {})), dict(sections.get("delegation", {}))
    rest = {**sections, "api": api, "delegation": delegation}
    yield from _adapters(rest.pop("adapters", []), api.pop("adapters", []))
    yield from _issuers(delegation.pop("issuers", []))
    caps = delegation.get("budget_caps", {})
    delegation["budget_caps"] = {group: {"steps": 0, **cap} for group, cap in caps.items()}
    yield (), (), rest


def _adapters(at_top: list[Table], in_api: list[Table]) -> Iterator[Member]:
    """qed pools the two lists, and the last of an id wins."""
    pool: dict[str, Member] = {}
    for above, adapters in ((("adapters",), at_top), (("api", "adapters"), in_api)):
        for index, adapter in enumerate(map(dict, adapters)):
            name = _text(adapter.pop("adapter_id"))
            pool[name] = ("adapters", name), (*above, index), adapter
    return iter(pool.values())


def _issuers(issuers: list[Table]) -> Iterator[Member]:
    """qed tries each in turn, even two of one name."""
    taken = set()
    for index, given in enumerate(issuers):
        issuer: Table = {"algorithms": _DEFAULT_ALGORITHMS, **given}
        name = key = _shown("issuer", issuer.pop("issuer"))
        while key in taken:
            key, issuer["repeats"] = f"{key} ({index + 1})", name
        taken.add(key)
        yield ("delegation", "issuers", key), ("delegation", "issuers", index), issuer


def _locked(path: Path, value: Any) -> Any:
    """None for the default."""
    name = setting_name(path)
    setting = SETTINGS[name]
    if setting.is_list:
        value = sorted(set(map(_text, value)))
    elif name == "policies" and value:
        value = json.dumps(value)  # their order counts
    elif name == "retention.by_type.*" and value is None:
        value = "forever"  # qed's other word for it, since TOML has no null
    if value == setting.default or (name == "evidence.store" and value in _DEFAULT_STORES):
        return None
    if setting.is_secret:
        return _digest(value)
    if type(value) in (int, float):
        return _number(value)
    return _shown(name, value) if isinstance(value, str) else value


def _shown(name: str, text: str) -> str:
    return _digest(text) if looks_secret(name, text) else _text(text)


def _digest(value: object) -> str:
    return "digest:" + sha256(_stable(value).encode()).hexdigest()[:32]


def _text(text: str) -> str:
    """TOML cannot hold a surrogate."""
    return text.encode(errors="backslashreplace").decode()


def _number(number: float) -> float | str:
    """One spelling for each. What TOML cannot hold, or what does not equal itself, is text."""
    if isinstance(number, int):
        return number if number in _TOML_INTEGERS else hex(number)
    if math.isnan(number):
        return "nan"
    return int(number) if number.is_integer() and int(number) in _TOML_INTEGERS else number


def _stable(value: object) -> str:
    """Any YAML value as text that does not depend on the order of keys."""
    if isinstance(value, dict):
        return "{" + ",".join(sorted(f"{_stable(k)}:{_stable(v)}" for k, v in value.items())) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_stable, value)) + "]"
    return hex(value) if type(value) is int else ascii(value)
