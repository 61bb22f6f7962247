"""A bundle's table in the lock."""

from typing import Any

from sharness_lint.core.change import Comparison, comparison
from sharness_lint.core.entry import (
    Check,
    Entry,
    Table,
    list_of,
    matching,
    table_of,
    table_problem,
)
from sharness_lint.core.source import Source
from sharness_lint.core.text import literal
from sharness_lint.formats.qed.approvers import Outline
from sharness_lint.formats.qed.compare import compare_bundles, list_bundle

# The values are spelled out here, since they describe a released format.
_VERDICT = matching("ALLOW|REQUIRE_APPROVAL|BLOCK")
_RULE_CHECKS: dict[str, Check] = {
    "verdict": _VERDICT,
    "mode": matching("shadow|enforce"),
    "severity": matching("LOW|MEDIUM|HIGH|CRITICAL"),
    "disabled": lambda value: value is True,
    "reason": lambda value: type(value) is str,
    "applies_to": table_of(list_of(str)),
    "approval": table_of(lambda value: type(value) is str or list_of(str)(value)),
    **dict.fromkeys(("when", "wording"), matching("[0-9a-f]{32}")),
}


def _is_rule(line: Any) -> bool:
    """Whether this is a sound rule. A built-in one has no wording, and only what is altered."""
    required = {"verdict", "mode", "severity"} if type(line) is dict and "wording" in line else ()
    return not table_problem(line, _RULE_CHECKS, optional=_RULE_CHECKS.keys() - required)


_CHECKS: dict[str, Check] = {
    "hash": matching("[0-9a-f]{64}"),
    "default_verdict": _VERDICT,
    "builtin": matching("[0-9a-f]{64}|none"),
    "rules": table_of(_is_rule),
}


class BundleEntry(Entry):
    kind = "bundle"
    id_pointer = ("instance_id",)
    builtin_rules: dict[str, Outline] | None = None  # known for a bundle that was read from files

    @staticmethod
    def lines(values: Table) -> list[str]:
        lines = [f"{key} = {_value(value)}" for key, value in values.items() if key != "rules"]
        rules = values.get("rules", {})
        return lines + [f"rules.{literal(key)} = {_value(line)}" for key, line in rules.items()]

    @staticmethod
    def problem(table: object) -> str | None:
        return table_problem(table, _CHECKS, optional=("rules",))

    def compare(self, old: Entry) -> Comparison:
        return compare_bundles(old.values, self.values, self.builtin_rules or {})

    def as_added(self) -> Comparison:
        return comparison(list_bundle(self.values, "+"))

    def as_removed(self) -> Comparison:
        return comparison(list_bundle(self.values, "-"))

    def source(self, data: bytes) -> Source:
        from sharness_lint.formats.qed.yaml_file import YamlFile

        config = YamlFile(self.path)
        config.load(data)
        return config


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    return "true" if value is True else literal(value)
