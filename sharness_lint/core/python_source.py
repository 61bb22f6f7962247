"""Offsets into Python source for the nodes of its syntax tree."""

import ast

from sharness_lint.core.source import ANY_LINE_END, Lines, Source, Span


class PythonSource(Source):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._starts = [*Lines(text, ANY_LINE_END).starts, len(text)]
        self._encoded: dict[int, bytes | None] = {}

    def extent(self, node: ast.expr) -> Span:
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _offset(self, line: int, column: int) -> int:
        """The offset of a place in the tree, which counts columns in UTF-8 bytes."""
        start = self._starts[line - 1]
        if line not in self._encoded:
            text = self.text()[start : self._starts[line]]
            self._encoded[line] = None if text.isascii() else text.encode(errors="replace")
        encoded = self._encoded[line]
        return start + (len(encoded[:column].decode(errors="ignore")) if encoded else column)
