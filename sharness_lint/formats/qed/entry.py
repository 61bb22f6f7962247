"""The lock's tables for a bundle, and for the built-in pack that it builds on."""

from types import MappingProxyType
from typing import Any

from sharness_lint.core.change import Change, Comparison, Verdict, comparison
from sharness_lint.core.entry import (
    Block,
    Check,
    Entry,
    Table,
    list_of,
    matching,
    table_of,
    table_problem,
)
from sharness_lint.core.source import Source
from sharness_lint.core.text import counted, literal, quoted, word
from sharness_lint.formats.qed import dotted
from sharness_lint.formats.qed.comparison.of_rules import compare_rules, list_alterations
from sharness_lint.formats.qed.comparison.of_settings import (
    Pointers,
    compare_settings,
    list_settings,
)
from sharness_lint.formats.qed.condition import parse
from sharness_lint.formats.qed.config.file import ConfigFile
from sharness_lint.formats.qed.config.settings import SETTINGS, setting_name
from sharness_lint.formats.qed.vocabulary import NO_PACK

TESTED_VERSIONS = ("1.0.0",)

_WITHOUT_PACK = "without the built-in pack, this is not the policy_hash that qed records"
_SETTING_DEPTH = 5  # of the longest name


def untested_caveat(version: str | None) -> str | None:
    """What to say of a hash that was made with an installed qed, if its version is new to us."""
    if version is None or version in TESTED_VERSIONS:
        return None
    return (
        f"the installed qed is version {quoted(version)}, which sharness-lint is not tested with "
        f"(only {', '.join(TESTED_VERSIONS)}): it may record another hash"
    )


def _is_condition(text: Any) -> bool:
    try:
        return bool((type(text) is str or list_of(str)(text)) and parse(text).text() == text)
    except ValueError:
        return False


def _is_setting(value: Any, path: dotted.Path = ()) -> bool:
    if type(value) is dict:
        is_sound = (_is_setting(item, (*path, key)) for key, item in value.items())
        return bool(value) and len(path) < _SETTING_DEPTH and all(is_sound)
    if not (setting := SETTINGS.get(setting_name(path))):
        return False
    if isinstance(setting.default, bool):
        return type(value) is bool
    return bool(list_of(str)(value)) if setting.is_list else type(value) in (str, int, float)


# The values are spelled out here, since they describe a released format.
_VERDICT = matching("ALLOW|REQUIRE_APPROVAL|BLOCK")
_MODE = matching("shadow|enforce")
_DIGEST = matching("[0-9a-f]{32}")
_RULE_CHECKS: dict[str, Check] = {
    "verdict": _VERDICT,
    "mode": _MODE,
    "severity": matching("LOW|MEDIUM|HIGH|CRITICAL"),
    "disabled": lambda value: value is True,
    "reason": lambda value: type(value) is str,
    "applies_to": table_of(list_of(str)),
    "approval": table_of(lambda value: type(value) is str or list_of(str)(value)),
    "wording": _DIGEST,
}


def _rules(when: Check, *, may_alter: bool) -> Check:
    """A line that alters a built-in rule has no wording, and only what is altered."""
    checks = {**_RULE_CHECKS, "when": when}

    def is_rule(line: Any) -> bool:
        alters = may_alter and type(line) is dict and "wording" not in line
        required = () if alters else ("verdict", "mode", "severity", "wording")
        return not table_problem(line, checks, optional=checks.keys() - required)

    return table_of(is_rule)


_VERSION_1_CHECKS: dict[str, Check] = {
    "hash": matching("[0-9a-f]{64}"),
    "default_verdict": _VERDICT,
    "builtin": matching("[0-9a-f]{64}|none"),
    "rules": _rules(_DIGEST, may_alter=True),
}
_CHECKS: dict[str, Check] = {
    **_VERSION_1_CHECKS,
    "mode": _MODE,
    "settings": _is_setting,
    "rules": _rules(_is_condition, may_alter=True),
}
_PACK_CHECKS = {"rules": _rules(_is_condition, may_alter=False)}


