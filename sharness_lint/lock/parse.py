"""The tables of a lock in any layout, through the TOML parser.

`spare` is how many bytes more than the usual limit the parser may be given.
"""

import re
from typing import Any

import tomli

from sharness_lint.core.entry import Block, Entry, Key
from sharness_lint.core.source import Span
from sharness_lint.core.text import hidden_at, quoted
from sharness_lint.formats import KINDS, SHARED_KINDS, block_type
from sharness_lint.lock import rules
from sharness_lint.lock.text import MAX_PARSED_BYTES, VERSION, VERSIONS, LockError, preamble

_MAX_MARKS = 400_000  # brackets, braces, dots and commas: each makes a table or a value
_BYTES_PER_MARK = 16
_TOO_MUCH = "the lock is damaged or laid out by hand, and too large to be read that way"


def parse_apart(blocks: list[str], spare: int) -> dict[Key, Block] | None:
    """Parse some blocks without the others, unless one might reach into its neighbours."""
    headers = tuple(f'[{kind}."' for kind in (*KINDS, *SHARED_KINDS))
    text = "\n".join([preamble(), *blocks])
    if (
        '"""' in text
        or "'''" in text
        or "\r" in text
        or not all(b.startswith(headers) for b in blocks)
    ):
        return None
    try:
        return _parse(text, spare)
    except LockError:
        return None


def parse_whole(data: bytes, spare: int) -> dict[Key, Block]:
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
