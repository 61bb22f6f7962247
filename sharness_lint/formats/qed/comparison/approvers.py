"""Who can approve an action. qed pools the approvers of every rule that matches, shadow or not."""

from itertools import islice, product
from typing import Any

from sharness_lint.formats.qed.vocabulary import ENVIRONMENTS, KINDS

Outline = dict[str, Any]
Ground = tuple[str, str]  # a kind of action and an environment


def is_pooled(rule: Outline) -> bool:
    """Whether the rule's approvers count. Where an enforced BLOCK matches, nobody is asked."""
    return not rule.get("disabled") and (rule["verdict"], rule["mode"]) != ("BLOCK", "enforce")


def asks(rule: Outline) -> bool:
    return is_pooled(rule) and rule["mode"] == "enforce"


def approvers(rule: Outline) -> list[str]:
    named: list[str] = rule.get("approval", {}).get("approvers", [])
    return named


class Guards:
    """The rules of a bundle that keep an approval to named people."""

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
