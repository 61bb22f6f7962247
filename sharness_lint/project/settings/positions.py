"""Where a setting stands in its file. The TOML parser keeps no positions."""

import re
from functools import cached_property

from sharness_lint.core.errors import SettingsError
from sharness_lint.core.source import Lines, Pointer, Source, Span
from sharness_lint.project.names import SHARED_FILE

_TOKEN = re.compile(
    r'#[^\n]*|"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|\'[^\']*\''
    r"|[\w-]+|[\[\]{}=,\n]",
    re.DOTALL,
)


class SettingsText(Source):
    """The text of a settings file that is valid TOML. Pointers count from our own table."""

    def __init__(self, path: str, text: str) -> None:
        super().__init__(text)
        self._table: Pointer = ("tool", "sharness-lint") if path.endswith(SHARED_FILE) else ()
        self._path = path

    @cached_property
    def _spans(self) -> dict[Pointer, Span]:
        return _Outline(self.text()).spans

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        """The key or list item at the pointer, or else the nearest one above it."""
        route = (*self._table, *pointer)
        above = (route[:length] for length in range(len(route), 0, -1))
        return next((self._spans[step] for step in above if step in self._spans), (0, 0))

    def error(self, pointer: Pointer, problem: str) -> SettingsError:
        span = self.find(pointer, at_key=True)
        return SettingsError(self._path, problem, span, Lines(self.text()).position(span[0])[0])


class _Outline:
    """The span of each key, header and inline table."""

    def __init__(self, text: str) -> None:
        self.spans: dict[Pointer, Span] = {}
        self._tokens = [token for token in _TOKEN.finditer(text) if token[0][0] != "#"][::-1]
        self._lengths: dict[Pointer, int] = {}  # of each array of tables so far
        table: Pointer = ()
        while self._tokens:
            if self._skip("["):
                table = self._header()
            elif not self._skip("\n"):
                self._value(self._key(table, "="))

    def _skip(self, *marks: str) -> bool:
        found = bool(self._tokens) and self._tokens[-1][0] in marks
        if found:
            self._tokens.pop()
        return found

    def _header(self) -> Pointer:
        is_item, start = self._skip("["), self._tokens[-1].start()
        route = self._key((), "]")
        if not is_item:
            return route
        end = self._tokens.pop().end()
        self._lengths[route] = self._lengths.get(route, 0) + 1
        route = (*route, self._lengths[route] - 1)
        self.spans[route] = start - len("[["), end
        return route

    def _key(self, route: Pointer, closer: str) -> Pointer:
        while self._tokens and not self._skip(closer):
            if route in self._lengths:
                route = (*route, self._lengths[route] - 1)
            token = self._tokens.pop()
            route = (*route, token[0].strip("\"'"))
            self.spans.setdefault(route, token.span())
        return route

    def _value(self, route: Pointer) -> None:
        if self._skip("["):
            index = 0
            while self._tokens and not self._skip("]"):
                if not self._skip(",", "\n"):
                    self.spans[(*route, index)] = self._tokens[-1].span()
                    self._value((*route, index))
                    index += 1
        elif self._skip("{"):
            while self._tokens and not self._skip("}"):
                if not self._skip(",", "\n"):
                    self._value(self._key(route, "="))
        else:
            while self._tokens and self._tokens[-1][0] not in (",", "]", "}", "\n"):
                self._tokens.pop()
