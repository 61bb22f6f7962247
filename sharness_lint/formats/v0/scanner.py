"""The raw-text scanner: every fault of the text, and the span of every policy value.

It keeps its own stack, so no depth of nesting can exhaust Python's.
"""

import codecs
import json
import re
from functools import cached_property
from typing import Any

from sharness_lint.core.finding import Fault
from sharness_lint.core.fix import removal
from sharness_lint.core.source import BOM, Lines, Pointer, Span, first_offset
from sharness_lint.core.text import quoted
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.tokens import BrokenSyntaxError, Tokens
from sharness_lint.formats.v0.values import UNKNOWN, identical

SPAN_DEPTH = 3  # /files/read/0 is as deep as a rule points

_UNDECODABLE = re.compile("[\udc80-\udcff]+")


class _Open:
    """A list or an object whose closing bracket is still to come."""

    __slots__ = ("closer", "comma", "items", "key_span", "keys", "start")

    def __init__(self, opener: str, start: int) -> None:
        is_object = opener == "{"
        self.items: Any = {} if is_object else []
        self.keys: dict[str | int, Span] | None = {} if is_object else None
        self.closer = "}" if is_object else "]"
        self.start = self.comma = start
        self.key_span = (0, 0)


class Scan(Tokens):
    """The result of scanning. Of a repeated key, `value` holds the first."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data.decode(errors="surrogateescape"))
        self.value: Any = UNKNOWN  # as much as was read, if the syntax broke
        self.complete = False
        self.spans: dict[Pointer, Span] = {}
        self.key_spans: dict[Pointer, Span] = {}
        if self._check_encoding(data):
            try:
                self._document()
            except BrokenSyntaxError:
                return
            self.complete = self.value is not UNKNOWN

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text)

    def _check_encoding(self, data: bytes) -> bool:
        """Whether the text is worth scanning."""
        help = "save the file as UTF-8, without a byte order mark"
        encoding = json.detect_encoding(data)
        if not encoding.startswith("utf-8"):
            self.text = ""
            message = f"the file looks like {encoding[:6].upper()}, not UTF-8"
            self.report(rules.INVALID_ENCODING, (0, 0), message, help)
            return False
        if data.startswith(codecs.BOM_UTF8):
            message = "the file starts with a UTF-8 byte order mark (BOM)"
            fix = removal("Remove the byte order mark", (0, len(BOM)))
            self.report(rules.BYTE_ORDER_MARK, (0, 0), message, help, fix)
        for run in _UNDECODABLE.finditer(self.text):
            message = f"byte 0x{ord(run[0][0]) & 0xFF:02X} is not valid UTF-8"
            self.report(rules.INVALID_ENCODING, run.span(), message, help)
        return True

    def _document(self) -> None:
        at = self.skip(first_offset(self.text))
        if at == len(self.text):
            help = "write a policy here, or delete the file"
            self.report(rules.EMPTY_FILE, (0, 0), "the file is empty", help)
            return
        at = self.skip(self._value(at))
        if at < len(self.text):
            help = "a file holds one policy; remove what follows it"
            raise self.unexpected(at, "the end of the file", help)

    def _value(self, at: int) -> int:
        text = self.text
        stack: list[_Open] = []
        while True:
            start = at
            if text.startswith(("{", "["), at):
                inner = _Open(text[at], at)
                if not stack:
                    self.value = inner.items
                at = self.skip(at + 1)
                if not text.startswith(inner.closer, at):
                    stack.append(inner)
                    at = self._enter(inner, at)
                    continue
                value, at = inner.items, at + 1
            else:
                value, at = self.scalar(at)
            while stack:
                inner = stack[-1]
                self._store(inner, value, (start, at))
                at = self._separator(inner, self.skip(at))
                if not text.startswith(inner.closer, at):
                    at = self._enter(inner, at)
                    break
                stack.pop()
                value, start, at = inner.items, inner.start, at + 1
            else:
                self.value, self.spans[()] = value, (start, at)
                return at

    def _enter(self, inner: _Open, at: int) -> int:
        """Step to the next item's value, past its key if it has one."""
        if inner.keys is None:
            self.route.append(len(inner.items))
            return at
        key, end = self.key(at)
        inner.key_span = at, end
        self.route.append(key)
        at = self.skip(end)
        if not self.text.startswith(":", at):
            raise self.unexpected(at, "a colon")
        return self.skip(at + 1)

    def _store(self, inner: _Open, value: object, span: Span) -> None:
        key = self.route[-1]
        if inner.keys is None:
            inner.items.append(value)
        elif key in inner.keys:
            self._duplicate(inner, inner.keys[key], value, span)
        else:
            inner.items[key], inner.keys[key] = value, inner.key_span
        if len(self.route) <= SPAN_DEPTH:
            pointer = tuple(self.route)
            self.spans.setdefault(pointer, span)
            if inner.keys is not None:
                self.key_spans.setdefault(pointer, inner.key_span)
        self.route.pop()

    def _duplicate(self, inner: _Open, first: Span, value: object, span: Span) -> None:
        key = self.route[-1]
        same = identical(inner.items[key], value)

        def help() -> str:
            line, column = self._lines.position(first[0])
            advice = "the values are the same, so remove this one" if same else "keep only one"
            return f"the first is at line {line}, column {column}; {advice}"

        fault = Fault(
            rules.DUPLICATE_KEY,
            f"duplicate key {quoted(str(key))}",
            help,
            self.pointer(),
            span=inner.key_span,
            fix=removal("Remove the repeated key", (inner.comma, span[1])) if same else None,
        )
        self.faults.append(fault)

    def _separator(self, inner: _Open, at: int) -> int:
        """Step to the next item or to the closing bracket."""
        if self.text.startswith(inner.closer, at):
            return at
        if not self.text.startswith(",", at):
            help = f"add the missing comma, or close with {inner.closer}"
            raise self.unexpected(at, f"a comma or {inner.closer}", help)
        inner.comma = at
        after = self.skip(at + 1)
        if self.text.startswith(inner.closer, after):
            fix = removal("Remove the trailing comma", (at, at + 1))
            self.report(rules.TRAILING_COMMA, (at, at + 1), "trailing comma", "remove it", fix)
        return after
