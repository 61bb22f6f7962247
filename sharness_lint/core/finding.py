"""Faults, and how a fault gets its line and column and becomes a finding."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sharness_lint.core.fix import Fix
from sharness_lint.core.grant import Grant
from sharness_lint.core.rule import Rule, Safety
from sharness_lint.core.source import Lines, Pointer, Source, Span, spell_pointer
from sharness_lint.core.text import did_you_mean

if TYPE_CHECKING:
    from sharness_lint.core.change import Change

EXCERPT_REACH = 60  # characters kept on each side of a finding, for its code frame
_IN_ONE_LINE = 3  # changes
_CUT = "..."


class Fault(NamedTuple):
    """What a rule found, placed by JSON pointer or, if only the text shows it, by span."""

    rule: Rule
    message: str
    help: str | Callable[[], str]  # a function if costly, since most of a flood is never shown
    pointer: Pointer = ()
    at_key: bool = False
    span: Span | None = None
    fix: Fix | None = None
    changes: Sequence["Change"] = ()  # for a stale lock entry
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
    changes: Sequence["Change"]
    wanted: str  # the word that belongs here, or probably does, for an editor to offer
    policy: str = ""  # the id of the policy at fault, if known
    grant: Grant | None = None

    def one_line(self) -> str:
        """The message with the first few changes, and every risky one."""
        shown = [c for index, c in enumerate(self.changes) if index < _IN_ONE_LINE or c.risks]
        texts = [c.text + "".join(f" [{r.name}: {why}]" for r, why in c.risks) for c in shown]
        texts += [_CUT] * (len(self.changes) > len(shown))
        return self.message + (f" ({'; '.join(texts)})" if texts else "")


def locate(path: str, source: Source, faults: list[Fault], policy: str = "") -> list[Finding]:
    if not source.quotable:
        faults = [_withheld(fault, source) for fault in faults]
    text = source.text()
    lines = Lines(text, source.line_end)
    fixable = source.fixable() if any(fault.fix for fault in faults) else None
    findings = []
    for fault in faults:
        start, end = span = fault.span_in(source)
        line, line_start = lines.line_at(start)
        guess = fault.guess() if fault.guess else ""
        help = fault.help if isinstance(fault.help, str) else fault.help()
        findings.append(
            Finding(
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
        )
    return findings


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
