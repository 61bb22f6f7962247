"""Whether a change to a bundle lets an agent do more. It works on the bundles' lock tables."""

from collections.abc import Iterator

from sharness_lint.core.change import Change, Comparison, Verdict, comparison, overall
from sharness_lint.core.entry import Table
from sharness_lint.core.text import short_hash, word
from sharness_lint.formats.qed.approvers import Guards, Outline, approvers, asks, is_pooled
from sharness_lint.formats.qed.strictness import is_softer


def compare_bundles(old: Table, new: Table, builtin: dict[str, Outline]) -> Comparison:
    """The changes between two tables. `builtin`, the new side's pack, stands for both sides'."""
    changes = []
    before, after = old["default_verdict"], new["default_verdict"]
    if before != after:
        effect, text = _direction("verdict", before, after), f"default verdict {before} -> {after}"
        changes.append(Change(effect, "default_verdict", text, before, after, ("default_verdict",)))
    if old["builtin"] != new["builtin"]:
        text = f"built-in pack {short_hash(old['builtin'])} -> {short_hash(new['builtin'])}"
        changes.append(Change("mixed", "builtin", text, old["builtin"], new["builtin"]))
    old_rules, new_rules = _whole_rules(old, builtin), _whole_rules(new, builtin)
    guards = Guards(before, old_rules)
    for rule_id in sorted(old_rules.keys() | new_rules.keys()):
        was, now = old_rules.get(rule_id), new_rules.get(rule_id)
        for effect, text, field in _differences(was, now):
            # A rule that is stricter in itself can still open a way, given the rest of the bundle.
            way = effect == "narrower" and _way_opened(rule_id, field, was, now, before, guards)
            said = f"{word(rule_id)}: {text}"
            change = Change(effect, rule_id, said, was, now)
            changes.append(
                change._replace(effect="mixed", text=f"{said}; {way}") if way else change
            )
    # The hashes differ, so silence would mean that the old table had been edited.
    return comparison(
        changes or [Change("mixed", "other", "changed in a way the lock does not show")]
    )


def list_bundle(table: Table, sign: str) -> list[Change]:
    """All that a bundle holds, when it is added or removed.

    Both are wider: a removed bundle leaves qed on its defaults, with nothing enforced.
    """
    items = [("default_verdict", f"default verdict {table['default_verdict']}")]
    for rule_id, line in table.get("rules", {}).items():
        items.append((rule_id, f"{word(rule_id)}: {_summary(line)}"))
    return [Change("wider", field, f"{sign} {text}") for field, text in items]


def _summary(line: Outline) -> str:
    if "wording" not in line:
        return f"alters the built-in rule's {', '.join(line)}"
    state = "disabled" if line.get("disabled") else line["mode"]
    return f"{line['verdict']}, {state}"


def _whole_rules(table: Table, builtin: dict[str, Outline]) -> dict[str, Outline]:
    """A line with no wording holds only what it alters in a built-in rule."""
    lines = table.get("rules", {})
    altered = {rule_id: {**rule, **lines.get(rule_id, {})} for rule_id, rule in builtin.items()}
    return altered | {rule_id: line for rule_id, line in lines.items() if "wording" in line}


def _direction(field: str, before: str, after: str) -> Verdict:
    return "wider" if is_softer(field, after, than=before) else "narrower"


def _way_opened(
    rule_id: str,
    field: str,
    old: Outline | None,
    new: Outline | None,
    default_verdict: str,
    guards: Guards,
) -> str | None:
    if not new:
        return None
    reaches_further = field in ("switch", "applies_to")
    # The default applies only where no enforced rule matches.
    if (reaches_further or field == "mode") and default_verdict == "BLOCK" and asks(new):
        return "what the default blocked can now be approved"
    first_named = field == "approval" and old and not approvers(old)
    if (reaches_further or first_named) and (guard := guards.joined_by(rule_id, new)):
        return f"its approvers join those of {word(guard)} where both match"
    return None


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
    if field in ("verdict", "mode"):
        return _direction(field, before, after), f"{field} {before} -> {after}"
    if field == "when":
        return "mixed", "`when` changed"
    if field == "severity":  # recorded, but it decides nothing
        return "equal", f"severity {before} -> {after}"
    keys = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    if field == "applies_to":
        effect = overall(_reach(before.get(key), after.get(key)) for key in keys)
        return effect, _listing(keys, before, after, absent="any")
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
