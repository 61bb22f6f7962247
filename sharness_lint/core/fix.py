"""Fixes, as edits to a file's text."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from sharness_lint.core.rule import Safety
from sharness_lint.core.source import Span

Style = Literal["canonical", "pretty", "keep"]  # the layout that `--fix` writes

STYLES: tuple[Style, ...] = get_args(Style)


class Edit(NamedTuple):
    """A replacement, by offsets into the decoded file with its BOM and line endings intact."""

    start: int
    end: int
    text: str


class Fix(NamedTuple):
    title: str
    safety: Safety
    edits: tuple[Edit, ...]


def removal(title: str, span: Span, safety: Safety = "safe") -> Fix:
    return Fix(title, safety, (Edit(*span, ""),))


def apply_fixes(text: str, fixes: Iterable[Fix]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, replacement in sorted(edit for fix in fixes for edit in fix.edits):
        if start >= done:  # otherwise the edit overlaps an earlier edit
            pieces += text[done:start], replacement
            done = end
    return "".join(pieces) + text[done:]


def blanked(text: str, spans: Iterable[Span]) -> str:
    """The text with the spans blanked out, keeping every offset and line."""
    parts = ((start, end, text[start:end].split("\n")) for start, end in spans)
    edits = (
        Edit(start, end, "\n".join(" " * len(line) for line in part)) for start, end, part in parts
    )
    return apply_fixes(text, [Fix("", "safe", tuple(edits))])
