"""The bundle's hash (qed's ADR-0004), and the short form of each rule that the lock keeps."""

from hashlib import sha256
from typing import Any

import rfc8785

from sharness_lint.formats.qed.declarations import Fields

_WORDING = ("name", "message", "fix", "compliance")


def canonical(default_verdict: str, rules: dict[str, Fields]) -> bytes:
    ordered = [rules[rule_id] for rule_id in sorted(rules)]
    return rfc8785.dumps({"default_verdict": default_verdict, "rules": ordered})


def digest(canonical_bytes: bytes) -> str:
    return sha256(canonical_bytes).hexdigest()


def outline(rule: Fields) -> Fields:
    """A rule as the lock keeps it: what can be ordered is spelled out, the rest digested."""
    line = {
        **{key: rule[key] for key in ("verdict", "mode", "severity")},
        "disabled": rule["disabled"] or None,
        "reason": rule["reason"],
        "applies_to": _without_nulls(rule["applies_to"]) or None,
        "approval": rule["approval"] and _without_nulls(rule["approval"]),
        "when": rule["when"] and _short_digest(rule["when"]),
        "wording": _short_digest([rule[key] for key in _WORDING]),
    }
    return _without_nulls(line)


def _without_nulls(members: Fields) -> Fields:
    return {key: value for key, value in members.items() if value is not None}


def _short_digest(value: Any) -> str:
    # 128 bits: with fewer, an author could craft two conditions that review takes for one.
    return digest(rfc8785.dumps(value))[:32]
