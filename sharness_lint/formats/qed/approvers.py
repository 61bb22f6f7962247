"""Who can approve an action. qed pools the approvers of every rule that matches, shadow or not."""

from typing import Any

Outline = dict[str, Any]

_EXACT_LISTS = ("kinds", "environments")  # the other keys of `applies_to` hold globs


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
        self._guards = {
            rule_id: rule
            for rule_id, rule in sorted(rules.items())
            if approvers(rule) and (is_pooled(rule) if shadows_count else asks(rule))
        }

    def joined_by(self, rule_id: str, rule: Outline) -> str | None:
        """A guard that may match together with this rule, which would add to its approvers."""
        newcomers = set(approvers(rule))
        if not (newcomers and is_pooled(rule)):
            return None
        for guard_id, guard in self._guards.items():
            adds = guard_id != rule_id and not newcomers.issubset(approvers(guard))
            if adds and _may_overlap(rule, guard):
                return guard_id
        return None


def _may_overlap(one: Outline, other: Outline) -> bool:
    first, second = one.get("applies_to", {}), other.get("applies_to", {})
    shared = (key for key in _EXACT_LISTS if key in first and key in second)
    return not any(set(first[key]).isdisjoint(second[key]) for key in shared)
