"""Workflow commands that GitHub Actions turns into annotations."""

import re
from collections.abc import Sequence

from sharness_lint.core.finding import Finding
from sharness_lint.core.text import visible
from sharness_lint.report import Context
from sharness_lint.report.colour import Paint
from sharness_lint.report.review_text import change_lines


def render(findings: Sequence[Finding], context: Context) -> str:
    return "".join(_annotation(f, context.repository_path(f.path)) for f in findings)


def _annotation(finding: Finding, path: str) -> str:
    fields = {"file": path, "line": finding.line, "endLine": finding.end_line}
    if finding.line == finding.end_line:  # GitHub drops the columns of anything longer
        fields |= {"col": finding.column, "endColumn": finding.end_column}
    fields["title"] = f"{finding.rule.code} {finding.rule.name}"
    properties = ",".join(f"{name}={_property(str(value))}" for name, value in fields.items())
    message = "\n".join(
        (finding.message, *change_lines(finding.changes, Paint()), f"help: {finding.help}")
    )
    return f"::{finding.rule.severity} {properties}::{_data(message)}\n"


def _data(text: str) -> str:
    return visible(re.sub("[%\r\n]", lambda found: f"%{ord(found[0]):02X}", text))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
