"""Findings for programs."""

import json
from collections.abc import Sequence

from sharness_lint.core.change import LAUNCH, SETTINGS, Change, PolicyReview, overall
from sharness_lint.core.finding import Finding
from sharness_lint.core.paths import relative
from sharness_lint.report import Context


def dump(document: object) -> str:
    """ASCII only, and without the `##[` that would start a command in a CI log."""
    return json.dumps(document, indent=2).replace("##[", "##\\u005b") + "\n"


def as_json(findings: Sequence[Finding], context: Context) -> str:
    return dump({"version": 1, "findings": [_record(f, context.unsafe_fixes) for f in findings]})


def render_review(reviews: Sequence[PolicyReview], excluded: int = 0, **more: object) -> str:
    document = {
        "version": 1,
        "verdict": overall(review.verdict for review in reviews),
        "policies": [_review(own) for own in reviews if own.kind not in (SETTINGS, LAUNCH)],
        "launches": [_review(review) for review in reviews if review.kind == LAUNCH],
        "settings": [_review(review) for review in reviews if review.kind == SETTINGS],
        "excluded": excluded,
    }
    return dump(document | more)


def _review(review: PolicyReview) -> dict[str, object]:
    return {
        "id": review.id,
        **({"kind": review.kind} if review.kind != "policy" else {}),
        **({"ceiling": True} if review.is_ceiling else {}),
        **({"project": review.project} if review.project else {}),
        "path": relative(review.path) if review.path else None,
        **({"line": review.line} if review.line else {}),
        "status": review.status,
        "verdict": review.verdict,
        "risky": review.is_risky,
        "old_hash": review.old_hash or None,
        "new_hash": review.new_hash or None,
        "changes": [change_record(change) for change in review.changes],
    }


def change_record(change: Change) -> dict[str, object]:
    return {
        "effect": change.effect,
        "field": change.field,
        "text": change.text,
        **({"lines": change.lines} if change.lines else {}),
        "rules": change.rules,
        "reasons": [risk.reason for risk in change.risks],
    }


def _record(finding: Finding, unsafe_fixes: bool) -> dict[str, object]:
    return {
        "path": relative(finding.path),
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "code": finding.rule.code,
        "name": finding.rule.name,
        "severity": finding.rule.severity,
        "message": finding.one_line(),
        "pointer": finding.pointer,
        **({"policy": finding.policy} if finding.policy else {}),
        **({"grant": finding.grant.text} if finding.grant else {}),
        "fixable": finding.fixable == "safe" or (finding.fixable == "unsafe" and unsafe_fixes),
    }
