"""One line for each finding."""

from collections.abc import Sequence

from sharness_lint.core.finding import Finding
from sharness_lint.core.paths import relative
from sharness_lint.core.text import visible
from sharness_lint.report import Context
from sharness_lint.report.colour import BOLD, DIM, SEVERITY, Paint


def file_name(path: str) -> str:
    """The name to print. GitHub's runner takes a line that starts with `::` for a command."""
    name = visible(relative(path))
    return "./" + name if name.lstrip().startswith("::") else name


def headline(finding: Finding, message: str, paint: Paint) -> str:
    rule = finding.rule
    place = paint(BOLD, f"{file_name(finding.path)}:{finding.line}:{finding.column}:")
    label = paint(DIM, f"[{'warning: ' if rule.severity == 'warning' else ''}{rule.name}]")
    return f"{place} {paint(SEVERITY[rule.severity], rule.code)} {visible(message)} {label}"


def render(findings: Sequence[Finding], context: Context) -> str:
    return "".join(headline(f, f.one_line(), context.paint) + "\n" for f in findings)
