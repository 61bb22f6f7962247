"""Rows of users' text, for a terminal or a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from sharness_lint.core.text import quoted, visible, word

_WIDEST_COLUMN = 48


def cell(text: str) -> str:
    """One word. At the start of a line, GitHub's runner would take `::` for a command."""
    return visible(quoted(text) if text.startswith("::") else word(text))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def as_csv(columns: Sequence[str], records: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    rows = ([_inert(record.get(column)) for column in columns] for record in records)
    csv.writer(text, lineterminator="\n").writerows([columns, *rows])
    return text.getvalue()


def _inert(value: object) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads it."""
    if value is None or isinstance(value, bool):
        return {None: "", True: "true", False: "false"}[value]
    text = visible(" | ".join(value) if isinstance(value, list) else str(value))
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@", "::")) else text
