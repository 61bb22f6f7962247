"""A level document's table in the lock: its hash, its level, and its fields by dotted name."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar

from sharness_lint.core.change import Change, Comparison, Verdict, comparison, remark
from sharness_lint.core.entry import (
    COMPILED,
    CONTAINED,
    Checks,
    Entry,
    Key,
    Table,
    matching,
    table_of,
    table_problem,
)
from sharness_lint.core.finding import Fault
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import literal
from sharness_lint.formats.levels.compare import (
    against_policy,
    compare_documents,
    level_change,
    list_document,
)
from sharness_lint.formats.levels.compiled import BLANK_CAPS, Compiled
from sharness_lint.formats.levels.shape import check_level
from sharness_lint.formats.v0.document import DocumentEntry, Examined
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.rules import WRONG_TYPE
from sharness_lint.formats.v0.values import MAX_INTEGER, canonical, digest, identical

MAX_DEPTH = 32
_NAMING_KEYS = {3: ["id"], 4: ["id", "profile"], 5: ["agent"]}


def _is_field(value: object) -> bool:
    return is_plain(value) or not table_problem(value, {"json": matching("(?s).*")})


class LevelEntry(DocumentEntry):
    kind, noun = "level", "level document"
    id_pointer = ("level",)
    checks: ClassVar[Checks] = {
        "hash": matching("sha256:[0-9a-f]{64}"),
        "level": lambda value: type(value) is int and value in (3, 4, 5),
        "fields": table_of(_is_field),
    }

    @classmethod
    def examine(cls, file: PolicyFile, path: str, advice: frozenset[str]) -> Examined:
        document = file.value
        faults = [*file.text_faults, *check_level(document)]
        if _is_too_deep(document):
            message = f"the document nests more than {MAX_DEPTH} levels deep"
            faults.append(Fault(WRONG_TYPE, message, "flatten it"))
        if has_errors(faults):
            return None, faults
        name, data = name_of(document) or "", canonical(document)
        fields = _fields({key: item for key, item in document.items() if key != "level"}, ())
        values = {"hash": digest(data), "level": document["level"], "fields": dict(fields)}
        entry = cls(name, values["hash"], path, None, values, data)
        return entry, faults + (Compiled(document, name).advice(advice) if advice else [])

    @staticmethod
    def claimed_id(file: PolicyFile) -> str | None:
        return name_of(file.value)

    @staticmethod
    def lines(values: Table) -> list[str]:
        fields = (f"fields.{literal(k)} = {_toml(item)}" for k, item in values["fields"].items())
        return [f'hash = "{values["hash"]}"', f"level = {values['level']}", *fields]

    @cached_property
    def compiled(self) -> Compiled | None:
        """None for a refused document, which an earlier release would lock."""
        document = document_of(self.values)
        return Compiled(document, self.id) if document else None

    def same_as(self, other: Entry) -> bool:
        # 1 is not true. Equal text cannot hide that.
        is_same = super().same_as(other)
        return is_same and (self.text == other.text or identical(self.values, other.values))

    def grants(self) -> Table | None:
        return self.compiled.grants if self.compiled and self.compiled.is_exact else None

    def estimate(self) -> Table | None:
        return self.compiled.grants if self.compiled else None

    def place(self, pointer: Pointer) -> Pointer:
        return (self.compiled and self.compiled.place(pointer)) or ()

    def hashes(self) -> list[tuple[Key, str]]:
        found = [(self.key, self.hash)]
        if grants := self.grants():
            found.append(((COMPILED, self.id), grants["hash"]))
        if self.compiled and _is_as_contain_builds_it(self.values):
            found.append(((CONTAINED, self.id), self.hash))
        return found

    def compare(self, old: Entry) -> Comparison:
        new, before = self.compiled, old.compiled if isinstance(old, LevelEntry) else None
        if new and before:
            changes = compare_documents(before, new)
        elif new and not isinstance(old, LevelEntry):
            changes = against_policy(old.values, new) if new.is_exact else [level_change()]
        else:
            return comparison([Change("mixed", "other", "one side is not a valid document")])
        return comparison(changes or [remark("notes, order or spelling changed, same access")])

    def as_unordered(self) -> Comparison:
        return Comparison("mixed", [level_change()])

    def listing(self, effect: Verdict = "wider") -> Comparison:
        unknown = [Change(effect, "other", "it is not a valid document")]
        changes = list_document(self.compiled, effect) if self.compiled else unknown
        return Comparison(effect, comparison(changes).changes)


def _is_as_contain_builds_it(values: Table) -> bool:
    """`sharness-ai contain` hashes a document that it makes from its flags."""
    keys = "agent", "workspace", "sites", "secrets", "profile"
    always = {"pbp", *(f"contain.{key}" for key in keys)}
    stated = values["fields"].keys() - {f"contain.budget.{cap}" for cap in BLANK_CAPS}
    return stated == always and identical(values["fields"]["pbp"], 1)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ json = {literal(value['json'])} }}"
    if isinstance(value, list):
        return "[\n" + "".join(f"  {_toml(item)},\n" for item in value) + "]" if value else "[]"
    return literal(value) if isinstance(value, str) else json.dumps(value)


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
    holder = document.get("contain") if document["level"] == 5 else document
    names = map(holder.get, _NAMING_KEYS[document["level"]]) if isinstance(holder, dict) else ()
    return next((name for name in names if name and isinstance(name, str)), None)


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
        is_bare = key.replace("-", "_").isidentifier() and key.isascii()
        route = *above, key if is_bare else literal(key)
        if isinstance(value, dict) and value:
            yield from _fields(value, route)
        else:
            spelled = value if is_plain(value) else {"json": canonical(value).decode()}
            yield ".".join(map(str, route)), spelled
