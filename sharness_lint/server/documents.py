"""An editor's buffers, and the files that they stand for."""

import os
import re
from typing import NamedTuple
from urllib.parse import quote_from_bytes, unquote, urlsplit

_SURROGATE = re.compile("[\ud800-\udfff]")


class Document(NamedTuple):
    uri: str  # as the editor spells it
    text: str
    version: int | None
    path: str | None  # None: untitled, or of some other scheme


def encoded(text: str) -> bytes:
    """A lone surrogate becomes one byte that is not UTF-8, so the offsets after it stay true."""
    return _SURROGATE.sub("\udced", text).encode(errors="surrogateescape")


def path_of(uri: str) -> str | None:
    parts = urlsplit(uri)
    path = unquote(parts.path, errors="surrogateescape")
    if parts.scheme != "file" or "\0" in path or not path.startswith("/"):
        return None
    is_local = parts.netloc in ("", "localhost")
    if os.name == "nt":
        return os.path.normpath(path[1:] if is_local else f"//{parts.netloc}{path}")
    return os.path.normpath(path) if is_local else None


def uri_of(path: str) -> str:
    spelled = quote_from_bytes(os.fsencode(path.replace(os.sep, "/")), safe="/:")
    return "file:" + (spelled if spelled.startswith("//") else "///" + spelled.lstrip("/"))
