"""Reading a lock.

The TOML parser reads any lock, but takes over a second for 10,000 policies. So a table in our own
layout is compared as text, or matched by one pattern, as the benchmark rows "One named file" and
"each changed" need. Property tests hold both to the parser.
"""

from collections.abc import Collection, Container, Iterator, Mapping
from functools import cached_property
from itertools import chain
from operator import attrgetter

from sharness_lint.core.entry import Block, Entry, Key, hashes_of
from sharness_lint.core.source import Source
from sharness_lint.core.text import quoted
from sharness_lint.formats.v0.entry import PolicyEntry, split_tables
from sharness_lint.lock.text import (
    MAX_LOCK_BYTES,
    MAX_PARSED_BYTES,
    VERSIONS,
    LockError,
    LockText,
    preamble,
)

# Of the tables that the project's own policies do not account for:
_MAX_OTHER_BYTES = 48 << 20
_MAX_OTHER_TABLES = 100_000
_PIECE_BYTES = 1 << 16  # decoded at a time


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
        if as_expected := _as_expected(data, expected):
            self.entries = as_expected
            return
        blocks = _read(data, expected, only)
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


def _as_expected(data: bytes, expected: Collection[Entry]) -> dict[Key, Entry] | None:
    """The expected entries, if the lock is their tables and nothing else, as it mostly is.

    This spares the benchmark row "10,000, clean" a twentieth of its time.
    """
    start = preamble().encode() + b"\n"
    if not data.startswith(start):
        return None
    entries, at = {entry.key: entry for entry in sorted(expected, key=attrgetter("id"))}, len(start)
    for entry in entries.values():
        table = f"\n{entry.text}\n".encode()
        if entry.shared or not data.startswith(table, at):
            return None
        at += len(table)
    return entries if at == len(data) else None


def _read(
    data: bytes, expected: Collection[Entry], only: Container[str] | None
) -> dict[Key, Block]:
    known: dict[str, Block] = {entry.text: entry for entry in expected}
    known |= {entry.shared.text: entry.shared for entry in expected if entry.shared}
    # The limits grow with the project, so that a lock opens beside all its policies changed.
    spare = 2 * sum(map(len, known))
    if (blocks := _read_by_blocks(data, known, only, spare)) is not None:
        return blocks

    from sharness_lint.lock.parse import parse_whole

    return parse_whole(data, spare)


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
                raise LockError(
                    "the lock holds too much that no policy of the project accounts for"
                )
            if not digest:
                others.append(text)
                continue
            block = PolicyEntry(name, digest, "", text)
        if block.key in tables:
            return None
        tables[block.key] = block
    if others:
        from sharness_lint.lock.parse import parse_apart

        parsed = parse_apart(others, spare)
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
        try:
            if end - start > MAX_PARSED_BYTES * 2:
                raise ValueError("too long for any table")
            text = data[start:end].decode()
        except ValueError:
            text = "\n\n\0"  # no table, so the whole text is looked at
        yield text if newline == b"\n" else text.replace("\r\n", "\n")
        start = end
