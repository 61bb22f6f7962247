"""An editor's buffers: the files that they stand for, and the protocol's positions in them."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote_from_bytes, unquote, urlsplit

from sharness_lint.core.source import ANY_LINE_END, BOM, Edit, Lines, Span
from sharness_lint.project.paths import absolute, as_on_disk

_SURROGATE = re.compile("[\ud800-\udfff]")
Json = dict[str, Any]

DEFAULT_ENCODING = "utf-16"
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Document:
    def __init__(self, uri: str, text: str, version: int | None) -> None:
        self.uri = uri  # as the editor spells it
        self.text, self.version = text, version
        self.path = path_of(uri)  # None: untitled, or of some other scheme

    @cached_property
    def data(self) -> bytes:
        return encoded(self.text)


def encoded(text: str) -> bytes:
    """A lone surrogate becomes one byte that is not UTF-8, so the offsets after it stay true."""
    with suppress(UnicodeEncodeError):
        return text.encode()
    return _SURROGATE.sub("\udced", text).encode(errors="surrogateescape")


def path_of(uri: str) -> str | None:
    parts = urlsplit(uri)
    path = unquote(parts.path, errors="surrogateescape")
    if parts.scheme != "file" or "\0" in path or not path.startswith("/"):
        return None
    is_local = parts.netloc in ("", "localhost")
    if os.name == "nt":
        return absolute(path[1:] if is_local else f"//{parts.netloc}{path}")
    return as_on_disk(os.path.normpath(path)) if is_local else None


def uri_of(path: str) -> str:
    spelled = quote_from_bytes(os.fsencode(path.replace(os.sep, "/")), safe="/:")
    return "file:" + (spelled if spelled.startswith("//") else "///" + spelled.lstrip("/"))


def choose_encoding(offered: Iterable[str]) -> str:
    return next((name for name in offered if name in _CODECS), DEFAULT_ENCODING)


class Positions:
    """Offsets are the engine's, so they count a byte order mark even where the editor hides it."""

    def __init__(self, shown: str, encoding: str, hides_bom: bool = False) -> None:
        self.text = BOM * hides_bom + shown
        self.first = int(hides_bom)
        self._codec, self._unit = _CODECS[encoding]

    @cached_property
    def _starts(self) -> list[int]:
        return [self.first, *Lines(self.text, ANY_LINE_END).starts[1:]]

    def _width(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def position(self, offset: int) -> Json:
        offset = min(max(offset, self.first), len(self.text))
        if offset and self.text[offset - 1 : offset + 1] == "\r\n":
            offset -= 1  # no position lies inside a line's end
        line = bisect_right(self._starts, offset) - 1
        return {"line": line, "character": self._width(self.text[self._starts[line] : offset])}

    def range(self, span: Span) -> Json:
        return {"start": self.position(span[0]), "end": self.position(span[1])}

    def offset(self, position: Json) -> int:
        """A position past the end of its line, or inside a character, falls back."""
        line, units = max(position["line"], 0), max(position["character"], 0)
        if line >= len(self._starts):
            return len(self.text)
        start: int = self._starts[line]
        reach = re.split("[\r\n]", self.text[start : start + units], maxsplit=1)[0]
        fitting = bisect_right(range(len(reach) + 1), units, key=lambda n: self._width(reach[:n]))
        return start + fitting - 1

    def span(self, range: Json) -> Span:
        return self.offset(range["start"]), self.offset(range["end"])

    def edits(self, edits: Iterable[Edit]) -> list[Json]:
        """Those that the editor can make: none overlaps another, or only removes a hidden BOM."""
        made, done = [], 0
        for start, end, text in sorted(edits):
            if start >= done and (text or end > self.first):
                made.append({"range": self.range((start, end)), "newText": text})
                done = end
        return made
