"""Reading a lock.

The TOML parser reads any lock, but would triple the benchmark row "One named file". So a table in
our own layout is compared as text, or matched by one pattern. Property tests hold both to the
parser. `spare` is how many bytes more than the usual limit a reader may be given.
"""

import re
from collections.abc import Collection, Container, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from sharness_lint.core.entry import Block, Entry, Key, hashes_of
from sharness_lint.core.source import Source, Span
from sharness_lint.core.text import hidden_at, quoted
from sharness_lint.formats import KINDS, SHARED_KINDS, block_type
from sharness_lint.formats.v0.entry import PolicyEntry, split_tables
from sharness_lint.lock import rules
from sharness_lint.lock.text import (
    MAX_LOCK_BYTES,
    MAX_PARSED_BYTES,
    VERSION,
    VERSIONS,
    LockError,
    LockText,
    preamble,
)

# Of the tables that the project's own policies do not account for:
_MAX_OTHER_BYTES = 48 << 20
_MAX_OTHER_TABLES = 100_000
_PIECE_BYTES = 1 << 16  # decoded at a time
_LONGEST_PIECE = MAX_PARSED_BYTES * 2  # more than any table
_MAX_MARKS = 400_000  # brackets, braces, dots and commas: each makes a table or a value
_BYTES_PER_MARK = 16
_UNACCOUNTED = "the lock holds too much that no policy of the project accounts for"
_TOO_MUCH = "the lock is damaged or laid out by hand, and too large to be read that way"


class UnusedTableError(LockError):
    def __init__(self, key: Key, rest: "Lock") -> None:
        message = f"the lock has the {key[0]} {quoted(key[1])}, which no entry uses"
        super().__init__(message, rest.source.text(), pointer=key)
        self.rest = rest  # its entries are sound for all that


class Lock:
    """A sound lock. A table that reads exactly as an `expected` entry does is not parsed.

    With `only`, the policies of other ids are seen to be sound, but may be left out.
    """

    def __init__(
        self, data: bytes, expected: Collection[Entry] = (), only: Container[str] | None = None
    ) -> None:
        if len(data) > MAX_LOCK_BYTES:
            raise LockError(f"the lock is larger than {MAX_LOCK_BYTES >> 20} MiB")
        self.data = data
        known: dict[str, Block] = {entry.text: entry for entry in expected}
        known |= {entry.shared.text: entry.shared for entry in expected if entry.shared}
        # The limits grow with the project, so that a lock opens beside all its policies changed.
        spare = 2 * sum(map(len, known))
        if (blocks := _read_by_blocks(data, known, only, spare)) is None:
            blocks = _parse_whole(data, spare)
        self.entries = {key: block for key, block in blocks.items() if isinstance(block, Entry)}
        unused = blocks.keys() - self.entries.keys()
        for key, entry in self.entries.items():
            if needed := entry.shared_key:
                unused.discard(needed)
                self.entries[key] = _building_on(entry, blocks.get(needed))
        if unused:
            raise UnusedTableError(min(unused), self)

    @cached_property
    def source(self) -> Source:
        return LockText(self.data.decode())

    def hashes(self) -> dict[Key, str]:
        return hashes_of(self.entries.values())


def _building_on(entry: Entry, shared: Block | None) -> Entry:
    """The entry with the shared table that the lock has, which need not be the expected one."""
    if not (entry.shared and shared and entry.shared.text == shared.text):
        entry = type(entry)(entry.id, entry.hash, values=entry.values)
        entry.shared = shared
    return entry


