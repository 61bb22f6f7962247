"""Telling that a text holds something shaped like a policy, in any syntax."""

import re
from base64 import b64decode
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

_NEAR = 4000  # characters
_QUOTE = r"""\\*["']"""
_PBP = re.compile(
    rf"""(?:(?P<quoted>{_QUOTE})|(?<![\w$/-]))pbp(?(quoted)(?:{_QUOTE}|,)\]?\s*(?::=?|=>?|,)?|\s*(?::=?|=>?))"""
    rf"""\s*(?:{_QUOTE})?(?P<is_one>1(?![\w.]\w|\d))?"""
)
_LOOKED_UP = re.compile(r"""(?<=[\w)\]]\[)["']pbp["']\](?!\s*=[^=])""")  # as in a test
# A JSON Schema, a type such as TypeScript's, or a test of the keys describes a policy.
_DESCRIBED = re.compile(
    r'"pbp":\s*\{\s*"(?:const|type|enum|description|title)"|"required":\s*\[["\w\s,]*\]|pbp: 1;'
    r"""|== *[\[{]["'\w ,]*[\]}]"""
)
_ALTERED = re.compile(
    r"""\[["'](?:files|network|process)["']\](?:\[[^\]\n]{1,80}\]){0,3} *"""
    r"(?:[+|]?=(?!=)|\.(?:append|extend|insert|update|setdefault|pop|push)\b)"
)
_MERGED_WITH_GRANTS = re.compile(
    r"""\b(\w+)(?:, *|\.update\(\{?| \|=? \{)["']?(?:files|network|process)["']? *[:=]"""
)
_ASSIGNED_NAME = re.compile(r"(\w+)(?:: [^=\n]+)? *= *\Z")
_LONGEST_LEAD = 200
_MAY_BE_KEY = re.compile(r"""(?<![\w/+-])(?:pbp|contain|blanks)[\\"'\s]{0,200}:""")
_SECOND_KEYS = ("files", "network", "contain", "blanks", "rows", "hosts")
_HIGH_LEVEL = re.compile(r"""level(?<!\wlevel)\\*["']?\s*[:=]\s*[45]\b""")
_QED_CONFIG = re.compile(  # as the value of a key, in a ConfigMap
    r"""(?ms)^[ \t]*["']?qed\.ya?ml["']?:\s+[|>"'].{0,2000}?(?:instance_id|mode|policies):"""
)
_ESCAPE = re.compile(r"\\+(?:(?:U000000|u00|x)([67][0-9a-fA-F]))?")
_BASE64_START = re.compile(r"\s*[A-Za-z0-9+/]{12}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{40,}=*")
_LINE_COMMENT = re.compile(r"(?m)^[ \t]*(?:#|//).*")
_PLACEHOLDER = re.compile(r"\{\{|\{%|\$\{|<%")


def _key(name: str) -> re.Pattern[str]:
    return re.compile(
        rf"""["']{name}[\\"',]|(?<![\w$/-]){name}\s*[:={{]|\.{name}\.|[\[.]{name}\]"""
    )


_KEYS = {name: _key(name) for name in _SECOND_KEYS}


def has_shape(text: str) -> bool:
    text = unescaped(text)
    if not any(word in text for word in (*_SECOND_KEYS, "qed.y")):  # spares the slow patterns
        return False
    text = _DESCRIBED.sub("", _LINE_COMMENT.sub("", text))
    return (
        ("pbp" in text and _has_policy_keys(text))
        or _has_level_keys(text)
        or ("qed.y" in text and _QED_CONFIG.search(text) is not None)
    )


def _has_policy_keys(text: str) -> bool:
    """Whether `pbp` is a key beside a policy's others. In sports, pbp is play-by-play."""
    places = cache(lambda name: [found.start() for found in _KEYS[name].finditer(text)])

    def is_near(name: str, mark: re.Match[str]) -> bool:
        reach = len(text) if mark["quoted"] and mark["is_one"] else _NEAR
        return _has_any_within(places(name), mark.start(), reach)

    return any(
        any(is_near(name, mark) for name in _SECOND_KEYS)
        if mark["is_one"]
        else is_near("files", mark) and is_near("network", mark)
        for mark in _PBP.finditer(text)
        if not _LOOKED_UP.match(text, mark.start())
    )


def _has_level_keys(text: str) -> bool:
    """Levels 4 and 5 need no `pbp`."""
    levels = [found.start() for found in _HIGH_LEVEL.finditer(text)]
    keys = (found for name in ("contain", "blanks") for found in _KEYS[name].finditer(text))
    return bool(levels) and any(_has_any_within(levels, key.start(), _NEAR) for key in keys)


def _has_any_within(offsets: list[int], at: int, reach: int) -> bool:
    return bisect_left(offsets, at - reach) < bisect_left(offsets, at + reach)


def alters_grants(code: str, literal_starts: Iterable[int]) -> bool:
    """Whether code changes a policy once it is written, or makes another from it."""
    leads = (_ASSIGNED_NAME.search(code[max(at - _LONGEST_LEAD, 0) : at]) for at in literal_starts)
    names, live = {lead[1] for lead in leads if lead}, _LINE_COMMENT.sub("", code)
    return bool(_ALTERED.search(live) or names.intersection(_MERGED_WITH_GRANTS.findall(live)))


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def unescaped(text: str) -> str:
    """The text with its escaped small letters written out, and each run of backslashes as one."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\\", text)


def may_hold_policy(text: str) -> bool:
    """A quick test that lets other YAML go unparsed, even if pbp occurs in it by chance."""
    return bool(_MAY_BE_KEY.search(unescaped(text)) or ("Secret" in text or "binaryData" in text))


def decoded(text: str) -> str:
    """What a string in base64 stands for, as in a Kubernetes Secret. Otherwise nothing."""
    if not _BASE64_START.match(text):
        return ""
    with suppress(ValueError):
        return b64decode("".join(text.split()), validate=True).decode(errors="surrogateescape")
    return ""


def holds_encoded(text: str) -> bool:
    """Whether a Secret has a policy, or a qed config, in base64."""
    runs = _BASE64.finditer(text) if "Secret" in text or "binaryData" in text else ()
    starts = (decoded(run[0][: min(len(run[0]), 1 << 20) // 4 * 4]) for run in runs)
    return any(has_shape(start) or "instance_id:" in start for start in starts)
