"""Findings for a CI service: GitHub's annotations, GitLab's Code Quality, and SARIF 2.1.0."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from urllib.parse import quote

from sharness_lint.core.finding import Finding
from sharness_lint.core.rule import Rule
from sharness_lint.core.text import visible
from sharness_lint.core.version import __version__
from sharness_lint.report import Context, Paint
from sharness_lint.report.json import dump
from sharness_lint.report.manual import explanation
from sharness_lint.report.review_text import change_lines

_SEVERITIES = {"error": "critical", "warning": "minor"}
_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_MOST_RESULTS = 25_000  # GitHub refuses a run with more


def as_github(findings: Sequence[Finding], context: Context) -> str:
    return "".join(_annotation(f, context.repository_path(f.path)) for f in findings)


def _annotation(finding: Finding, path: str) -> str:
    fields = {"file": path, "line": finding.line, "endLine": finding.end_line}
    if finding.line == finding.end_line:  # GitHub drops the columns of anything longer
        fields |= {"col": finding.column, "endColumn": finding.end_column}
    fields["title"] = f"{finding.rule.code} {finding.rule.name}"
    properties = ",".join(f"{name}={_property(str(value))}" for name, value in fields.items())
    lines = finding.message, *change_lines(finding.changes, Paint()), f"help: {finding.help}"
    message = "\n".join(lines)
    return f"::{finding.rule.severity} {properties}::{_data(message)}\n"


def _data(text: str) -> str:
    return visible(re.sub("[%\r\n]", lambda found: f"%{ord(found[0]):02X}", text))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def as_gitlab(findings: Sequence[Finding], context: Context) -> str:
    issues = [
        {
            "description": finding.one_line(),
            "check_name": finding.rule.code,
            "fingerprint": fingerprint,
            "severity": _SEVERITIES[finding.rule.severity],
            "location": {"path": path, "lines": {"begin": finding.line}},
        }
        for finding, path, fingerprint in _fingerprinted(findings, context)
    ]
    return dump(issues)


def as_sarif(findings: Sequence[Finding], context: Context) -> str:
    """With all that GitHub code scanning requires."""
    results = list(_fingerprinted(findings, context))
    if (left_out := len(results) - _MOST_RESULTS) > 0:
        results = sorted(results, key=lambda result: _rank(result[0]))[:_MOST_RESULTS]
    rules = sorted({finding.rule for finding, _, _ in results})
    driver = {"name": "sharness-lint", "version": __version__, "rules": list(map(_rule, rules))}
    run: dict[str, object] = {
        "tool": {"driver": driver},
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


def _fingerprinted(
    findings: Sequence[Finding], context: Context
) -> Iterator[tuple[Finding, str, str]]:
    """Each finding with its path and an identity that survives moving lines."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in findings:
        path = context.repository_path(finding.path)
        identity = finding.rule.code, path, finding.pointer
        seen[identity] += 1
        text = "\0".join((*identity, str(seen[identity])))
        yield finding, path, sha256(text.encode(errors="surrogatepass")).hexdigest()
