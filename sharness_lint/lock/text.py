"""Reading and writing the text of policies.lock."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from sharness_lint.core.entry import Entry, Key, header
from sharness_lint.core.finding import Fault
from sharness_lint.core.rule import Rule
from sharness_lint.core.source import Pointer, Source, Span
from sharness_lint.core.text import hidden_at, quoted
from sharness_lint.formats import KINDS, entry_type
from sharness_lint.lock import rules

VERSION = 1
MAX_LOCK_BYTES = 128 << 20
PREAMBLE = (
    "# Written by `sharness-lint lock`. A change here approves a change of policy.\n"
    f"version = {VERSION}"
)

_CONFLICT = r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?"


def render(entries: Iterable[Entry]) -> bytes:
    ordered = sorted(entries, key=lambda entry: (KINDS.index(entry.kind), entry.id))
    return ("\n\n".join([PREAMBLE, *(entry.text for entry in ordered)]) + "\n").encode()


class LockText(Source):
    """Finds a table by its header, and a field by its line in that table."""

    @cached_property
    def _headers(self) -> dict[str, Span]:
        return {found[0]: found.span() for found in re.finditer(r"(?m)^\[.*\]$", self.text())}

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        if len(pointer) < 2:
            return 0, 0
        table = self._headers.get(header(str(pointer[0]), str(pointer[1])), (0, 0))
        if len(pointer) > 2:
            line = re.compile(rf"(?m)^(?:\[|({pointer[2]})\b)").search(self.text(), table[1])
            if line and line[1]:
                return line.span()
        return table


class LockError(Exception):
    """The lock cannot be used."""

    replaceable: bytes | None = None  # the content, if `sharness-lint lock` may write over it

    def __init__(
        self,
        message: str,
        text: str = "",
        span: Span | None = None,
        pointer: Pointer = (),
        rule: Rule = rules.DAMAGED_LOCK,
    ) -> None:
        super().__init__(message)
        self.source = LockText(text)
        self.fault = Fault(rule, message, "", pointer, span=span)


class Lock:
    """A sound lock. A table that reads exactly as an `expected` entry does is not parsed."""

    def __init__(self, data: bytes, expected: Iterable[Entry] = ()) -> None:
        text = _decode(data)
        self.data = data
        self.source = LockText(text)
        self.entries = _read_by_comparing(text, expected) or _parse(text)

    def hashes(self) -> dict[Key, str]:
        return {key: entry.hash for key, entry in self.entries.items()}


def _read_by_comparing(text: str, expected: Iterable[Entry]) -> dict[Key, Entry] | None:
    """The entries, or None if only parsing the whole text can tell what it means."""
    preamble, *blocks = text.removesuffix("\n").split("\n\n")
    by_text = {entry.text: entry for entry in expected}
    matched = [by_text[block] for block in blocks if block in by_text]
    others = [block for block in blocks if block not in by_text]
    entries = {entry.key: entry for entry in matched}
    if preamble != PREAMBLE or not matched or len(entries) != len(matched):
        return None
    if not others:
        return entries
    # A block with no header, or a multi-line string, would reach into its neighbours.
    headers = tuple(f'[{kind}."' for kind in KINDS)
    rest = "\n".join([PREAMBLE, *others])
    if '"""' in rest or "'''" in rest or not all(b.startswith(headers) for b in others):
        return None
    try:
        parsed = _parse(rest)
    except LockError:
        return None
    return entries | parsed if entries.keys().isdisjoint(parsed) else None


def conflict_sides(data: bytes) -> list[Lock]:
    """Our side and theirs, as far as each is a sound lock."""
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    # Balanced markers keep the search linear, and anything else is not a merge's work.
    markers = "".join(re.findall(r"(?m)^([<=>])\1{6}", text))
    if not markers or markers.replace("<=>", "") or text.count("\n=======\n") * 3 != len(markers):
        return []
    sides = []
    for side in (r"\1", r"\2"):
        try:
            sides.append(Lock(re.sub(_CONFLICT, side, text).encode()))
        except LockError:
            continue
    return sides


def _decode(data: bytes) -> str:
    if len(data) > MAX_LOCK_BYTES:
        raise LockError("the lock is larger than 128 MiB")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        _refuse_later_version(data.replace(b"\0", b"").decode("ascii", "ignore"))
        raise LockError("the lock is not UTF-8") from error


def _refuse_later_version(text: str) -> None:
    """Raise if the raw text states a later version, which need not parse as this one does."""
    for found in re.finditer(r"(?m)^[ \t]*version[ \t]*=[ \t]*([0-9]{1,9})", text):
        if int(found[1]) > VERSION:
            raise _newer(text, found.span())


def _newer(text: str, span: Span | None = None) -> LockError:
    message = f"the lock has a later format than version {VERSION}, which this release reads"
    return LockError(message, text, span, rule=rules.NEWER_LOCK)


def _parse(text: str) -> dict[Key, Entry]:
    document = _toml(text)
    version = document.pop("version", None)
    if type(version) is int and version > VERSION:
        _refuse_later_version(text)
        raise _newer(text)
    if type(version) is not int or version != VERSION:
        raise LockError(f"the lock does not say `version = {VERSION}`", text)
    entries = {}
    for kind, by_id in document.items():
        if kind not in KINDS or not isinstance(by_id, dict):
            raise LockError(f"the lock has the unknown key {quoted(kind)}", text)
        make = entry_type(kind)
        for name, table in by_id.items():
            if problem := make.problem(table):
                message = f"the lock's entry for {quoted(name)} {problem}"
                raise LockError(message, text, pointer=(kind, name))
            entries[kind, name] = make(name, table["hash"], values=table)
    return entries


def _toml(text: str) -> dict[str, Any]:
    import tomli

    try:
        return tomli.loads(text)
    except (ValueError, RecursionError) as error:
        _refuse_later_version(text)
        if marker := re.search(r"(?m)^(?:<{7}|={7}|>{7}).*", text):
            raise LockError("merge-conflict marker in the lock", text, marker.span()) from error
        if isinstance(error, tomli.TOMLDecodeError):
            span = error.pos, error.pos
            message = f"the lock is not valid TOML: {error.msg}{hidden_at(text, error.pos)}"
            raise LockError(message, text, span) from error
        raise LockError("the lock has a value that is too long or too deep", text) from error
