"""Whole policies that a script or another file spells out, as JSON or as a Python literal."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from sharness_lint.core.entry import Entry
from sharness_lint.core.python_source import parse_python
from sharness_lint.core.source import Span
from sharness_lint.core.text import is_python
from sharness_lint.formats import claiming_kind
from sharness_lint.formats.detect import entry_in
from sharness_lint.formats.v0.routine import PLACEHOLDER
from sharness_lint.formats.v0.values import PATH_LISTS

_START = re.compile(
    r'\{\s*"(?:pbp|id|files|network|process|layer|notes|level|contain|profile|blanks|secrets)"'
)
_MOST_TRIES, _LONGEST = 5000, 1 << 16  # past these, the file is unread
_FILLED_IN = re.compile(r"[$`]|\{\{|\{%|%[sd(]|\\\(")  # by a shell, a template or a format string
_decode = json.JSONDecoder().raw_decode


class PolicyLiteral(NamedTuple):
    span: Span
    entry: Entry


def policy_literals(path: str, text: str) -> list[PolicyLiteral]:
    """The valid ones in which nothing is left to be filled in."""
    spelled = dict(_in_json(text))
    if is_python(path, text):
        spelled |= _in_python(text)
    found = []
    for span, data in sorted(spelled.items()):
        entry = not _FILLED_IN.search(data) and entry_in(data.encode(errors="surrogatepass"), path)
        if entry and not _has_placeholder_path(entry):
            found.append(PolicyLiteral(span, entry))
    return found


def _has_placeholder_path(entry: Entry) -> bool:
    grants = entry.grants() or {}
    return any(PLACEHOLDER.search(path) for access in PATH_LISTS for path in grants.get(access, ()))


def _in_json(text: str) -> Iterator[tuple[Span, str]]:
    done = 0
    for start in (found.start() for found in islice(_START.finditer(text), _MOST_TRIES)):
        with suppress(ValueError, RecursionError):
            if start >= done:
                value, length = _decode(text[start : start + _LONGEST])
                if claiming_kind(value):
                    done = start + length
                    yield (start, done), text[start:done]


def _in_python(text: str) -> dict[Span, str]:
    found = {}
    if parsed := parse_python(text):
        for node in (node for node in ast.walk(parsed[0]) if isinstance(node, ast.Dict)):
            if any(isinstance(k, ast.Constant) and k.value in ("pbp", "level") for k in node.keys):
                with suppress(ValueError, TypeError, RecursionError):
                    found[parsed[1].extent(node)] = json.dumps(ast.literal_eval(node))
    return found
