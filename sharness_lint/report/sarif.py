"""A SARIF 2.1.0 log, with all that GitHub code scanning requires."""

import os
from collections.abc import Sequence
from urllib.parse import quote

from sharness_lint.core.finding import Finding
from sharness_lint.core.rule import Rule
from sharness_lint.core.version import __version__
from sharness_lint.report import Context
from sharness_lint.report.fingerprints import fingerprinted
from sharness_lint.report.json import dump
from sharness_lint.report.manual import explanation

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


_MOST_RESULTS = 25_000  # GitHub refuses a run with more


def render(findings: Sequence[Finding], context: Context) -> str:
    results = list(fingerprinted(findings, context))
    if (left_out := len(results) - _MOST_RESULTS) > 0:
        results = sorted(results, key=lambda result: _rank(result[0]))[:_MOST_RESULTS]
    rules = sorted({finding.rule for finding, _, _ in results})
    run = {
        "tool": {
            "driver": {
                "name": "sharness-lint",
                "version": __version__,
                "rules": [_rule(rule) for rule in rules],
            }
        },
        "columnKind": "unicodeCodePoints",
        "results": [_result(*item, rules) for item in results],
    }
    if left_out > 0:
        note = {"level": "warning", "message": _message(f"{left_out:,} more results are left out.")}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [note]}]
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rank(finding: Finding) -> tuple[bool, bool]:
    """Risky gains are cut last, and errors before them."""
    return not any(change.is_risky for change in finding.changes), finding.rule.severity != "error"


def _message(text: str) -> dict[str, str]:
    # Single braces would be read as placeholders.
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": _message(rule.name.replace("-", " ").capitalize()),
        "fullDescription": _message(rule.reason),
        "help": _message(explanation(rule)),
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding, path: str, fingerprint: str, rules: list[Rule]) -> dict[str, object]:
    region = {
        "startLine": finding.line,
        "startColumn": finding.column,
        "endLine": finding.end_line,
        "endColumn": finding.end_column,
    }
    location = {"artifactLocation": {"uri": quote(os.fsencode(path))}, "region": region}
    # Square brackets could spell a link.
    text = f"{finding.one_line()}; {finding.help}".replace("](", "\\](")
    return {
        "ruleId": finding.rule.code,
        "ruleIndex": rules.index(finding.rule),
        "level": finding.rule.severity,
        "message": _message(text),
        "locations": [{"physicalLocation": location}],
        # Not primaryLocationLineHash: GitHub's upload action computes that one itself.
        "partialFingerprints": {"sharnessLint/v1": fingerprint},
    }
