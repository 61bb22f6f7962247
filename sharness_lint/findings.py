"""Rules, the faults they find, and how a fault gets its line and column."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from sharness_lint.changes import Change

Pointer = tuple[str | int, ...]
Span = tuple[int, int]
Edit = tuple[int, int, str]  # start, end, replacement
Fix = Literal["safe", "unsafe"]

EXCERPT_REACH = 60  # characters kept on each side of a finding, for its code frame


class Rule(NamedTuple):
    """Everything about one rule. `explain`, docs/rules.md and SARIF are made from this.

    An example is a file's text, or shell commands when it starts with `$ `.
    """

    code: str
    name: str
    severity: Literal["error", "warning"]
    reason: str
    bad: str
    good: str
    fix: Fix | None = None
    default: bool = True
    excusable: bool = False  # an error that the settings may ignore


class Fault(NamedTuple):
    """What a rule found, placed by JSON pointer or, if only the text shows it, by span."""

    rule: Rule
    message: str
    help: str | Callable[[], str]  # a function where it is costly: most faults of a flood go unseen
    pointer: Pointer = ()
    at_key: bool = False
    span: Span | None = None
    edit: Edit | None = None
    changes: Sequence[Change] = ()  # for a stale lock entry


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
    fix: Fix | None
    excerpt: tuple[str, str, str]  # the line before, at and after the fault
    changes: Sequence[Change]

    def one_line(self) -> str:
        """The message with the first few changes."""
        texts = [change.text for change in self.changes[:3]] + ["..."] * (len(self.changes) > 3)
        return self.message + (f" ({'; '.join(texts)})" if texts else "")


class Lines:
    """Offsets to positions. Only LF ends a line: `str.splitlines` would also break at U+2028."""

    def __init__(self, text: str) -> None:
        self.starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.starts, offset)
        return line, offset - self.starts[line - 1] + 1


class Source:
    """The text that faults point into. Each syntax extends it to find a pointer's span."""

    quotable = True  # whether a report may show the text

    def __init__(self, text: str = "") -> None:
        self._text = text

    def text(self) -> str:
        return self._text

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        return 0, 0

    def span(self, fault: Fault) -> Span:
        return fault.span or self.find(fault.pointer, fault.at_key)

    def fix(self) -> Fix | None:
        """The kind of `--fix` that would make this whole file valid, if any would."""
        return None


def locate(path: str, source: Source, faults: list[Fault]) -> list[Finding]:
    text = source.text()
    lines = Lines(text)
    fix = source.fix() if any(fault.rule.fix for fault in faults) else None
    findings = []
    for fault in faults:
        start, end = source.span(fault)
        findings.append(
            Finding(
                path,
                *lines.position(start),
                *lines.position(end),
                rule=fault.rule,
                message=fault.message,
                help=fault.help if isinstance(fault.help, str) else fault.help(),
                pointer=spell_pointer(fault.pointer),
                fix=fix if fault.rule.fix else None,
                excerpt=_excerpt(text, start, end) if source.quotable else ("", "", ""),
                changes=fault.changes,
            )
        )
    return findings


def spell_pointer(pointer: Pointer) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in pointer)


def _excerpt(text: str, start: int, end: int) -> tuple[str, str, str]:
    before = text[max(0, start - EXCERPT_REACH - 1) : start].rpartition("\n")[2]
    if len(before) > EXCERPT_REACH:
        before = "..." + before[4:]
    width = min(end - start, EXCERPT_REACH)
    reach = width + EXCERPT_REACH
    rest = text[start : start + reach + 1].partition("\n")[0].removesuffix("\r")
    if len(rest) > reach:
        rest = rest[: reach - 3] + "..."
    return before, rest[:width], rest[width:]
