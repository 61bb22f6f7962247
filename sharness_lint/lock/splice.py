"""Changing some tables of a lock, and no other byte."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise

import tomli

from sharness_lint.core.entry import Block, Entry, Key, diff, header
from sharness_lint.core.source import Edit, Span, apply_edits
from sharness_lint.formats import KINDS, SHARED_KINDS
from sharness_lint.lock.read import Lock
from sharness_lint.lock.text import VERSION, LockError

_HEADER = re.compile(r"(?m)^[ \t]*\[[^\r\n]*")


def spliced(lock: Lock, wanted: Mapping[Key, Entry]) -> bytes | None:
    """The lock's bytes, changed just enough to hold these entries. None if its layout forbids."""
    text, old, new = lock.data.decode(), _blocks(lock.entries), _blocks(wanted)
    newline = "\r\n" if "\r\n" in text else "\n"
    spans, preamble_end = _spans(text, old)
    changed = [b for key, b in new.items() if key not in old or not b.reads_as(old[key])]
    if any(key not in spans for key in old):
        return None

    # Each table is taken with the gap before it, so that adding or removing one is symmetrical.
    edits = []
    ends = sorted([preamble_end, *(end for _, end in spans.values())])
    for key in old.keys() - new.keys():
        start, end = spans[key]
        gap = text[ends[bisect_left(ends, end) - 1] : start]
        edits.append(Edit(start - (len(gap) - len(gap.rstrip())), end, ""))
    kept = sorted((key for key in old if key in new), key=_rank)
    inserted: dict[int, str] = defaultdict(str)  # one edit for each place keeps the tables in order
    for block in sorted(changed, key=lambda block: _rank(block.key)):
        table = block.text.replace("\n", newline)
        if block.key in old:
            edits.append(Edit(*spans[block.key], table))
        else:
            before = bisect_left(kept, _rank(block.key), key=_rank)
            at = spans[kept[before - 1]][1] if before else preamble_end
            inserted[at] += newline * 2 + table
    edits += (Edit(at, at, tables) for at, tables in inserted.items())
    version = re.search(r"(?m)^[ \t]*version[ \t]*=[ \t]*(\d+)", text[:preamble_end])
    if version and any(int(version[1]) < block.lock_version for block in changed):
        edits.append(Edit(*version.span(1), str(VERSION)))
    data = apply_edits(text, edits).encode()
    with suppress(LockError):
        if not diff(Lock(data, wanted.values()).entries, wanted.values()):
            return data
    return None


def _blocks(entries: Mapping[Key, Entry]) -> dict[Key, Block]:
    return {b.key: b for entry in entries.values() for b in (entry, entry.shared) if b}


def _rank(key: Key) -> tuple[int, str]:
    return (*KINDS, *SHARED_KINDS).index(key[0]), key[1]


def _spans(text: str, blocks: Mapping[Key, Block]) -> tuple[dict[Key, Span], int]:
    """Each table, less the blank lines and comments after it, and where the preamble ends."""
    keys = {header(*key): key for key in blocks}
    headers = list(_HEADER.finditer(text))
    starts = [0, *(found.start() for found in headers), len(text)]
    preamble, *tables = ((start, _content_end(text, start, end)) for start, end in pairwise(starts))
    named = zip((keys.get(h[0].strip()) or _parsed(h[0]) for h in headers), tables, strict=True)
    return {key: span for key, span in named if key}, preamble[1]


def _content_end(text: str, start: int, end: int) -> int:
    while True:
        end = start + len(text[start:end].rstrip())
        line = max(start, text.rfind("\n", start, end) + 1)
        if line == start or not text[line:end].lstrip().startswith("#"):
            return end
        end = line


def _parsed(line: str) -> Key | None:
    """The key of a header that is spelled in some other way."""
    with suppress(ValueError):
        ((kind, tables),) = tomli.loads(line).items()
        ((name, inner),) = tables.items()
        return None if inner else (kind, name)
    return None
