"""Findings as diagnostics, with a mark at each entry that gains access."""

from collections.abc import Callable, Iterator
from functools import cache

from sharness_lint.core.change import GAINS, Change
from sharness_lint.core.finding import SHOWN_PER_FILE, Finding
from sharness_lint.core.source import Lines, Span
from sharness_lint.core.text import escape_hidden
from sharness_lint.engine.inventory.detect import source_in
from sharness_lint.formats.qed.vocabulary import find_rule
from sharness_lint.lock import rules
from sharness_lint.server.analysis import Analysis, is_marker
from sharness_lint.server.documents import Json, Positions, encoded

_SEVERITY = {"error": 1, "warning": 2}


def diagnostics(analysis: Analysis) -> dict[str, list[Json]]:
    """By the real path of each file, or the URI of a buffer that has none."""
    found: dict[str, list[Json]] = {}
    positions_in = cache(analysis.positions_in)
    for finding in analysis.findings:
        path = analysis.key_of(finding.path)
        found.setdefault(path, []).append(diagnostic(finding, positions_in(path)))
        if finding.rule is rules.POLICY_CHANGED:
            for where, span, change in _gains(analysis, finding, positions_in):
                found.setdefault(where, []).append(_mark(change, positions_in(where).range(span)))
    return found


def diagnostic(finding: Finding, positions: Positions) -> Json:
    span = finding.span
    if is_marker(finding.path):  # its offsets may count a CRLF as one
        starts = Lines(positions.text).starts
        span = (
            starts[min(finding.line, len(starts)) - 1] + finding.column - 1,
            starts[min(finding.end_line, len(starts)) - 1] + finding.end_column - 1,
        )
    lines = filter(None, (finding.one_line(), finding.help))
    return _diagnostic(positions.range(span), finding.rule.severity, finding.rule.code, *lines)


def _diagnostic(range: Json, severity: str, code: str, *lines: str) -> Json:
    message, source = "\n".join(map(escape_hidden, lines)), "sharness-lint"
    details = {"code": code, "source": source, "message": message}
    return {"range": range, "severity": _SEVERITY[severity], **details}


def _mark(change: Change, range: Json) -> Json:
    lead = "gains" if change.effect == "wider" else "may gain"
    risks = "".join(f" [{rule.name}: {why}]" for rule, why in change.risks)
    text = f"{lead} access over the lock: {change.text}{risks}"
    return _diagnostic(range, "warning", rules.POLICY_CHANGED.code, text)


def _gains(
    analysis: Analysis, finding: Finding, positions_in: Callable[[str], Positions]
) -> Iterator[tuple[str, Span, Change]]:
    path = analysis.key_of(finding.path)
    in_file = (entry for entry in analysis.entries if entry.path == finding.path)
    entry = next(own for own in in_file if finding.policy in ("", own.id))
    source = source_in(encoded(positions_in(path).text), entry)
    for change in [c for c in finding.changes if c.effect in GAINS][:SHOWN_PER_FILE]:
        if change.pointer:
            if (span := source.find(change.pointer, at_key=False)) != (0, 0):
                yield path, span, change
        elif change.rule_id:
            for file in sorted(analysis.files):
                if stated := find_rule(positions_in(file).text, change.rule_id):
                    yield file, stated, change
