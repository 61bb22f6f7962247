"""Telling that a text holds something shaped like a policy, in any syntax."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from sharness_lint.core.fix import Edit, Fix, apply_fixes
from sharness_lint.core.source import Span

_NEAR = 4000  # characters
_QUOTE = r"""\\*["']"""
_PBP = re.compile(
    rf"""(?:(?P<quoted>{_QUOTE})|(?<![\w$/-]))pbp(?(quoted)(?:{_QUOTE}|,)\]?\s*(?::=?|=>?|,)?|\s*(?::=?|=>?))"""
    rf"""\s*(?:{_QUOTE})?(?P<is_one>1(?![\w.]\w|\d))?"""
)
_MAY_BE_KEY = re.compile(r"""(?<![\w/+-])(?:pbp|contain|blanks)[\\"'\s]{0,200}:""")
_SECOND_KEYS = ("files", "network", "contain", "blanks", "rows", "hosts")
_HIGH_LEVEL = re.compile(r"""\blevel\\*["']?\s*[:=]\s*[45]\b""")
_QED_CONFIG = re.compile(  # as the value of a key, in a ConfigMap
    r"""(?ms)^[ \t]*["']?qed\.ya?ml["']?:\s+[|>"'].{0,2000}?(?:instance_id|mode|policies):"""
)
_LINE_COMMENT = re.compile(r"(?m)^[ \t]*(?:#|//).*")
_PLACEHOLDER = re.compile(r"\{\{|\{%|\$\{|<%")


def _key(name: str) -> re.Pattern[str]:
    return re.compile(rf"""["']{name}[\\"',]|(?<![\w$/-]){name}\s*[:={{]|\.{name}\.|\[{name}\]""")


_KEYS = {name: _key(name) for name in _SECOND_KEYS}


def has_shape(text: str) -> bool:
    """Whether `pbp` is a key beside a policy's others. In sports, pbp is play-by-play."""
    text = _LINE_COMMENT.sub("", unescaped(text))
    if _HIGH_LEVEL.search(text) and (_KEYS["contain"].search(text) or _KEYS["blanks"].search(text)):
        return True  # these need no `pbp`
    if _QED_CONFIG.search(text):
        return True
    marks = list(_PBP.finditer(text))
    places = {
        name: [found.start() for found in key.finditer(text)]
        for name, key in _KEYS.items()
        if marks
    }

    def is_near(name: str, mark: re.Match[str]) -> bool:
        reach = len(text) if mark["quoted"] and mark["is_one"] else _NEAR
        return bisect_left(places[name], mark.start() - reach) < bisect_left(
            places[name], mark.end() + reach
        )

    return any(
        any(is_near(name, mark) for name in _SECOND_KEYS)
        if mark["is_one"]
        else is_near("files", mark) and is_near("network", mark)
        for mark in marks
    )


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def unescaped(text: str) -> str:
    """The text with its escaped small letters written out."""
    return re.sub(
        r"\\+(?:U000000|u00|x)([67][0-9a-fA-F])", lambda found: chr(int(found[1], 16)), text
    )


def blanked(text: str, spans: Iterable[Span]) -> str:
    """The text with blanks for some parts, so that every offset stays."""
    edits = tuple(Edit(start, end, " " * (end - start)) for start, end in spans)
    return apply_fixes(text, [Fix("", "safe", edits)])


def may_hold_policy(text: str) -> bool:
    """A quick test that lets other YAML go unparsed, even if pbp occurs in it by chance."""
    return _MAY_BE_KEY.search(unescaped(text)) is not None
