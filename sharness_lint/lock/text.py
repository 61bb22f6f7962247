"""Reading and writing the text of policies.lock."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from sharness_lint.core.entry import Block, Entry, Key, header
from sharness_lint.core.finding import Fault
from sharness_lint.core.rule import Rule
from sharness_lint.core.source import Pointer, Source, Span
from sharness_lint.core.text import hidden_at, quoted
from sharness_lint.formats import KINDS, SHARED_KINDS, entry_type, shared_type
from sharness_lint.lock import rules

VERSION = 2
MAX_LOCK_BYTES = 128 << 20
_REMARK = "# Written by `sharness-lint lock`. A change here approves a change of policy."
PREAMBLE = f"{_REMARK}\nversion = {VERSION}"

# Each table shows its format by its own shape, so the versions are all read alike.
_VERSIONS = range(1, VERSION + 1)
_PREAMBLES = [f"{_REMARK}\nversion = {version}" for version in _VERSIONS]
_CONFLICT = r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?"


def render(entries: Iterable[Entry]) -> bytes:
    ordered = sorted(entries, key=lambda entry: (KINDS.index(entry.kind), entry.id))
    shared = {entry.shared.key: entry.shared for entry in ordered if entry.shared}
    blocks = [*ordered, *(shared[key] for key in sorted(shared))]
    return ("\n\n".join([PREAMBLE, *(block.text for block in blocks)]) + "\n").encode()


class LockText(Source):
    """Finds a table by its header, and a field by its line in that table."""

    @cached_property
    def _headers(self) -> dict[str, Span]:
        return {found[0]: found.span() for found in re.finditer(r"(?m)^\[.*\]$", self.text())}

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        if len(pointer) < 2:
            return 0, 0
        table = self._headers.get(header(str(pointer[0]), str(pointer[1])), (0, 0))
        for end in range(len(pointer), 2, -1):
            key = r"\.".join(f'"?{re.escape(str(step))}"?' for step in pointer[2:end])
            line = re.compile(rf"(?m)^(?:\[|({key})(?![\w-]))").search(self.text(), table[1])
            if line and line[1]:
                return line.span()
        return table


class LockError(Exception):
    """The lock cannot be used."""

    replaceable: bytes | None = None  # the content, if `sharness-lint lock` may write over it
    rest: "Lock | None" = None  # the lock, if its entries are sound for all that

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
        blocks = _read_by_comparing(text, expected) or _parse(text)
        self.entries = {key: block for key, block in blocks.items() if isinstance(block, Entry)}
        unused = blocks.keys() - self.entries.keys()
        for key, entry in self.entries.items():
            if needed := entry.shared_key:
                unused.discard(needed)
                self.entries[key] = _building_on(entry, blocks.get(needed))
        if unused:
            kind, name = min(unused)
            message = f"the lock has the {kind} {quoted(name)}, which no entry uses"
            error = LockError(message, text, pointer=(kind, name))
            error.rest = self
            raise error

    def hashes(self) -> dict[Key, str]:
        return {key: entry.hash for key, entry in self.entries.items()}


def _building_on(entry: Entry, shared: Block | None) -> Entry:
    """The entry with the shared table that the lock has, which need not be the expected one."""
    if entry.shared is not shared:
        entry = type(entry)(entry.id, entry.hash, values=entry.values)
        entry.shared = shared
    return entry


def _read_by_comparing(text: str, expected: Iterable[Entry]) -> dict[Key, Block] | None:
    """The tables, or None if only parsing the whole text can tell what it means."""
    preamble, *blocks = text.removesuffix("\n").split("\n\n")
    by_text = {known.text: known for entry in expected for known in (entry, entry.shared) if known}
    matched = [by_text[block] for block in blocks if block in by_text]
    others = [block for block in blocks if block not in by_text]
    entries = {entry.key: entry for entry in matched}
    if preamble not in _PREAMBLES or not matched or len(entries) != len(matched):
        return None
    if not others:
        return entries
    # A block with no header, or a multi-line string, would reach into its neighbours.
    headers = tuple(f'[{kind}."' for kind in (*KINDS, *SHARED_KINDS))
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
        except LockError as error:
            sides += [error.rest] if error.rest else []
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


def _parse(text: str) -> dict[Key, Block]:
    document = _toml(text)
    version = document.pop("version", None)
    if type(version) is int and version > VERSION:
        _refuse_later_version(text)
        raise _newer(text)
    if type(version) is not int or version not in _VERSIONS:
        raise LockError(f"the lock does not say `version = {VERSION}`", text)
    blocks: dict[Key, Block] = {}
    for kind, by_id in document.items():
        if kind not in (*KINDS, *SHARED_KINDS) or not isinstance(by_id, dict):
            raise LockError(f"the lock has the unknown key {quoted(kind)}", text)
        make = entry_type(kind) if kind in KINDS else shared_type(kind)
        for name, table in by_id.items():
            if problem := make.problem(table):
                message = f"the lock's entry for {quoted(name)} {problem}"
                raise LockError(message, text, pointer=(kind, name))
            if issubclass(make, Entry):
                blocks[kind, name] = make(name, table["hash"], values=table)
            else:
                blocks[kind, name] = make(name, values=table)
    return blocks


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
