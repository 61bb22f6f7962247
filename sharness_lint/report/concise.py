"""One line for each finding."""

from collections.abc import Sequence

from sharness_lint.findings import Finding
from sharness_lint.project.paths import relative
from sharness_lint.report.colour import BOLD, DIM, SEVERITY, Paint
from sharness_lint.text import visible


def file_name(path: str) -> str:
    """Safe at the start of a line, where GitHub's runner takes `::` for a command."""
    name = visible(relative(path))
    return "./" + name if name.lstrip().startswith("::") else name


def headline(finding: Finding, message: str, paint: Paint) -> str:
    rule = finding.rule
    place = paint(BOLD, f"{file_name(finding.path)}:{finding.line}:{finding.column}:")
    label = paint(DIM, f"[{'warning: ' if rule.severity == 'warning' else ''}{rule.name}]")
    return f"{place} {paint(SEVERITY[rule.severity], rule.code)} {visible(message)} {label}"


def render(findings: Sequence[Finding], paint: Paint) -> str:
    return "".join(headline(finding, finding.one_line(), paint) + "\n" for finding in findings)
