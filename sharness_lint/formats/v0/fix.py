"""What `--fix` makes of a file: repairs first, then the layout."""

from sharness_lint.core.fix import Style, apply_fixes
from sharness_lint.formats.v0.canonical import pretty
from sharness_lint.formats.v0.policy_file import PolicyFile


def fixed(document: PolicyFile, style: Style, unsafe: bool) -> bytes | None:
    """The new bytes, or None if the file is to be left as it is."""
    accepted = document.accepted()
    repaired = None if accepted else _repair(document, unsafe)
    if repaired:
        document = PolicyFile(repaired)
        accepted = document.accepted()
    if not accepted:
        return None
    if style == "keep":
        return repaired
    styled = accepted.canonical if style == "canonical" else pretty(accepted.policy)
    if not repaired and _has_style(document.data, styled, style):
        return None
    if style == "canonical":
        return styled
    # Read the result back. Indenting can, for one, push a policy past the size limit.
    reread = PolicyFile(styled).accepted()
    return styled if reread and reread.canonical == accepted.canonical else repaired


def _has_style(data: bytes, styled: bytes, style: Style) -> bool:
    data = data.replace(b"\r\n", b"\n")
    return styled == (data.removesuffix(b"\n") if style == "canonical" else data)


def _repair(document: PolicyFile, unsafe: bool) -> bytes | None:
    if document.fixable() not in ("safe", "unsafe" if unsafe else "safe"):
        return None
    fixes = [fault.fix for fault in document.errors if fault.fix]
    return apply_fixes(document.text(), fixes).encode()
