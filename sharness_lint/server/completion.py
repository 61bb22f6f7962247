"""Completion in a v0 policy. Half-typed text is not JSON, so this reads it by its own tokens."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sharness_lint.core.source import BOM, Pointer, Span
from sharness_lint.formats.v0.values import MAX_BYTES, pretty
from sharness_lint.server.analysis import Analysis
from sharness_lint.server.documents import Json
from sharness_lint.server.hover import MEANINGS
from sharness_lint.server.qed_completion import words_at

_KEY, _VALUE, _TEMPLATE = 10, 12, 15  # the protocol's kinds of item
_TOKEN = re.compile(r'"(?:[^"\\\r\n]|\\.)*"?|[{}\[\],:]|\w+')
_VALUES: dict[Pointer, tuple[str, ...]] = {
    ("pbp",): ("1",),
    ("network",): ('"none"', '{"connect_tcp_ports": [443]}'),
    ("process", "no_new_privs"): ("true",),
}

_PROGRAMS = ["/usr", "/bin", "/lib", "/lib64"]  # with the loader, wherever the host keeps it
_NAME_LOOKUP = ["/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"]
_CERTIFICATES = ["/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust"]
_STARTERS: dict[str, tuple[str, Any, Any]] = {
    "policy": ("Starts programs, with no network", [], "none"),
    "policy with HTTPS": (
        "Also resolves names and verifies certificates",
        [*_NAME_LOOKUP, *_CERTIFICATES],
        {"connect_tcp_ports": [443]},
    ),
}


@dataclass
class _Open:
    """A list or an object that the cursor may be in."""

    pointer: Pointer
    is_object: bool
    key: str | None = None  # whose value is being read
    keys: set[str] = field(default_factory=set)


def completions(analysis: Analysis, offset: int) -> list[Json]:
    text = analysis.positions.text

    def item(label: str, new: str, kind: int, span: Span, **more: str) -> Json:
        edit = {"range": analysis.positions.range(span), "newText": new}
        return {"label": label, "kind": kind, "filterText": new, "textEdit": edit, **more}

    if analysis.is_config or analysis.is_rule_file:
        span, keys, values = words_at(text, offset, analysis.is_config)
        items = [item(key, f"{key}: ", _KEY, span) for key in keys]
        return items + [item(value, value, _VALUE, span) for value in values]
    if not text.removeprefix(BOM).strip() and analysis.may_become_policy():
        path, span = analysis.document.path, (offset, offset)
        return [
            item(label, _starter(path, *parts), _TEMPLATE, span, filterText=label, detail=detail)
            for label, (detail, *parts) in _STARTERS.items()
        ]
    if not analysis.is_policy or len(text) > MAX_BYTES:
        return []
    inner, key, span = _context(text, offset)
    if not (inner and inner.is_object):
        return []
    if key is not None:
        return [item(v, v, _VALUE, span) for v in _VALUES.get((*inner.pointer, key), ())]
    colon = "" if text[span[1] :].lstrip().startswith(":") else ": "
    return [
        item(str(name), f'"{name}"{colon}', _KEY, span, documentation=meaning)
        for (*parent, name), meaning in MEANINGS.items()
        if tuple(parent) == inner.pointer and name not in inner.keys
    ]


def _starter(path: str | None, read: Sequence[str], network: object) -> str:
    stem = os.path.splitext(os.path.basename(path or ""))[0]
    name = stem if stem and stem.isprintable() else "NAME"
    files = {"read": ["/etc/ld.so.cache", *read], "write": ["/dev/null"], "exec": _PROGRAMS}
    return pretty({"pbp": 1, "id": name, "files": files, "network": network}).decode()


def _context(text: str, offset: int) -> tuple[_Open | None, str | None, Span]:
    """What the cursor is in, the key if it is at that key's value, and the word to replace."""
    stack: list[_Open] = []
    found: tuple[_Open | None, str | None, Span] | None = None
    for token in _TOKEN.finditer(text):
        inner, word = stack[-1] if stack else None, token[0]
        is_word = word[0] not in "{}[],:"
        if not found and offset < token.end() + is_word:
            is_inside = is_word and token.start() <= offset
            is_unclosed = word[0] == '"' and (len(word) == 1 or word[-1] != '"')
            end = offset if is_unclosed else token.end()
            span = (token.start(), end) if is_inside else (offset, offset)
            found = inner, inner.key if inner else None, span
            if is_inside:
                continue
        if word in "{[":
            if len(stack) > len(max(MEANINGS, key=len)) + 1:
                break  # no policy is this deep
            pointer = (*inner.pointer, inner.key or 0) if inner else ()
            stack.append(_Open(pointer, word == "{"))
        elif inner and word in "}]":
            stack.pop()
        elif inner and word == ",":
            inner.key = None
        elif inner and is_word and inner.key is None:
            inner.key = word.strip('"')
            inner.keys.add(inner.key)
    else:
        if not found and stack:
            return stack[-1], stack[-1].key, (offset, offset)
    return found or (None, None, (offset, offset))
