"""One line for each finding."""

from collections.abc import Sequence

from sharness_lint.core.finding import Finding
from sharness_lint.core.paths import file_name
from sharness_lint.core.text import visible
from sharness_lint.report import Context
from sharness_lint.report.colour import BOLD, DIM, SEVERITY, Paint


def headline(finding: Finding, message: str, paint: Paint) -> str:
    rule = finding.rule
    place = paint(BOLD, f"{file_name(finding.path)}:{finding.line}:{finding.column}:")
    label = paint(DIM, f"[{'warning: ' if rule.severity == 'warning' else ''}{rule.name}]")
    return f"{place} {paint(SEVERITY[rule.severity], rule.code)} {visible(message)} {label}"


def render(findings: Sequence[Finding], context: Context) -> str:
    return "".join(headline(f, f.one_line(), context.paint) + "\n" for f in findings)
