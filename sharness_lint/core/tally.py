"""Collecting a run's findings: which rules count, and how many findings are kept."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from sharness_lint.core.finding import Fault, Finding, locate
from sharness_lint.core.rule import Rule
from sharness_lint.core.source import Source

SHOWN_PER_FILE = 100


class Selection(NamedTuple):
    """The rules that count in a file, by code. Errors need no selecting."""

    selected: frozenset[str] = frozenset()  # the warnings to look for
    ignored: frozenset[str] = frozenset()  # looked for and counted, but not shown
    has_defaults: bool = False  # every default warning counts too, listed or not

    def counts(self, rule: Rule) -> bool:
        is_default = self.has_defaults and rule.default
        return rule.severity == "error" or is_default or rule.code in self.selected


ERRORS_ONLY = Selection()


class Tally:
    def __init__(self) -> None:
        self.errors = 0
        self.warnings = 0
        self.suppressed = 0
        self._findings: list[Finding] = []

    def add(
        self,
        path: str,
        faults: Sequence[Fault],
        source: Source | None = None,
        selection: Selection = ERRORS_ONLY,
        policy: str = "",
    ) -> None:
        found = [fault for fault in faults if selection.counts(fault.rule)]
        kept = [fault for fault in found if fault.rule.code not in selection.ignored]
        self.suppressed += len(found) - len(kept)
        if not kept:
            return
        errors = sum(fault.rule.severity == "error" for fault in kept)
        self.errors += errors
        self.warnings += len(kept) - errors
        text = source or Source()
        if len(kept) > 1:
            kept.sort(key=lambda fault: (fault.rule.severity, fault.span_in(text)))
        self._findings += locate(path, text, kept[:SHOWN_PER_FILE], policy)

    def merge(self, other: "Tally") -> None:
        self.errors += other.errors
        self.warnings += other.warnings
        self.suppressed += other.suppressed
        self._findings += other._findings

    def findings(self) -> list[Finding]:
        """The findings to show, in reading order. A file with too many drops warnings first."""
        ranked = sorted(self._findings, key=lambda f: (f.path, f.rule.severity, f.line, f.column))
        shown = [
            finding
            for _, of_file in groupby(ranked, key=lambda f: f.path)
            for finding in list(of_file)[:SHOWN_PER_FILE]
        ]
        return sorted(shown, key=lambda f: (f.path, f.line, f.column, f.rule.code))
