"""Whether a change to a bundle lets an agent do more. It works on the bundles' lock tables."""

from collections.abc import Iterator
from typing import Any

from sharness_lint.changes import Change, Comparison, Verdict, comparison, overall
from sharness_lint.qed.approvers import Guards, Outline, approvers, asks, is_pooled
from sharness_lint.text import word

Table = dict[str, Any]

_SOFTEST_FIRST = {
    "verdict": ("ALLOW", "REQUIRE_APPROVAL", "BLOCK"),
    "mode": ("shadow", "enforce"),
}


def compare_bundles(old: Table, new: Table, builtin: dict[str, Outline]) -> Comparison:
    """`builtin` is the new side's pack, which stands in for the old side's too."""
    changes = []
    before, after = old["default_verdict"], new["default_verdict"]
    if before != after:
        text = f"default verdict {before} -> {after}"
        changes.append(Change(_direction("verdict", before, after), "default_verdict", text))
    if old["builtin"] != new["builtin"]:
        text = f"built-in pack {old['builtin'][:12]} -> {new['builtin'][:12]}"
        changes.append(Change("mixed", "builtin", text))
    old_rules, new_rules = old.get("rules", {}), new.get("rules", {})
    whole = {key: _whole(old_rules.get(key), builtin.get(key)) for key in {*old_rules, *builtin}}
    guards = Guards(before, {key: rule for key, rule in whole.items() if rule})
    for rule_id in sorted(old_rules.keys() | new_rules.keys()):
        lines = old_rules.get(rule_id), new_rules.get(rule_id)
        if lines[0] != lines[1]:
            was, now = (_whole(line, builtin.get(rule_id)) for line in lines)
            for effect, text in _rule_changes(rule_id, was, now, before, guards):
                changes.append(Change(effect, rule_id, f"{word(rule_id)}: {text}"))
    # The hashes differ, so silence would mean that the old table had been edited.
    return comparison(
        changes or [Change("mixed", "other", "changed in a way the lock does not show")]
    )


def list_bundle(table: Table, sign: str) -> list[Change]:
    """An added bundle is new access. A removed one leaves qed on its defaults, with no rule of
    ours and nothing enforced. So both are wider."""
    items = [("default_verdict", f"default verdict {table['default_verdict']}")]
    for rule_id, line in table.get("rules", {}).items():
        items.append((rule_id, f"{word(rule_id)}: {_summary(line)}"))
    return [Change("wider", field, f"{sign} {text}") for field, text in items]


def _summary(line: Outline) -> str:
    if "wording" not in line:
        return f"alters the built-in rule's {', '.join(line)}"
    state = "disabled" if line.get("disabled") else line["mode"]
    return f"{line['verdict']}, {state}"


def _whole(line: Outline | None, builtin: Outline | None) -> Outline | None:
    if line and "wording" in line:
        return line
    return builtin and {**builtin, **(line or {})}


def _direction(field: str, before: str, after: str) -> Verdict:
    order = _SOFTEST_FIRST[field]
    return "wider" if order.index(after) < order.index(before) else "narrower"


def _rule_changes(
    rule_id: str, old: Outline | None, new: Outline | None, default_verdict: str, guards: Guards
) -> Iterator[tuple[Verdict, str]]:
    """A rule that is stricter in itself can still open a way, given the rest of the bundle."""
    for effect, text, field in _differences(old, new):
        if new and effect == "narrower":
            # The default applies only where no enforced rule matches.
            if (
                field in ("switch", "applies_to", "mode")
                and default_verdict == "BLOCK"
                and asks(new)
            ):
                yield "mixed", f"{text}; what the default blocked can now be approved"
                continue
            first_named = field == "approval" and old and not approvers(old)
            joins = field in ("switch", "applies_to") or first_named
            if joins and (guard := guards.joined_by(rule_id, new)):
                yield "mixed", f"{text}; its approvers join those of {word(guard)} where both match"
                continue
        yield effect, text


def _differences(old: Outline | None, new: Outline | None) -> Iterator[tuple[Verdict, str, str]]:
    """Each with its field. The "switch" is whether the rule is there and on."""
    was_on, is_on = (bool(rule and not rule.get("disabled")) for rule in (old, new))
    switch: Verdict = "equal" if was_on == is_on else "wider" if was_on else "narrower"
    if not (old and new):
        if rule := old or new:
            yield switch, f"{'added' if new else 'removed'} ({_summary(rule)})", "switch"
        return
    if was_on != is_on:
        text = "enabled" if is_on else f"disabled, because {word(new.get('reason', ''))}"
        yield switch, text, "switch"
    for field in ("verdict", "mode", "applies_to", "when", "approval", "severity"):
        if old.get(field) != new.get(field):
            effect, text = _field_change(field, old, new)
            # Across a switch, or while off, only the switch itself counts.
            yield effect if was_on and is_on else "equal", text, field
    if old["wording"] != new["wording"] or (
        was_on == is_on and old.get("reason") != new.get("reason")
    ):
        yield "equal", "wording changed", "wording"


def _field_change(field: str, old: Outline, new: Outline) -> tuple[Verdict, str]:
    before, after = old.get(field, {}), new.get(field, {})
    if field in _SOFTEST_FIRST:
        return _direction(field, before, after), f"{field} {before} -> {after}"
    if field == "when":
        return "mixed", "`when` changed"
    if field == "applies_to":
        keys = [key for key in {**before, **after} if before.get(key) != after.get(key)]
        effect = overall(_reach(before.get(key), after.get(key)) for key in keys)
        return effect, _listing(keys, before, after, absent="any")
    if field == "severity":  # recorded, but it decides nothing
        return "equal", f"severity {before} -> {after}"
    keys = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    # More approvers is wider, and none listed means anyone.
    people = _reach(approvers(new) or None, approvers(old) or None)
    effect = overall(people if key == "approvers" else "mixed" for key in keys)
    counts = is_pooled(old) and is_pooled(new)
    return effect if counts else "equal", _listing(keys, before, after, absent="unset")


def _reach(before: list[str] | None, after: list[str] | None) -> Verdict:
    """A rule that reaches less is wider. None reaches everything; globs compare as text."""
    lost = after is not None and (before is None or not set(before) <= set(after))
    gained = before is not None and (after is None or not set(after) <= set(before))
    return "mixed" if lost and gained else "wider" if lost else "narrower" if gained else "equal"


def _listing(keys: list[str], before: Outline, after: Outline, absent: str) -> str:
    def spell(value: str | list[str] | None) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(word, value))}]"
        return absent if value is None else word(value)

    return "; ".join(f"{word(k)} {spell(before.get(k))} -> {spell(after.get(k))}" for k in keys)
