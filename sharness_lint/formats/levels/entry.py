"""A level document's table in the lock."""

import json
from typing import Any

from sharness_lint.core.change import Change, Comparison, Verdict, comparison
from sharness_lint.core.entry import Check, Entry, Table, matching, table_of, table_problem
from sharness_lint.core.text import literal, word
from sharness_lint.formats.document import DocumentEntry, Examined
from sharness_lint.formats.levels.document import is_plain, name_of, read_document, refusal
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

    __slots__ = ()
    kind, noun = "level", "level document"
    id_pointer = ("level",)
    claimed_id, refusal_when_named = staticmethod(name_of), staticmethod(refusal)

    @classmethod
    def examine(cls, file: PolicyFile, path: str, advice: frozenset[str]) -> Examined:
        (values, faults), name = read_document(file), name_of(file)
        if not (values and name):
            return None, faults
        return cls(name, values["hash"], path, None, values, canonical(file.scan.value)), faults

    @staticmethod
    def lines(values: Table) -> list[str]:
        fields = (
            f"fields.{literal(key)} = {_toml(item)}" for key, item in values["fields"].items()
        )
        return [f'hash = "{values["hash"]}"', f"level = {values['level']}", *fields]

    @staticmethod
    def problem(table: object) -> str | None:
        return table_problem(table, _CHECKS, optional=())

    def same_as(self, other: Entry) -> bool:
        return super().same_as(other) and identical(self.values, other.values)  # 1 is not true

    def compare(self, old: Entry) -> Comparison:
        """Nothing says what a field grants, so every change is mixed."""
        before, after = _all_fields(old), _all_fields(self)
        changes = [
            Change("mixed", name, f"{word(name)}: {_spell(was)} -> {_spell(now)}", was, now)
            for name in {**before, **after}
            if not identical(was := before.get(name), now := after.get(name))
        ]
        unseen = Change("mixed", "other", "changed in a way the lock does not show")
        return comparison(changes or [unseen])

    def as_added(self) -> Comparison:
        return self._listing("wider", "+")

    def as_removed(self) -> Comparison:
        return self._listing("narrower", "-")

    def _listing(self, effect: Verdict, sign: str) -> Comparison:
        fields = ((name, value) for name, value in _all_fields(self).items() if name != "pbp")
        return comparison(Change(effect, n, f"{sign} {word(n)}: {_spell(v)}") for n, v in fields)


def _all_fields(entry: Entry) -> Table:
    return {"level": entry.values["level"], **entry.values["fields"]}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ json = {literal(value['json'])} }}"
    if isinstance(value, list):
        return "[\n" + "".join(f"  {_toml(item)},\n" for item in value) + "]" if value else "[]"
    return literal(value) if isinstance(value, str) else json.dumps(value)


def _spell(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_spell, value))}]"
    return "unset" if value is None else value["json"] if isinstance(value, dict) else _toml(value)
