"""The bundle's hash (qed's ADR-0004), and the short form of each rule that the lock keeps."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import rfc8785

from sharness_lint.formats.qed.condition import Condition
from sharness_lint.formats.qed.rule_files.declarations import Fields

_WORDING = ("name", "message", "fix", "compliance")


def encoded(rules: Mapping[str, Fields]) -> dict[str, bytes]:
    """Each rule's canonical JSON. A built-in rule's serves every bundle that leaves it alone."""
    return {rule_id: rfc8785.dumps(rule) for rule_id, rule in rules.items()}


def canonical(default_verdict: str, rules: Mapping[str, bytes]) -> bytes:
    ordered = b",".join(rules[rule_id] for rule_id in sorted(rules))
    return b'{"default_verdict":"%b","rules":[%b]}' % (default_verdict.encode(), ordered)


def digest(canonical_bytes: bytes) -> str:
    return sha256(canonical_bytes).hexdigest()


def outline(rule: Fields) -> Fields:
    """A rule as the lock keeps it: what decides is spelled out, the wording digested."""
    line = {
        **{key: rule[key] for key in ("verdict", "mode", "severity")},
        "disabled": rule["disabled"] or None,
        "reason": rule["reason"],
        "applies_to": _without_nulls(rule["applies_to"]) or None,
        "approval": rule["approval"] and _without_nulls(rule["approval"]),
        "when": rule["when"] and _condition(rule["when"]).text(),
        "wording": _short_digest([rule[key] for key in _WORDING]),
    }
    return _without_nulls(line)


def _condition(node: Fields) -> Condition:
    operator, operand = next(item for item in node.items() if item[0] != "field")
    if "field" in node:
        return Condition(operator, node["field"], rfc8785.dumps(operand).decode())
    branches = [operand] if operator == "not" else operand
    return Condition(operator, branches=tuple(map(_condition, branches)))


def _without_nulls(members: Fields) -> Fields:
    return {key: value for key, value in members.items() if value is not None}


def _short_digest(value: Any) -> str:
    return digest(rfc8785.dumps(value))[:32]
