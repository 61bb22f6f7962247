"""The raw-text scanner: every fault of the text, and the span of every policy value.

It keeps its own stack, so no depth of nesting can exhaust Python's.
"""

import codecs
import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from sharness_lint.core.finding import Fault
from sharness_lint.core.rule import Rule
from sharness_lint.core.source import BOM, Edit, Fix, Lines, Pointer, Span, first_offset, removal
from sharness_lint.core.text import code_point, first_hidden, quoted
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.shape import unsafe_integer
from sharness_lint.formats.v0.values import MAX_INTEGER, UNKNOWN, identical

SPAN_DEPTH = 3  # /files/read/0 is as deep as a rule points
POINTER_DEPTH = 16  # far below any policy value; keeps faults in a deep nest cheap

_UNDECODABLE = re.compile("[\udc80-\udcff]+")  # what `surrogateescape` makes of bad bytes
_BLANKS = re.compile(r"[ \t\n\r]*")
_COMMENT = re.compile(r"(?://|#)[^\r\n]*|/\*.*?\*/", re.DOTALL)
_PLAIN_RUN = re.compile(r'[^"\\\x00-\x1f]*')
_ESCAPE = re.compile(
    r'\\(?:["\\/bfnrt]|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}'
    r"|(?P<lone>u[dD][89a-fA-F][0-9a-fA-F]{2})|u[0-9a-fA-F]{4})"
)
_SINGLE_QUOTED = re.compile(r"'([^'\r\n]*)'")
_WORD = re.compile(r"[0-9A-Za-z_.+-]+")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7}).*", re.MULTILINE)
_CONSTANTS = {"true": True, "false": False, "null": None}
_CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e"

Help = str | Callable[[], str]


def read_number(faults: list[Fault], written: str | float, pointer: Pointer, span: Span) -> object:
    """The integer that a number stands for, or UNKNOWN. Notes any fault in its spelling."""
    exact = _exact_integer(written)
    is_digits = isinstance(written, str) and written.lstrip("-").isdigit()
    if not (is_digits or isinstance(written, int)):
        help, fix = "use a whole number, in plain digits", None
        if exact is not None:
            help, fix = f"write {exact}", Fix(f"Write {exact}", "safe", (Edit(*span, str(exact)),))
        message = "number with a fraction or an exponent"
        faults.append(Fault(rules.NON_INTEGER_NUMBER, message, help, pointer, span=span, fix=fix))
    elif exact is None:
        faults.append(unsafe_integer(pointer)._replace(span=span))
    return UNKNOWN if exact is None else exact


def _exact_integer(written: str | float) -> int | None:
    from decimal import Decimal, InvalidOperation

    try:
        number = Decimal(written)  # int() refuses, or crawls over, thousands of digits
    except InvalidOperation:  # an exponent of twenty digits
        return None
    if -MAX_INTEGER <= number <= MAX_INTEGER and number == int(number):
        return int(number)
    return None


class BrokenSyntaxError(Exception):
    """The text after this point cannot be read with confidence."""


