"""A level document's table in the lock."""

import json
from functools import cached_property
from typing import Any

from sharness_lint.core.change import Change, Comparison, Verdict, comparison, remark
from sharness_lint.core.entry import (
    COMPILED,
    CONTAINED,
    Check,
    Entry,
    Key,
    Table,
    matching,
    table_of,
    table_problem,
)
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import literal
from sharness_lint.formats.document import DocumentEntry, Examined
from sharness_lint.formats.levels.compare import (
    against_policy,
    compare_documents,
    level_change,
    list_document,
)
from sharness_lint.formats.levels.compiled import Compiled
from sharness_lint.formats.levels.document import document_of, is_plain, name_of, read_document
from sharness_lint.formats.levels.shape import BLANK_CAPS
from sharness_lint.formats.v0.canonical import canonical
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import identical

_CHECKS: dict[str, Check] = {
    "hash": matching("sha256:[0-9a-f]{64}"),
    "level": lambda value: type(value) is int and value in (3, 4, 5),
    "fields": table_of(
        lambda value: (
            is_plain(value) or not table_problem(value, {"json": matching("(?s).*")}, optional=())
        )
    ),
}


class LevelEntry(DocumentEntry):
    """Its values are the hash, the level, and every other field under its dotted name."""

    kind, noun = "level", "level document"
    id_pointer, id_noun = ("level",), "name"

    @classmethod
    def examine(cls, file: PolicyFile, path: str, advice: frozenset[str]) -> Examined:
        values, faults = read_document(file)
        if not values:
            return None, faults
        name = name_of(file.value) or ""
        entry = cls(name, values["hash"], path, None, values, canonical(file.value))
        return entry, faults + (Compiled(file.value, name).advice(advice) if advice else [])

    @staticmethod
    def claimed_id(file: PolicyFile) -> str | None:
        return name_of(file.value)

    @staticmethod
    def lines(values: Table) -> list[str]:
        fields = (
            f"fields.{literal(key)} = {_toml(item)}" for key, item in values["fields"].items()
        )
        return [f'hash = "{values["hash"]}"', f"level = {values['level']}", *fields]

    @staticmethod
    def problem(table: object) -> str | None:
        return table_problem(table, _CHECKS, optional=())

    @cached_property
    def compiled(self) -> Compiled | None:
        """None for a refused document, which an earlier release would lock."""
        document = document_of(self.values)
        return Compiled(document, self.id) if document else None

    def same_as(self, other: Entry) -> bool:
        # 1 is not true. Equal text cannot hide that.
        return super().same_as(other) and (
            self.text == other.text or identical(self.values, other.values)
        )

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

    def as_added(self) -> Comparison:
        return self._listing("wider")

    def as_removed(self) -> Comparison:
        return self._listing("narrower")

    def _listing(self, effect: Verdict) -> Comparison:
        unknown = [Change(effect, "other", "it is not a valid document")]
        changes = list_document(self.compiled, effect) if self.compiled else unknown
        return Comparison(effect, comparison(changes).changes)


def _is_as_contain_builds_it(values: Table) -> bool:
    """`sharness-ai contain` hashes a document that it makes from its flags."""
    always = {
        "pbp",
        *(f"contain.{key}" for key in ("agent", "workspace", "sites", "secrets", "profile")),
    }
    stated = values["fields"].keys() - {f"contain.budget.{cap}" for cap in BLANK_CAPS}
    return stated == always and identical(values["fields"]["pbp"], 1)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ json = {literal(value['json'])} }}"
    if isinstance(value, list):
        return "[\n" + "".join(f"  {_toml(item)},\n" for item in value) + "]" if value else "[]"
    return literal(value) if isinstance(value, str) else json.dumps(value)