class PackTable(Block):
    """The rules of a built-in pack. Its id is the pack's hash."""

    kind = "pack"
    checks = _PACK_CHECKS
    lines = staticmethod(dotted.lines)


class BundleEntry(Entry):
    """A table from version 1 of the lock is known by having no `mode`."""

    kind = noun = "bundle"
    id_pointer = ("instance_id",)
    checks, optional = _CHECKS, ("rules", "settings")
    # Known only for a bundle that was read from its files:
    pointers: Pointers = MappingProxyType({})  # where its config states each setting

    def __init__(self, *details: Any, **more: Any) -> None:
        super().__init__(*details, **more)
        self.mode, pack = self.values.get("mode"), self.values["builtin"]
        self.is_outdated = self.mode is None
        if pack == NO_PACK:
            self.hash_caveat = _WITHOUT_PACK
        elif not self.is_outdated:
            self.shared_key = PackTable.kind, pack

    @property
    def text(self) -> str:
        # A remark, so that it tells the lock's reader but does not have to match anywhere else.
        return super().text + (f"\n# Note: {self.caveat}." if self.caveat else "")

    @staticmethod
    def lines(values: Table) -> list[str]:
        if "mode" in values:
            return dotted.lines(values)
        rules = values.get("rules", {}).items()
        lines = dotted.lines({key: value for key, value in values.items() if key != "rules"})
        return lines + [f"rules.{literal(key)} = {dotted.spell_value(v)}" for key, v in rules]

    @classmethod
    def problem(cls, table: object) -> str | None:
        return table_problem(table, _VERSION_1_CHECKS, ("rules",)) and super().problem(table)

    def same_policy(self, other: Entry) -> bool:
        ours, theirs = self.values, other.values
        return all(ours.get(k) == theirs.get(k) for k in ("hash", "builtin", "mode", "settings"))

    def compare(self, old: Entry) -> Comparison:
        changes = [*self._setting_changes(old), *compare_rules(old, self)]
        if old.id != self.id:
            why = "qed refuses its existing store (InstanceMismatch), and its hook can fail open"
            text = f"instance_id {word(old.id)} -> {word(self.id)}: {why}"
            changes.insert(0, Change("mixed", "id", text, old.id, self.id, self.id_pointer))
        return comparison(changes)

    def _setting_changes(self, old: Entry) -> list[Change]:
        if self.is_outdated:
            lost = Change("mixed", "mode", "the lock no longer records the mode and the settings")
            return [] if old.is_outdated else [lost]
        if old.is_outdated:
            return list_settings(self.values, "equal", "not locked until now:", self.pointers)
        return list(compare_settings(old.values, self.values, self.pointers))

    def listing(self, effect: Verdict = "wider") -> Comparison:
        """A gain either way: with no bundle, qed runs on its defaults and enforces nothing."""
        values, rules = self.values, self.values.get("rules", {})
        sign = "+" if effect == "wider" else "-"
        own = counted(sum("wording" in rule for rule in rules.values()), "rule")
        mode = "" if self.is_outdated else f"mode {values['mode']}, "
        text = f"{sign} a bundle with {mode}default verdict {values['default_verdict']} and {own}"
        # Its own rules only restrict. These are what can let more through.
        settings = [] if self.is_outdated else list_settings(values, "wider", sign, {})[1:]
        altered = list_alterations(values)
        lines = [own.text for own in settings] + [f"{sign} {own}" for own in altered]
        return comparison([Change("wider", "bundle", text, lines=tuple(lines))])

    def files_read(self) -> list[str]:
        broker = self.values.get("settings", {}).get("broker", {})
        return list(filter(None, [broker.get("upstreams_file")]))

    def source(self, data: bytes) -> Source:
        config = ConfigFile(self.path)
        config.load(data)
        return config