class Tokens:
    """Each reader takes an offset, notes any fault, and returns the offset after its token."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.faults: list[Fault] = []
        self.route: list[str | int] = []  # the keys and indexes that lead to the current value

    def pointer(self) -> Pointer:
        return tuple(self.route[:POINTER_DEPTH])

    def report(
        self, rule: Rule, span: Span, message: str, help: Help, fix: Fix | None = None
    ) -> None:
        self.faults.append(Fault(rule, message, help, self.pointer(), span=span, fix=fix))

    def skip(self, at: int) -> int:
        """Pass blanks and comments."""
        while blanks := _BLANKS.match(self.text, at):
            at = blanks.end()
            comment = self.text.startswith(("/", "#"), at) and _COMMENT.match(self.text, at)
            if not comment:
                break
            help = 'remove it, or move the remark into "notes"'
            self.report(rules.COMMENT, comment.span(), "JSON has no comments", help)
            at = comment.end()
        return at

    def scalar(self, at: int) -> tuple[Any, int]:
        if self.text.startswith('"', at):
            value, sound, end = self._string(at)
            return value if sound else UNKNOWN, end
        word = _WORD.match(self.text, at)
        if not word:
            return self._single_quoted(at, "a value")
        if word[0] in _CONSTANTS:
            return _CONSTANTS[word[0]], word.end()
        if _NUMBER.fullmatch(word[0]):
            return read_number(self.faults, word[0], self.pointer(), word.span()), word.end()
        self.report(rules.INVALID_SYNTAX, word.span(), *_bad_word(word[0]))
        return UNKNOWN, word.end()

    def key(self, at: int) -> tuple[str, int]:
        if self.text.startswith('"', at):
            key, _, end = self._string(at)
            return key, end
        if word := _WORD.match(self.text, at):
            message = f"the key {quoted(word[0])} is not in quotes"
            self.report(rules.INVALID_SYNTAX, word.span(), message, "put it in double quotes")
            return word[0], word.end()
        return self._single_quoted(at, "a key in double quotes")

    def unexpected(self, at: int, wanted: str, help: str = "") -> BrokenSyntaxError:
        char, span = self.text[at : at + 1], (at, at + 1)
        if marker := _CONFLICT_MARKER.match(self.text, at):
            message, help = "merge-conflict marker", "resolve the conflict and delete the markers"
            self.report(rules.MERGE_CONFLICT, marker.span(), message, help)
        elif not char:
            end = len(self.text.rstrip(" \t\r\n"))
            help = "close every open list and object; the file may have been cut short"
            self.report(rules.INVALID_SYNTAX, (end, end), f"the file ends before {wanted}", help)
        elif char in _CURLY_QUOTES:
            message = f"curly quote {code_point(char)} where JSON needs {wanted}"
            self.report(rules.INVALID_SYNTAX, span, message, 'use the straight quote "')
        elif not first_hidden(char):
            message = f"expected {wanted}, found {quoted(char)}"
            self.report(rules.INVALID_SYNTAX, span, message, help or f"write {wanted} here")
        elif not _UNDECODABLE.match(char):  # the encoding check has reported those
            message = f"invisible character {code_point(char)} outside a string"
            help = "delete it; JSON's only blanks are space, tab and line breaks"
            self.report(rules.INVALID_SYNTAX, span, message, help)
        return BrokenSyntaxError()

    def _single_quoted(self, at: int, wanted: str) -> tuple[str, int]:
        string = _SINGLE_QUOTED.match(self.text, at)
        if not string:
            raise self.unexpected(at, wanted)
        message = "single quotes are not JSON"
        self.report(rules.INVALID_SYNTAX, string.span(), message, "use double quotes")
        return string[1], string.end()

    def _string(self, start: int) -> tuple[str, bool, int]:
        """The string's value, whether it is free of faults, and its end."""
        text, faults_before, at = self.text, len(self.faults), start + 1
        while run := _PLAIN_RUN.match(text, at):
            at = run.end()
            if text.startswith('"', at):
                break
            at = self._escape(at) if text.startswith("\\", at) else self._control(at)
        raw = text[start + 1 : at]
        if len(self.faults) > faults_before or _UNDECODABLE.search(raw):
            return raw, False, at + 1
        return json.loads(f'"{raw}"') if "\\" in raw else raw, True, at + 1

    def _escape(self, at: int) -> int:
        escape = _ESCAPE.match(self.text, at)
        if not escape:
            help = "write a backslash as \\\\, and \\u with four hex digits"
            span = at, min(at + 2, len(self.text))
            self.report(rules.INVALID_SYNTAX, span, "invalid escape in a string", help)
            return at + 1
        if escape["lone"]:
            message = f"lone surrogate {escape[0]}"
            help = "write the character itself, or a high surrogate and then a low one"
            self.report(rules.LONE_SURROGATE, escape.span(), message, help)
        return escape.end()

    def _control(self, at: int) -> int:
        if at == len(self.text):
            raise self.unexpected(at, "the closing quote")
        char = self.text[at]
        if char in "\r\n":
            help = "add the closing quote, or write the line break as \\n"
            self.report(rules.INVALID_SYNTAX, (at, at), "the line ends inside a string", help)
            raise BrokenSyntaxError
        message = f"raw control character {code_point(char)} in a string"
        help = f"write it as {json.dumps(char)[1:-1]}"
        end = at + 1
        while self.text.startswith(char, end):  # a run of tabs is one mistake
            end += 1
        self.report(rules.INVALID_SYNTAX, (at, end), message, help)
        return end


def _bad_word(word: str) -> tuple[str, str]:
    if word[0] in "+-.0123456789" or word in ("NaN", "Infinity"):
        help = "write an integer in plain digits, with no plus sign, leading zero or unit"
        return f"{quoted(word)} is not a JSON number", help
    help = "put a string in double quotes; true, false and null are lower case"
    return f"{quoted(word)} is not a JSON value", help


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
        self._lines = Lines(self.text)
        if self._check_encoding(data):
            try:
                self._document()
            except BrokenSyntaxError:
                return
            self.complete = self.value is not UNKNOWN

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

        message = f"duplicate key {quoted(str(key))}"
        fix = removal("Remove the repeated key", (inner.comma, span[1])) if same else None
        self.report(rules.DUPLICATE_KEY, inner.key_span, message, help, fix)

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


scanned = lru_cache(maxsize=1)(Scan)  # a fix or an editor reads one text twice in a row
