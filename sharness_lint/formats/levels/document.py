"""A level document's name, hash and fields. Its shape is not checked, and it is not compiled."""

from collections.abc import Iterator
from typing import Any

from sharness_lint.core.entry import Table
from sharness_lint.core.finding import Fault
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import literal
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.canonical import canonical, digest
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_INTEGER, UNKNOWN

MAX_DEPTH = 32
_NAMED_BY: dict[int, list[tuple[str, ...]]] = {
    3: [("id",)],
    4: [("id",), ("profile",)],
    5: [("contain", "agent")],
}


def read_document(file: PolicyFile) -> tuple[Table | None, list[Fault]]:
    """The lock's values for a level document, or why it has none."""
    value, name, faults = file.scan.value, name_of(file), list(file.scan.faults)
    if not name and not faults:
        keys = " or ".join(f'"{".".join(place)}"' for place in _NAMED_BY[value["level"]])
        message = f"a level {value['level']} document is locked under its {keys}, and has none"
        faults.append(Fault(rules.MISSING_KEY, message, "add one, as a string that is not empty"))
    if _is_too_deep(value):
        message = f"the document nests more than {MAX_DEPTH} levels deep"
        faults.append(Fault(rules.WRONG_TYPE, message, "flatten it"))
    if faults:
        return None, faults
    fields = dict(_fields({key: item for key, item in value.items() if key != "level"}, ()))
    return {"hash": digest(canonical(value)), "level": value["level"], "fields": fields}, []


def is_plain(value: object) -> bool:
    """Whether TOML can hold the value as it is: a string, integer or boolean, or a list of them."""
    return all(
        type(item) in (str, bool) or (type(item) is int and abs(item) <= MAX_INTEGER)
        for item in (value if type(value) is list else [value])
    )


def name_of(file: PolicyFile) -> str | None:
    document = file.scan.value
    for place in _NAMED_BY[document["level"]]:
        found = document
        for key in place:
            found = found.get(key) if isinstance(found, dict) else None
        if found and found is not UNKNOWN and isinstance(found, str):
            return found
    return None


def refusal(file: PolicyFile) -> Fault:
    """The one finding for a level document that is offered as a policy."""
    message = f"this is a level {file.scan.value['level']} document, not a Policy v0 file"
    help = "`sharness-ai run` refuses it; a run over its folder checks its text and its lock entry"
    return Fault(rules.LEVEL_DOCUMENT, message, help, ("level",))


def _is_too_deep(value: object) -> bool:
    layer: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        inner = (v.values() if isinstance(v, dict) else v for v in layer)
        layer = [item for items in inner for item in items if isinstance(item, dict | list)]
    return bool(layer)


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
