"""Telling a policy from the other JSON in a repository."""

import codecs
import re
from typing import Any

from sharness_lint.core.entry import Entry
from sharness_lint.core.rule import Rule
from sharness_lint.formats import DOCUMENT_KINDS, claiming_kind, document_type
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.shape import TOP_KEYS
from sharness_lint.formats.v0.values import MAX_BYTES, PATH_LISTS, UNKNOWN

Kind = str  # a format's kind, "other", or one of these, which hold a policy that we cannot read:
TEMPLATE = "template"
DOOR = "door"  # the policy of one of upstream's brokers

_RECOGNISED_BY_KEYS = set(DOCUMENT_KINDS) - {"policy"}
_ESCAPED_LETTER = rb"\\(?:u00|x|U000000)(?:70|62)"
_SECRET = rb"""kind["']?: *["']?Secret\b"""
_DOOR_KEYS = {"rows", "defaults", "hosts", "ports", "refuse_ip_literals", "max_connections"}
_STILL_JSON = (
    rules.BYTE_ORDER_MARK,
    rules.LONE_SURROGATE,
    rules.DUPLICATE_KEY,
    rules.NON_INTEGER_NUMBER,
    rules.UNSAFE_INTEGER,
)
_PBP = rb"(?:p|\\u0070)(?:b|\\u0062)(?:p|\\u0070)"
# In double quotes anywhere; in other quotes or none only where a key would stand.
_PBP_KEY = rb'(?:"%b"|[{,]\s*[\'\x80-\xff]{0,3}pbp[\'\x80-\xff]{0,3})\s*:' % _PBP


def may_be_policy(data: bytes) -> bool:
    """A quick test that lets most other JSON go unparsed."""
    return (
        b"pbp" in data
        or (b'"level"' in data and (b'"contain"' in data or b'"blanks"' in data))
        or b"\\u006" in data
        or b"\\u007" in data
        or b"\0" in data[:4]
        or len(data) > MAX_BYTES
    )


def mentions_policy(data: bytes) -> bool:
    """The same for text of any syntax."""
    is_like_level = b"workspace" in data and b"level" in data
    is_escaped = b"\\" in data and re.search(_ESCAPED_LETTER, data) is not None
    is_encoded = (b"Secret" in data and re.search(_SECRET, data)) or b"binaryData" in data
    return b"pbp" in data or b"qed.y" in data or is_like_level or is_escaped or bool(is_encoded)


def kind_of(document: PolicyFile) -> Kind:
    if document.decoded is not UNKNOWN:
        return kind_of_value(document.decoded)
    if document.too_large:
        return "policy" if _starts_like_policy(document) else "other"
    if document.scan.complete:
        kind = kind_of_value(document.scan.value)
        if kind in _RECOGNISED_BY_KEYS or not _is_malformed(document):
            return kind
    has_key = isinstance(document.scan.value, dict) and "pbp" in document.scan.value
    return "policy" if has_key or _mentions_key(document.data) else "other"


def opens_object(start: bytes) -> bool:
    """Whether a file that starts like this can be a JSON object."""
    return start.removeprefix(codecs.BOM_UTF8).lstrip(b" \t\r\n")[:1] in (b"{", b"")


def kind_of_whole(document: PolicyFile) -> Kind:
    """The kind of a file whose name says nothing: it counts only if all of it is one object."""
    if document.decoded is not UNKNOWN:
        return kind_of_value(document.decoded)
    if document.too_large or not document.scan.complete:
        return "other"
    # Two of the standard's implementations accept bytes that are not UTF-8.
    is_json = not _is_malformed(document, rules.INVALID_ENCODING)
    return kind_of_value(document.scan.value) if is_json else "other"


def kind_of_value(value: Any) -> Kind:
    kind = claiming_kind(value) if isinstance(value, dict) else None
    if kind == "policy" and "profile" in value and "template" in value:
        return TEMPLATE
    if kind == "policy" and not ("files" in value or "network" in value or "level" in value):
        return kind if _DOOR_KEYS.isdisjoint(value) else DOOR
    return kind or "other"


def _is_malformed(document: PolicyFile, *tolerated: Rule) -> bool:
    """Whether it fails as JSON, and not only by the standard's own refusals."""
    return any(fault.rule not in (*tolerated, *_STILL_JSON) for fault in document.scan.faults)


def _mentions_key(data: bytes) -> bool:
    # Without its NULs, ASCII in UTF-16 or UTF-32 can be searched like any other.
    return re.search(_PBP_KEY, data.replace(b"\0", b"")) is not None


def _starts_like_policy(document: PolicyFile) -> bool:
    """Guess from the first MiB. Canonical order puts "pbp" after the bulky keys."""
    if _mentions_key(re.sub(rb'"pbp"\s*:\s*[\[{]', b"", document.data)):  # not play-by-play
        return True
    if not re.match(rb'[ \t\r\n]*\{\s*"(?:id|files|layer|notes|network|process)"', document.data):
        return False
    cut_off_at = document.scan.route
    keys = {*document.scan.value, *cut_off_at[:1]}
    in_bulky_part = cut_off_at == ["notes"] or cut_off_at[:2] in [["files", a] for a in PATH_LISTS]
    return keys <= TOP_KEYS and (in_bulky_part or keys >= {"id", "network"})


def entry_in(data: bytes, path: str = "") -> Entry | None:
    """The entry of some JSON, if it is a valid policy of any kind."""
    kind = kind_of(file := PolicyFile(data))
    is_document = kind in DOCUMENT_KINDS
    return document_type(kind).examine(file, path, frozenset())[0] if is_document else None
