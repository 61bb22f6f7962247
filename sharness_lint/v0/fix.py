"""What `--fix` makes of a file: repairs first, then the layout."""

from typing import Literal

from sharness_lint.findings import Edit
from sharness_lint.v0.canonical import pretty
from sharness_lint.v0.document import Accepted, Document

Style = Literal["canonical", "pretty", "keep"]


def fixed(document: Document, style: Style, unsafe: bool) -> bytes | None:
    """The new bytes, or None if the file is to be left as it is."""
    accepted = document.accepted()
    if accepted and _has_style(document.data, accepted, style):
        return None
    repaired = None if accepted else _repair(document, unsafe)
    if repaired:
        accepted = Document(repaired).accepted()
    if not accepted:
        return None
    if style == "keep":
        return repaired
    styled = accepted.canonical if style == "canonical" else pretty(accepted.policy)
    # Read the result back. Indenting can, for one, push a policy past the size limit.
    reread = Document(styled).accepted()
    return styled if reread and reread.canonical == accepted.canonical else repaired


def _has_style(data: bytes, accepted: Accepted, style: Style) -> bool:
    if style == "keep":
        return True
    data = data.replace(b"\r\n", b"\n")
    if style == "pretty":
        return data == pretty(accepted.policy)
    return data.removesuffix(b"\n") == accepted.canonical


def _repair(document: Document, unsafe: bool) -> bytes | None:
    if document.fix() not in ("safe", "unsafe" if unsafe else "safe"):
        return None
    return _apply(document.text(), document.edits() or []).encode()


def _apply(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, replacement in sorted(edits):
        if start >= done:  # otherwise it lies in a duplicate member that is already gone
            pieces += text[done:start], replacement
            done = end
    return "".join(pieces) + text[done:]
