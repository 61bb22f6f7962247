"""An editor's buffers, and the files that they stand for."""

import os
import re
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote_from_bytes, unquote, urlsplit

from sharness_lint.project.paths import absolute, as_on_disk

_SURROGATE = re.compile("[\ud800-\udfff]")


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
