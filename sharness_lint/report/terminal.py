"""Findings for people: each with a code frame and a help line, or each on one line."""

import re
from collections.abc import Sequence
from unicodedata import category, east_asian_width

from sharness_lint.core.finding import Finding
from sharness_lint.core.paths import file_name
from sharness_lint.core.text import escape_hidden, visible
from sharness_lint.report import BLUE, BOLD, DIM, SEVERITY, Context, Paint
from sharness_lint.report.review_text import change_lines

_LONGEST_HELP = 105


def as_full(findings: Sequence[Finding], context: Context) -> str:
    return "".join(_block(finding, context.paint) for finding in findings)


def _block(finding: Finding, paint: Paint) -> str:
    number = str(finding.line)
    margin = " " * len(number)
    bar = paint(BLUE, f"{margin} |")
    lines = [headline(finding, finding.message, paint)]
    if any(finding.excerpt):
        before, marked, after = (escape_hidden(p.replace("\t", "    ")) for p in finding.excerpt)
        start, end = _width(visible(before)), _width(visible(before + marked))
        carets = paint(SEVERITY[finding.rule.severity], "^" * max(1, end - start))
        source = f"{paint(BLUE, number + ' |')} {visible(before + marked + after)}"
        lines += [bar, source.rstrip(), f"{bar} {' ' * start}{carets}"]
    lines += [f"{bar} {line}" for line in change_lines(finding.changes, paint)]
    help = visible(finding.help)
    if len(help) > _LONGEST_HELP:  # it breaks after each "; " that is in no command
        help = re.sub(r"(`[^`]*`)|; ", lambda own: own[1] or f";\n{margin}{'':9}", help)
    lines.append(f"{paint(BLUE, margin + ' =')} {paint(BOLD, 'help:')} {help}")
    return "\n".join(lines) + "\n\n"


def _width(text: str) -> int:
    """Terminal cells: none for a combining mark, two for a wide character."""
    if text.isascii():
        return len(text)
    return sum(
        0 if category(char) in ("Mn", "Me") else 2 if east_asian_width(char) in ("W", "F") else 1
        for char in text
    )


def headline(finding: Finding, message: str, paint: Paint) -> str:
    rule = finding.rule
    place = paint(BOLD, f"{file_name(finding.path)}:{finding.line}:{finding.column}:")
    label = paint(DIM, f"[{'warning: ' if rule.severity == 'warning' else ''}{rule.name}]")
    return f"{place} {paint(SEVERITY[rule.severity], rule.code)} {visible(message)} {label}"


def as_concise(findings: Sequence[Finding], context: Context) -> str:
    return "".join(headline(f, f.one_line(), context.paint) + "\n" for f in findings)
