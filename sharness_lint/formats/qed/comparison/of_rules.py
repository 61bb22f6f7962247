"""Whether a change to a bundle's rules lets an agent do more. It works on the lock's tables."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import islice, product
from typing import Any

from sharness_lint.core.change import Change, Verdict, overall
from sharness_lint.core.entry import Entry, Table
from sharness_lint.core.text import short_hash, word
from sharness_lint.formats.qed.comparison.conditions import Edit
from sharness_lint.formats.qed.condition import Text, contrast, parse
from sharness_lint.formats.qed.config.settings import direction
from sharness_lint.formats.qed.vocabulary import ENVIRONMENTS, KINDS, NO_PACK, is_softer

_FIELDS = ("verdict", "mode", "applies_to", "when", "approval", "severity")
_DIGEST_LENGTH = 32  # of a condition in a version 1 lock
Outline = dict[str, Any]
Ground = tuple[str, str]  # a kind of action and an environment


def compare_rules(old: Entry, new: Entry) -> list[Change]:
    """The changes to all that qed hashes."""
    before, after = old.values["builtin"], new.values["builtin"]
    is_same = old.values["hash"] == new.values["hash"]
    changes = [] if is_same and before == after else list(_rule_changes(old, new))
    if before != after:
        is_told = is_same or (None not in (_pack_of(old), _pack_of(new)) and bool(changes))
        text = f"built-in pack {short_hash(before)} -> {short_hash(after)}"
        changes.append(Change("equal" if is_told else "mixed", "builtin", text, before, after))
    if not (is_same or changes):  # the old table has been edited
        changes.append(Change("mixed", "other", "changed in a way the lock does not show"))
    return changes


def _pack_of(entry: Entry) -> dict[str, Outline] | None:
    """A bundle's built-in rules, if they are known."""
    if entry.values["builtin"] == NO_PACK:
        return {}
    return entry.shared.values["rules"] if entry.shared else None


def _of_rule(rule_id: str, effect: Verdict, text: str, old: Any = None, new: Any = None) -> Change:
    return Change(effect, rule_id, f"{word(rule_id)}: {text}", old, new, rule_id=rule_id)


def list_alterations(table: Table) -> list[str]:
    """What a bundle changes in the built-in rules."""
    altered = ((name, own) for name, own in table.get("rules", {}).items() if "wording" not in own)
    return [f"{word(name)}: {_summary(line)}" for name, line in altered]


def _summary(line: Outline) -> str:
    if "wording" not in line:
        return f"alters the built-in rule's {', '.join(line)}"
    state = "disabled" if line.get("disabled") else line["mode"]
    condition = f", when {_spell_when(line['when'])}" if "when" in line else ""
    return f"{line['verdict']}, {state}{condition}"


def _whole_rules(table: Table, builtin: dict[str, Outline]) -> dict[str, Outline]:
    """A line with no wording holds only what it alters in a built-in rule."""
    lines = table.get("rules", {})
    altered = {rule_id: {**rule, **lines.get(rule_id, {})} for rule_id, rule in builtin.items()}
    return altered | {rule_id: line for rule_id, line in lines.items() if "wording" in line}


def _direction(field: str, before: str, after: str) -> Verdict:
    return "wider" if is_softer(field, after, than=before) else "narrower"


def _way_opened(
    rule_id: str, field: str, old: Outline | None, new: Outline, default: str, guards: "Guards"
) -> str | None:
    reaches_further = field in ("switch", "applies_to", "when")
    # The default applies only where no enforced rule matches.
    if (reaches_further or field == "mode") and default == "BLOCK" and asks(new):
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
    for field in _FIELDS:
        before, after = old.get(field), new.get(field)
        if before != after and not (field == "when" and _is_one_condition(before, after)):
            effect, text = _field_change(field, old, new)
            # Across a switch, or while off, only the switch itself counts.
            yield effect if was_on and is_on else "equal", text, field
    has_another_reason = was_on == is_on and old.get("reason") != new.get("reason")
    if has_another_reason or old["wording"] != new["wording"]:
        yield "equal", "wording changed", "wording"


def _field_change(field: str, old: Outline, new: Outline) -> tuple[Verdict, str]:
    before, after = old.get(field, {}), new.get(field, {})
    if field in ("verdict", "mode"):
        return _direction(field, before, after), f"{field} {before} -> {after}"
    if field == "when":
        return _when_change(old.get(field), new.get(field))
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
    return direction(lost, gained)


def _when_change(old: Text | None, new: Text | None) -> tuple[Verdict, str]:
    """A rule that matches less is wider."""
    if not (old and new) or _is_digest(old) or _is_digest(new):
        text = f"when {_spell_when(old)} -> {_spell_when(new)}"
        return direction(bool(new), bool(old)), text
    before, after = parse(old), parse(new)
    edit, text = Edit(before, after), "when {} -> {}".format(*contrast(before, after))
    effect = direction(not edit.keeps_every_match(), not edit.adds_no_match())
    if effect in ("narrower", "equal") and edit.moves_a_regex_ahead():
        return "mixed", f"{text}; a regex that times out skips the branches after it: put it last"
    return effect, text


def _is_digest(when: Text | None) -> bool:
    return isinstance(when, str) and " " not in when


