"""Faults, how a fault becomes a finding with a line and a column, and a run's tally of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from sharness_lint.core.change import Change, Grant
from sharness_lint.core.rule import Rule, Safety
from sharness_lint.core.source import Fix, Lines, Pointer, Source, Span, spell_pointer
from sharness_lint.core.text import did_you_mean

EXCERPT_REACH = 60  # characters kept on each side of a finding, for its code frame
_IN_ONE_LINE = 3  # changes
_CUT = "..."
SHOWN_PER_FILE = 100


class Fault(NamedTuple):
    """What a rule found, placed by JSON pointer or, if only the text shows it, by span."""

    rule: Rule
    message: str
    help: str | Callable[[], str]  # a function if costly, since most of a flood is never shown
    pointer: Pointer = ()
    at_key: bool = False
    span: Span | None = None
    fix: Fix | None = None
    changes: Sequence[Change] = ()  # for a stale lock entry
    wanted: str = ""  # the word that belongs here, if it is certain
    guess: Callable[[], str] | None = None  # finds the word that was probably meant
    grant: Grant | None = None  # the grant at fault

    def span_in(self, source: Source) -> Span:
        return self.span or source.find(self.pointer, self.at_key)


class Finding(NamedTuple):
    """A fault in a file. Lines and columns are 1-based, in code points; the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    rule: Rule
    message: str
    help: str
    pointer: str
    span: Span
    fix: Fix | None  # for this fault alone
    fixable: Safety | None  # the kind of `--fix` that repairs the whole file
    excerpt: tuple[str, str, str]  # the line before, at and after the fault
    changes: Sequence[Change]
    wanted: str  # the word that belongs here, or probably does, for an editor to offer
    policy: str = ""  # the id of the policy at fault, if known
    grant: Grant | None = None

    def one_line(self) -> str:
        """The message with the first few changes, and every risky one."""
        shown = [c for index, c in enumerate(self.changes) if index < _IN_ONE_LINE or c.risks]
        texts = [c.text + "".join(f" [{r.name}: {why}]" for r, why in c.risks) for c in shown]
        texts += [_CUT] * (len(self.changes) > len(shown))
        return self.message + (f" ({'; '.join(texts)})" if texts else "")


def locate(path: str, source: Source, faults: list[Fault], policy: str = "") -> Iterator[Finding]:
    if not source.quotable:
        faults = [_withheld(fault, source) for fault in faults]
    text = source.text()
    lines = Lines(text, source.line_end)
    fixable = source.fixable() if any(fault.fix for fault in faults) else None
    for fault in faults:
        start, end = span = fault.span_in(source)
        line, line_start = lines.line_at(start)
        guess = fault.guess() if fault.guess else ""
        help = fault.help if isinstance(fault.help, str) else fault.help()
        yield Finding(
            path,
            line,
            max(start - line_start, 0) + 1,
            *lines.position(end),
            rule=fault.rule,
            message=fault.message,
            help=did_you_mean(guess) + help,
            pointer=spell_pointer(fault.pointer),
            span=span,
            fix=fault.fix,
            fixable=fixable if fault.fix else None,
            excerpt=_excerpt(source, line_start, span),
            changes=fault.changes,
            wanted=fault.wanted or guess,
            policy=policy if source.quotable else "",
            grant=fault.grant,
        )


def _withheld(fault: Fault, source: Source) -> Fault:
    """The fault without its message and pointer, which could quote an untracked file."""
    message = f"{fault.rule.name.replace('-', ' ')}, in a file that git does not track here"
    help = "its text is not shown; `git add` the file, or name it on the command line"
    return Fault(fault.rule, message, help, span=fault.span_in(source))


def _excerpt(source: Source, line_start: int, span: Span) -> tuple[str, str, str]:
    if not source.quotable:
        return "", "", ""
    text, start = source.text(), max(span[0], line_start)
    before = text[max(line_start, start - EXCERPT_REACH - 1) : start]
    if len(before) > EXCERPT_REACH:
        before = _CUT + before[len(_CUT) + 1 :]
    width = min(span[1] - span[0], EXCERPT_REACH)
    reach = width + EXCERPT_REACH
    window = text[start : start + reach + 1]
    rest = re.split(source.line_end, window, maxsplit=1)[0].removesuffix("\r")
    if len(rest) > reach:
        rest = rest[: reach - len(_CUT)] + _CUT
    return before, rest[:width], rest[width:]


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
