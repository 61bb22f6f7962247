"""Offsets into Python source for the nodes of its syntax tree."""

import ast
import warnings

from sharness_lint.core.source import ANY_LINE_END, Lines, Source, Span, first_offset

_MAX_BYTES = 1 << 20  # a syntax tree takes hundreds of times the memory of its text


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


def parse_python(text: str) -> tuple[ast.Module, PythonSource] | None:
    """The tree and its source. None if the text is too large, or this Python cannot parse it."""
    if len(text) > _MAX_BYTES:
        return None
    # One stand-in for each byte that is not UTF-8 keeps every offset.
    readable = text.encode(errors="replace").decode()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the user's syntax warnings are not ours to show
            return ast.parse(readable[first_offset(readable) :]), PythonSource(readable)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
