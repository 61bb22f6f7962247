"""From rule files to definitions, overrides and disables, each checked on its own."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sharness_lint.core.text import quoted
from sharness_lint.formats.qed import rules, schema
from sharness_lint.formats.qed.rule_files.compliance import Catalogue
from sharness_lint.formats.qed.rule_files.predicate import check_hashable, check_predicate
from sharness_lint.formats.qed.yaml_file import Place, YamlFile, step

Fields = dict[str, Any]

_DISABLE_KEYS = frozenset(("rule_id", "disabled", "reason", "disabled_by"))


class Declaration(NamedTuple):
    rule_id: str
    fields: Fields  # what it sets
    place: Place  # of the list item


class Declarations:
    """What the rule files declare, in reading order."""

    def __init__(self, catalogue: Catalogue | None) -> None:
        self._catalogue = catalogue
        self.definitions: list[Declaration] = []
        self.overrides: list[Declaration] = []
        self.disables: list[Declaration] = []
        self.invalid_ids: set[str] = set()
        self.incomplete = False  # a file could not be read, so any id may be defined

    def read(self, document: YamlFile) -> None:
        self.incomplete |= not document.loaded
        for item, place in _items(document):
            if not isinstance(item, dict):
                message = f"qed drops this item: it is {place.describe(item)}, not a mapping"
                place.report(rules.CONTENT_IGNORED, message, "write a rule here, or remove it")
            elif not isinstance(item.get("rule_id"), str):
                message = 'the entry has no "rule_id" that is a string'
                help = "add one, such as OPS-001"
                place.at("rule_id").report(rules.MISSING_RULE_ID, message, help)
            elif "override" in item:
                self._override(item, place)
            elif item.keys() <= _DISABLE_KEYS:
                self._disable(item, place)
            else:
                self._definition(item, place)

    def _override(self, item: Fields, place: Place) -> None:
        for key in [step(key) for key in item if key not in ("rule_id", "override")]:
            message = f'qed drops {quoted(key)}, because it stands beside "override"'
            help = "move it inside, if an override can set it; a disable is an entry of its own"
            place.at(key).report(rules.OVERRIDE_SIBLING, message, help, at_key=True)
        inner = place.at("override")
        override = schema.read_override(item["override"], inner, rules.INVALID_OVERRIDE)
        if override is not schema.INVALID:
            fields = {name: value for name, value in override.items() if value is not None}
            _check_fields(fields, inner)
            self.overrides.append(Declaration(item["rule_id"], fields, place))

    def _disable(self, item: Fields, place: Place) -> None:
        name = item["rule_id"]
        reason = item["reason"] if isinstance(item.get("reason"), str) else None
        if reason and not schema.truth(item.get("disabled")):
            message = f"this entry switches {quoted(name)} off, though it does not say so"
            help = "write `disabled: true`; to keep the rule on, delete the entry"
            place.at("disabled").report(rules.DISABLE_MISREAD, message, help)
        check_hashable(reason, place.at("reason"))
        self.disables.append(Declaration(name, {"disabled": True, "reason": reason}, place))

    def _definition(self, item: Fields, place: Place) -> None:
        if isinstance(item.get("when"), dict):
            check_predicate(item["when"], place.at("when"))
        elif item.get("when", "absent") is None:
            message = '"when" is empty, so the rule fires on everything in its scope'
            help = "indent the condition below it, or remove the key"
            place.at("when").report(rules.EMPTY_WHEN, message, help, at_key=True)
        definition = schema.read_definition(item, place, rules.INVALID_RULE)
        if definition is schema.INVALID:
            self.invalid_ids.add(item["rule_id"])
            return
        fields = {key: definition[key] for key in schema.HASHED_KEYS}
        _check_fields(fields, place)
        if self._catalogue:
            self._catalogue.check(fields["compliance"], place.at("compliance"))
        self.definitions.append(Declaration(item["rule_id"], fields, place))


def _check_fields(fields: Fields, place: Place) -> None:
    check_hashable({key: value for key, value in fields.items() if key != "when"}, place)
    for name, values in fields.get("applies_to", {}).items():
        if values == []:
            message = f'"{name}" is empty, so the rule applies to nothing'
            help = "to switch a rule off, disable it with a reason"
            place.at("applies_to", name).report(rules.EMPTY_LIST, message, help)


def _items(document: YamlFile) -> Iterator[tuple[object, Place]]:
    value, place = document.value, document.top
    if isinstance(value, dict) and isinstance(value.get("rules"), list):
        _check_beside_rules(value, place)
        value, place = value["rules"], place.at("rules")
    if isinstance(value, list):
        yield from ((item, place.at(index)) for index, item in enumerate(value))
    elif value is not None and not _is_meant_to_be_ignored(value, document):
        help = "write a list of rules, each starting with a dash, at the top or under `rules`"
        message = "qed finds no rules in this file"
        place.at("rules").report(rules.CONTENT_IGNORED, message, help, at_key=True)


def _check_beside_rules(members: Fields, place: Place) -> None:
    for key, value in members.items():
        first = value[0] if isinstance(value, list) and value else value
        holds_entries = key != "rules" and isinstance(first, dict) and "rule_id" in first
        is_lost = holds_entries and not place.document.holds_anchor((step(key),))
        if is_lost or key in ("default_verdict", "mode"):
            message = f'qed ignores {quoted(step(key))} beside "rules"'
            help = "entries belong under `rules`, and settings in qed.yaml"
            place.at(step(key)).report(rules.CONTENT_IGNORED, message, help, at_key=True)


def _is_meant_to_be_ignored(value: object, document: YamlFile) -> bool:
    """One of qed's test files, or nothing but anchors."""
    return isinstance(value, dict) and (
        "cases" in value or all(document.holds_anchor((step(key),)) for key in value)
    )
