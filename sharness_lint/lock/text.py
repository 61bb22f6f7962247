"""Reading and writing the text of policies.lock."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from sharness_lint.core.entry import Block, Entry, Key, diff, header
from sharness_lint.core.finding import Fault
from sharness_lint.core.rule import Rule
from sharness_lint.core.source import Pointer, Source, Span
from sharness_lint.core.text import hidden_at, quoted
from sharness_lint.formats import KINDS, SHARED_KINDS, entry_type, shared_type
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.lock import rules

VERSION = 2
MAX_LOCK_BYTES = 128 << 20
# Of the tables that the project's own policies do not account for:
_MAX_OTHER_BYTES = 48 << 20
_MAX_OTHER_TABLES = 100_000
# Of the text that has to go through the TOML parser, which is far slower and hungrier:
_MAX_PARSED_BYTES = 8 << 20
_MAX_PARSED_MARKS = 400_000  # brackets, braces, dots and commas: each makes a table or a value
_TOO_MUCH_TO_PARSE = "the lock is damaged or laid out by hand, and too large to be read that way"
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
        return {found[1]: found.span(1) for found in re.finditer(r"\n(\[.*\])", self.text())}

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
    """A sound lock. A table that reads exactly as an `expected` entry does is not parsed.

    With `only`, the policies of other ids are seen to be sound, but may be left out.
    """

    def __init__(
        self, data: bytes, expected: Iterable[Entry] = (), only: Container[str] | None = None
    ) -> None:
        if len(data) > MAX_LOCK_BYTES:
            raise LockError(f"the lock is larger than {MAX_LOCK_BYTES >> 20} MiB")
        self.data = data
        blocks = _read_by_blocks(data, expected, only)
        if blocks is None:
            blocks = parse_whole(data)
        self.entries = {key: block for key, block in blocks.items() if isinstance(block, Entry)}
        unused = blocks.keys() - self.entries.keys()
        for key, entry in self.entries.items():
            if needed := entry.shared_key:
                unused.discard(needed)
                self.entries[key] = _building_on(entry, blocks.get(needed))
        if unused:
            kind, name = min(unused)
            message = f"the lock has the {kind} {quoted(name)}, which no entry uses"
            error = LockError(message, self.source.text(), pointer=(kind, name))
            error.rest = self
            raise error

    @cached_property
    def source(self) -> Source:
        return LockText(self.data.decode())

    def hashes(self) -> dict[Key, str]:
        return {key: entry.hash for key, entry in self.entries.items()}


def _building_on(entry: Entry, shared: Block | None) -> Entry:
    """The entry with the shared table that the lock has, which need not be the expected one."""
    if entry.shared is not shared:
        entry = type(entry)(entry.id, entry.hash, values=entry.values)
        entry.shared = shared
    return entry


def _read_by_blocks(
    data: bytes, expected: Iterable[Entry], only: Container[str] | None
) -> dict[Key, Block] | None:
    """The tables, or None if only parsing the whole text can tell what it means."""
    by_text = {known.text: known for entry in expected for known in (entry, entry.shared) if known}
    blocks = _split(data)
    if next(blocks, None) not in _PREAMBLES:
        return None
    tables: dict[Key, Block | None] = {}
    others, size, count = [], 0, 0
    for text in blocks:
        block = by_text.get(text)
        if not block:
            block = PolicyEntry.from_text(text) if len(text) < _MAX_PARSED_BYTES else None
            is_kept = not block or only is None or block.id in only
            size, count = size + is_kept * len(text), count + is_kept
            if size > _MAX_OTHER_BYTES or count > _MAX_OTHER_TABLES:
                raise LockError(
                    "the lock holds too much that no policy of the project accounts for"
                )
        if not block:
            others.append(text)
        elif (key := block.key) in tables:
            return None
        else:
            tables[key] = (
                block if only is None or block.kind != "policy" or block.id in only else None
            )
    parsed = _parse_apart(others) if others else {}
    if parsed is None or not tables.keys().isdisjoint(parsed):
        return None
    return {key: block for key, block in tables.items() if block} | parsed


def _split(data: bytes) -> Iterator[str]:
    """The runs of lines between empty ones, with LF endings. None is copied before its turn."""
    newline = b"\r\n" if b"\r\n" in data[:200] else b"\n"
    start, last = 0, len(data) - len(newline) * data.endswith(newline)
    while start <= last:
        end = data.find(newline * 2, start, last)
        end = last if end < 0 else end
        try:
            if end - start > _MAX_PARSED_BYTES * 2:
                raise ValueError("too long for any table")
            text = data[start:end].decode()
        except ValueError:
            text = "\0"  # no table, so the whole text is looked at
        yield text if newline == b"\n" else text.replace("\r\n", "\n")
        start = end + len(newline) * 2


def _parse_apart(blocks: list[str]) -> dict[Key, Block] | None:
    """Parse some blocks without the others, unless one might reach into its neighbours."""
    headers = tuple(f'[{kind}."' for kind in (*KINDS, *SHARED_KINDS))
    text = "\n".join([PREAMBLE, *blocks])
    if (
        '"""' in text
        or "'''" in text
        or "\r" in text
        or not all(b.startswith(headers) for b in blocks)
    ):
        return None
    try:
        return _parse(text)
    except LockError:
        return None


def parse_whole(data: bytes) -> dict[Key, Block]:
    """The tables of a lock in any layout."""
    if len(data) > _MAX_PARSED_BYTES:
        _refuse_later_version(data[:4096].decode(errors="ignore"))
        if (marker := data.find(b"\n<<<<<<<")) >= 0:
            line = data.count(b"\n", 0, marker) + 2
            raise LockError(f"merge-conflict marker in the lock, at line {line}")
        raise LockError(_TOO_MUCH_TO_PARSE)
    try:
        return _parse(data.decode("utf-8-sig").replace("\r\n", "\n"))
    except UnicodeDecodeError as error:
        _refuse_later_version(data.replace(b"\0", b"").decode("ascii", "ignore"))
        raise LockError("the lock is not UTF-8") from error


def conflict_sides(data: bytes) -> list[Lock]:
    """Our side and theirs, as far as each is a sound lock."""
    if len(data) > _MAX_PARSED_BYTES * 2:
        return []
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


def contested(sides: Sequence[Lock]) -> set[Key]:
    """The entries that the two sides of a conflict disagree on. Empty unless both are sound."""
    if len(sides) != 2:
        return set()
    return {d.key for d in diff(sides[0].entries, sides[1].entries.values())}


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

    if len(text) > _MAX_PARSED_BYTES or sum(map(text.count, "[{.,")) > _MAX_PARSED_MARKS:
        raise LockError(_TOO_MUCH_TO_PARSE)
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
