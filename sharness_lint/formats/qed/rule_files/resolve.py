"""Applying all overrides, then all disables, and checking the rules that result."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from sharness_lint.core.text import nearest_word, quoted
from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.rule_files.declarations import Declaration, Declarations, Fields
from sharness_lint.formats.qed.vocabulary import is_softer
from sharness_lint.formats.qed.yaml_file import Place


class Resolved(NamedTuple):
    fields: Fields
    definition: Declaration
    setters: dict[str, Declaration]  # the last override or disable that set each field

    def place(self, field: str) -> Place:
        if field not in self.setters:
            return self.definition.place.at(field)
        inside = () if field in ("disabled", "reason") else ("override",)
        return self.setters[field].place.at(*inside, field)


def resolve(
    entries: Declarations,
    built_in: Mapping[str, Resolved],
    may_quote: Callable[[str], bool] = lambda _: True,
) -> dict[str, Resolved]:
    """The rules that the entries define or alter, by id. Faults go to the entries' documents."""
    resolved: dict[str, Resolved] = {}
    for entry in entries.definitions:
        if first := resolved.get(entry.rule_id) or built_in.get(entry.rule_id):
            message = f"{entry.rule_id} is already defined"
            help = partial(_where_first, first.definition, entry)
            entry.place.at("rule_id").report(rules.DUPLICATE_RULE_ID, message, help)
        else:
            resolved[entry.rule_id] = Resolved(dict(entry.fields), entry, {})

    @cache
    def suggestible() -> list[str]:
        is_open = cache(may_quote)
        paths = {key: rule.definition.place.document.path for key, rule in resolved.items()}
        return [*built_in, *(key for key, path in paths.items() if is_open(path))]

    for entry in (*entries.overrides, *entries.disables):
        if entry.rule_id not in resolved and (base := built_in.get(entry.rule_id)):
            fields, definition, setters = base
            resolved[entry.rule_id] = Resolved(dict(fields), definition, dict(setters))
        if rule := resolved.get(entry.rule_id):
            _apply(entry, rule)
        elif not (entries.incomplete or entry.rule_id in entries.invalid_ids):
            _report_missing_target(entry, suggestible)
    for rule in resolved.values():
        _check(rule)
    return resolved


def _where_first(first: Declaration, second: Declaration) -> str:
    if first.place == second.place:
        return "`policies` reaches this file twice; list it once"
    return f"the first is at {first.place.spell()}; choose another id, or write an override"


def _report_missing_target(entry: Declaration, known_ids: Callable[[], list[str]]) -> None:
    def lacks_pack() -> bool:
        return entry.rule_id.startswith("AG-") and not any(i.startswith("AG-") for i in known_ids())

    def help() -> str:
        if lacks_pack():
            return "AG- rules are in qed's built-in pack, which `qed-builtin` has to name"
        return "a definition needs a name, a message and a verdict"

    def guess() -> str:
        return "" if lacks_pack() else nearest_word(entry.rule_id, known_ids())

    message = f"no rule has the id {quoted(entry.rule_id)}"
    entry.place.at("rule_id").report(rules.OVERRIDE_TARGET_MISSING, message, help, guess=guess)


def _apply(entry: Declaration, rule: Resolved) -> None:
    for field, value in entry.fields.items():
        earlier = rule.setters.get(field)
        if earlier and earlier.fields[field] != value:
            message = f'two entries give {entry.rule_id} a different "{field}"; the last read wins'
            help = partial(_where_other, earlier)
            entry.place.at("rule_id").report(rules.ORDER_DEPENDENT, message, help)
        hardening = list(_hardening(field, rule.fields[field], value))
        for steps, how in hardening:
            help_text = "an override can only soften; to be stricter, write a rule of your own"
            place = entry.place.at("override", field, *steps)
            place.report(rules.OVERRIDE_HARDENING, f"the override {how}", help_text)
        if not hardening:
            rule.fields[field] = value
        rule.setters[field] = entry


def _where_other(earlier: Declaration) -> str:
    return f"the other is at {earlier.place.spell()}; keep one, so that file names do not decide"


def _hardening(field: str, now: object, wanted: object) -> Iterator[tuple[tuple[str, ...], str]]:
    if field == "verdict" and wanted == "ALLOW":
        yield (), "sets ALLOW; disable the rule instead"
    elif field in ("verdict", "mode") and is_softer(field, str(now), than=str(wanted)):
        yield (), f"turns {now} into {wanted}"
    elif field == "applies_to" and isinstance(now, dict) and isinstance(wanted, dict):
        for name, values in now.items():
            if values is not None and wanted[name] is None:
                yield (name,), f'drops "{name}", since it replaces all of applies_to'
            elif values is not None and not set(wanted[name]) <= set(values):
                yield (name,), f'adds to "{name}"'


def _check(rule: Resolved) -> None:
    fields, rule_id = rule.fields, rule.definition.rule_id
    if fields["verdict"] == "ALLOW":
        help = "write BLOCK or REQUIRE_APPROVAL; to exempt something, shrink the rule that stops it"
        rule.definition.place.at("verdict").report(rules.ALLOW_RULE, "a rule cannot allow", help)
    if fields["disabled"] and not fields["reason"]:
        message = f"{rule_id} is switched off without a reason"
        help = "add `reason`; an entry with only an id and `disabled` always switches off"
        rule.place("disabled").report(rules.DISABLED_WITHOUT_REASON, message, help)
    if fields["verdict"] == "REQUIRE_APPROVAL" and not (fields["approval"] or {}).get("approvers"):
        message = f"{rule_id} names no approvers, so anyone but the requester can approve"
        help = "list approval.approvers; an override replaces the whole approval block"
        if "approval" in rule.setters or (fields["approval"] and "verdict" not in rule.setters):
            rule.place("approval").report(rules.NO_APPROVERS, message, help, at_key=True)
        else:
            rule.place("verdict").report(rules.NO_APPROVERS, message, help)
