"""A level document's name, and its fields as the lock holds them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sharness_lint.core.entry import Table
from sharness_lint.core.finding import Fault
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import literal
from sharness_lint.formats.levels.shape import check_level
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.canonical import canonical, digest
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_INTEGER

MAX_DEPTH = 32
_NAMED_BY: dict[int, list[tuple[str, ...]]] = {
    3: [("id",)],
    4: [("id",), ("profile",)],
    5: [("contain", "agent")],
}


def read_document(file: PolicyFile) -> tuple[Table | None, list[Fault]]:
    """The lock's values for a level document, unless it has errors; and its faults."""
    value = file.value
    faults = [*file.text_faults, *check_level(value)]
    if _is_too_deep(value):
        message = f"the document nests more than {MAX_DEPTH} levels deep"
        faults.append(Fault(rules.WRONG_TYPE, message, "flatten it"))
    if has_errors(faults):
        return None, faults
    fields = dict(_fields({key: item for key, item in value.items() if key != "level"}, ()))
    return {"hash": digest(canonical(value)), "level": value["level"], "fields": fields}, faults


def has_errors(faults: list[Fault]) -> bool:
    return any(fault.rule.severity == "error" for fault in faults)


def document_of(values: Table) -> Table | None:
    """The document that a lock's fields spell, or None if it is not valid."""
    document: Table = {"level": values["level"]}
    try:
        for name, value in values["fields"].items():
            *route, last = re.findall(r'"(?:\\.|[^"\\])*"|[^.]+', name)
            holder = document
            for key in route:
                holder = holder.setdefault(key, {})
            holder[last] = json.loads(value["json"]) if isinstance(value, dict) else value
    except (ValueError, TypeError, AttributeError, RecursionError):  # the lock was edited
        return None
    is_valid = document["level"] == values["level"] and not has_errors(check_level(document))
    return document if is_valid else None


def name_of(document: Table) -> str | None:
    for place in _NAMED_BY[document["level"]]:
        found: Any = document
        for key in place:
            found = found.get(key) if isinstance(found, dict) else None
        if found and isinstance(found, str):
            return found
    return None


def is_plain(value: object) -> bool:
    """Whether TOML can hold the value as it is: a string, integer or boolean, or a list of them."""
    return all(
        type(item) in (str, bool) or (type(item) is int and abs(item) <= MAX_INTEGER)
        for item in (value if type(value) is list else [value])
    )


def _is_too_deep(value: object) -> bool:
    layer: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        inner = (v.values() if isinstance(v, dict) else v for v in layer)
        layer = [item for items in inner for item in items if isinstance(item, dict | list)]
        if not layer:
            return False
    return True


def _fields(members: dict[str, Any], above: Pointer) -> Iterator[tuple[str, object]]:
    """Each value that is no object, under its dotted name. What TOML lacks is given as JSON."""
    for key, value in sorted(members.items()):
        route = (
            *above,
            key if key.replace("-", "_").isidentifier() and key.isascii() else literal(key),
        )
        if isinstance(value, dict) and value:
            yield from _fields(value, route)
        else:
            spelled = value if is_plain(value) else {"json": canonical(value).decode()}
            yield ".".join(map(str, route)), spelled