def _is_one_condition(old: Text | None, new: Text | None) -> bool:
    """Whether one is a condition and the other its digest, from a version 1 lock."""
    if not (old and new) or _is_digest(old) == _is_digest(new):
        return False
    text = parse(new if _is_digest(old) else old).canonical()
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:_DIGEST_LENGTH] in (old, new)


def _spell_when(when: Text | None) -> str:
    if not when:
        return "always"
    return "(not in the lock)" if _is_digest(when) else parse(when).spell()


def _listing(keys: list[str], before: Outline, after: Outline, absent: str) -> str:
    def spell(value: str | list[str] | None) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(word, value))}]"
        return absent if value is None else word(value)

    return "; ".join(f"{word(k)} {spell(before.get(k))} -> {spell(after.get(k))}" for k in keys)


def is_pooled(rule: Outline) -> bool:
    """Whether the rule's approvers count. Where an enforced BLOCK matches, nobody is asked."""
    return not rule.get("disabled") and (rule["verdict"], rule["mode"]) != ("BLOCK", "enforce")


def asks(rule: Outline) -> bool:
    return is_pooled(rule) and rule["mode"] == "enforce"


def approvers(rule: Outline) -> list[str]:
    named: list[str] = rule.get("approval", {}).get("approvers", [])
    return named


class Guards:
    """The rules that keep an approval to named people. qed pools all matching rules' people."""

    def __init__(self, default_verdict: str, rules: dict[str, Outline]) -> None:
        # Only where nobody else is named can a shadow rule's approvers be the whole pool.
        shadows_count = default_verdict == "REQUIRE_APPROVAL" or any(
            asks(rule) and not approvers(rule) for rule in rules.values()
        )
        self._guards: dict[Ground, dict[str, frozenset[str]]] = {}
        self._lacking: dict[tuple[Ground, str], list[str]] = {}
        for rule_id, rule in sorted(rules.items()):
            people = frozenset(approvers(rule))
            if people and (is_pooled(rule) if shadows_count else asks(rule)):
                for ground in _grounds(rule):
                    self._guards.setdefault(ground, {})[rule_id] = people

    def joined_by(self, rule_id: str, rule: Outline) -> str | None:
        """A guard that may match together with this rule, which would add to its approvers."""
        if not is_pooled(rule):
            return None
        pairs = product(_grounds(rule), approvers(rule))
        found = (guard for pair in pairs for guard in self._without(*pair) if guard != rule_id)
        return next(found, None)

    def _without(self, ground: Ground, person: str) -> list[str]:
        """The first two guards that do not name someone: one may be the rule that asks."""
        if (ground, person) not in self._lacking:
            guards = self._guards.get(ground, {}).items()
            lacking = (guard for guard, people in guards if person not in people)
            self._lacking[ground, person] = list(islice(lacking, 2))
        return self._lacking[ground, person]


def _grounds(rule: Outline) -> list[Ground]:
    """Where a rule can match. The other keys of `applies_to` hold globs, which may overlap."""
    scope = rule.get("applies_to", {})
    kinds = [kind for kind in KINDS if kind in scope.get("kinds", KINDS)]
    places = [name for name in ENVIRONMENTS if name in scope.get("environments", ENVIRONMENTS)]
    return list(product(kinds, places))


def _rule_changes(old: Entry, new: Entry) -> Iterator[Change]:
    before, after = old.values["default_verdict"], new.values["default_verdict"]
    if before != after:
        effect, text = _direction("verdict", before, after), f"default verdict {before} -> {after}"
        yield Change(effect, "default_verdict", text, before, after, ("default_verdict",))
    # Where a lock does not have a side's pack, the other's stands for it.
    old_pack, new_pack = _pack_of(old), _pack_of(new)
    if old_pack is None or new_pack is None or old.values["builtin"] == new.values["builtin"]:
        old_pack = new_pack = new_pack or old_pack or {}
    old_rules, new_rules = _whole_rules(old.values, old_pack), _whole_rules(new.values, new_pack)
    old_lines, new_lines = old.values.get("rules", {}), new.values.get("rules", {})
    guards = Guards(before, old_rules)
    for rule_id in sorted({*old_rules, *new_rules, *old_lines, *new_lines}):
        was, now = old_rules.get(rule_id), new_rules.get(rule_id)
        if not (was or now) and old_lines.get(rule_id) != new_lines.get(rule_id):
            yield _of_rule(rule_id, "mixed", "the built-in rule is altered in another way")
        if "wording" in old_lines.get(rule_id, ()) and rule_id in new_pack:
            # Our copy of the pack has the rule, but nothing shows that the running qed does.
            yield _of_rule(rule_id, "mixed", "now left to the built-in pack", was, now)
        for effect, text, field in _differences(was, now):
            # A rule that is stricter in itself can still open a way, given the rest of the bundle.
            is_stricter = effect == "narrower"
            way = is_stricter and now and _way_opened(rule_id, field, was, now, before, guards)
            values = (was.get(field), now.get(field)) if was and now and field in _FIELDS else None
            change = _of_rule(rule_id, effect, text, *(values or (was, now)))
            yield change._replace(effect="mixed", text=f"{change.text}; {way}") if way else change