def _read_by_blocks(
    data: bytes, known: Mapping[str, Block], only: Container[str] | None, spare: int
) -> dict[Key, Block] | None:
    """The tables, or None if only parsing the whole text can tell what it means."""
    pieces = _pieces(data)
    if next(pieces, None) not in [preamble(version) for version in VERSIONS]:
        return None
    tables: dict[Key, Block] = {}
    passed_over: list[str] = []
    others, bytes_left, tables_left = [], _MAX_OTHER_BYTES + spare, _MAX_OTHER_TABLES + len(known)
    for text, name, digest in chain.from_iterable(map(split_tables, pieces)):
        if digest and only is not None and name not in only:
            passed_over.append(name)
            continue
        if not (block := known.get(text)):
            bytes_left, tables_left = bytes_left - len(text), tables_left - 1
            if bytes_left < 0 or tables_left < 0:
                raise LockError(_UNACCOUNTED)
            if not digest:
                others.append(text)
                continue
            block = PolicyEntry(name, digest, "", text)
        if block.key in tables:
            return None
        tables[block.key] = block
    if others:
        parsed = _parse_apart(others, spare)
        if parsed is None or not tables.keys().isdisjoint(parsed):
            return None
        tables |= parsed
    ids = passed_over + [name for kind, name in tables if kind == PolicyEntry.kind]
    return tables if len(set(ids)) == len(ids) else None


def _pieces(data: bytes) -> Iterator[str]:
    """The text with LF endings, cut at empty lines: the preamble, then some tables at a time."""
    newline = b"\r\n" if b"\r\n" in data[:200] else b"\n"
    start, last = 0, len(data) - len(newline) * data.endswith(newline)
    while start < last:
        least = _PIECE_BYTES if start else 1  # the preamble is a piece of its own
        end = data.find(newline * 2, start + least, last)
        end = last if end < 0 else end
        text = "\n\n\0"  # no table, so the whole text is looked at
        if end - start <= _LONGEST_PIECE:
            with suppress(UnicodeDecodeError):
                text = data[start:end].decode()
        yield text if newline == b"\n" else text.replace("\r\n", "\n")
        start = end


def _parse_apart(blocks: list[str], spare: int) -> dict[Key, Block] | None:
    """Parse some blocks without the others, unless one might reach into its neighbours."""
    headers = tuple(f'[{kind}."' for kind in (*KINDS, *SHARED_KINDS))
    text = "\n".join([preamble(), *blocks])
    may_reach_out = '"""' in text or "'''" in text or "\r" in text
    if not may_reach_out and all(block.startswith(headers) for block in blocks):
        with suppress(LockError):
            return _parse(text, spare)
    return None


def _parse_whole(data: bytes, spare: int) -> dict[Key, Block]:
    if len(data) > MAX_PARSED_BYTES + spare:
        _refuse_later_version(data[:4096].decode(errors="ignore"))
        if (marker := data.find(b"\n<<<<<<<")) >= 0:
            line = data.count(b"\n", 0, marker) + 2
            raise LockError(f"merge-conflict marker in the lock, at line {line}")
        raise LockError(_TOO_MUCH)
    try:
        return _parse(data.decode("utf-8-sig").replace("\r\n", "\n"), spare)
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


def _parse(text: str, spare: int) -> dict[Key, Block]:
    document = _toml(text, spare)
    version = document.pop("version", None)
    if type(version) is int and version > VERSION:
        _refuse_later_version(text)
        raise _newer(text)
    if type(version) is not int or version not in VERSIONS:
        raise LockError(f"the lock does not say `version = {VERSION}`", text)
    blocks: dict[Key, Block] = {}
    for kind, by_id in document.items():
        if kind not in (*KINDS, *SHARED_KINDS) or not isinstance(by_id, dict):
            raise LockError(f"the lock has the unknown key {quoted(kind)}", text)
        make = block_type(kind)
        for name, table in by_id.items():
            if problem := make.problem(table):
                message = f"the lock's entry for {quoted(name)} {problem}"
                raise LockError(message, text, pointer=(kind, name))
            if issubclass(make, Entry):
                blocks[kind, name] = make(name, table["hash"], values=table)
            else:
                blocks[kind, name] = make(name, values=table)
    return blocks


def _toml(text: str, spare: int) -> dict[str, Any]:
    import tomli

    most_marks = _MAX_MARKS + spare // _BYTES_PER_MARK
    if len(text) > MAX_PARSED_BYTES + spare or sum(map(text.count, "[{.,")) > most_marks:
        raise LockError(_TOO_MUCH)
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
