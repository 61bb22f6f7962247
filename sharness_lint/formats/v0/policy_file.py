"""Decoding a JSON policy file, checking it, and working out what `--fix` makes of it.

The scanner alone reports faults of the text. A file that has none is read by the C decoder, which
every benchmark row needs. A property test holds the two to one verdict.
"""

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from sharness_lint.core.finding import Fault
from sharness_lint.core.rule import Safety
from sharness_lint.core.source import Edit, Fix, Pointer, Source, Span, Style, apply_edits
from sharness_lint.core.text import quoted
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.advice import advise, advise_in_part
from sharness_lint.formats.v0.shape import check_shape, normalised
from sharness_lint.formats.v0.values import MAX_BYTES, UNKNOWN, Policy, canonical, pretty

if TYPE_CHECKING:
    from sharness_lint.formats.v0.scanner import Scan
    from sharness_lint.formats.v0.well_formed import WellFormedText


class Accepted(NamedTuple):
    policy: Policy
    canonical: bytes


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("duplicate key")
    return members


_decode = json.JSONDecoder(object_pairs_hook=_object_without_repeats).decode


class PolicyFile(Source):
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.too_large = len(data) > MAX_BYTES
        self._is_accepted = False
        self._of_shape: list[Fault] = []  # as `accepted` found them in what was decoded
        try:
            self.decoded: Any = UNKNOWN if self.too_large else _decode(data.decode())
        except (ValueError, RecursionError):
            self.decoded = UNKNOWN

    def accepted(self) -> Accepted | None:
        """The policy, unless the standard refuses it. Then `errors` says why."""
        if self.decoded is UNKNOWN:
            return None
        # The shape has no room for a float, NaN or a huge integer, so it refuses those too.
        if faults := check_shape(self.decoded):
            self._of_shape = faults
            return None
        try:
            accepted = Accepted(self.decoded, canonical(self.decoded))
        except UnicodeEncodeError:  # a lone surrogate
            return None
        self._is_accepted = True
        return accepted

    def faults(self, accepted: Accepted | None, advice: frozenset[str]) -> list[Fault]:
        """The errors, and the warnings if any rule of `advice` is wanted."""
        if accepted:
            return advise(accepted.policy, advice) if advice else []
        readable = advice and not self.too_large and self._is_complete
        return self.errors + (advise_in_part(self.value, advice) if readable else [])

    @cached_property
    def _well_formed(self) -> "WellFormedText | None":
        from sharness_lint.formats.v0.well_formed import WellFormedText, is_well_formed

        if self.decoded is UNKNOWN:
            return None
        text = self.data.decode()
        return WellFormedText(text) if self._is_accepted or is_well_formed(text) else None

    @property
    def value(self) -> Any:
        """As much of the JSON value as could be read. Its faulty parts are UNKNOWN."""
        return UNKNOWN if self.too_large else self.decoded if self._well_formed else self.scan.value

    @property
    def _is_complete(self) -> bool:
        return bool(self._well_formed) or self.scan.complete

    @cached_property
    def scan(self) -> "Scan":
        from sharness_lint.formats.v0.scanner import scanned

        return scanned(self.data[:MAX_BYTES])

    @cached_property
    def errors(self) -> list[Fault]:
        if self.too_large:
            message = f"the file is larger than 1 MiB ({MAX_BYTES:,} bytes)"
            help = "shorten the notes, or grant folders in place of long lists of files"
            return [Fault(rules.FILE_TOO_LARGE, message, help, span=(0, 0))]
        known = self._of_shape if self._well_formed else []
        of_shape = known or (check_shape(self.value) if self._is_complete else [])
        return [*self.text_faults, *map(self._with_path_fix, of_shape)]

    @property
    def text_faults(self) -> list[Fault]:
        return [] if self._well_formed else self.scan.faults

    def _with_path_fix(self, fault: Fault) -> Fault:
        """The shape's rules see values only, so the fix gets its offsets here."""
        if fault.rule is not rules.UNNORMALISED_PATH:
            return fault
        _, access, index = fault.pointer
        clean = normalised(self.value["files"][access][index])
        if not clean:
            return fault
        edit = Edit(*fault.span_in(self), json.dumps(clean, ensure_ascii=False))
        return fault._replace(fix=Fix(f"Write {quoted(clean)}", "unsafe", (edit,)))

    def fixable(self) -> Safety | None:
        safeties = {fault.fix and fault.fix.safety for fault in self.errors}
        if not safeties or not safeties <= {"safe", "unsafe"}:
            return None
        return "unsafe" if "unsafe" in safeties else "safe"

    def text(self) -> str:
        if self.too_large:
            return ""
        return self._well_formed.text() if self._well_formed else self.scan.text

    def find(self, pointer: Pointer, at_key: bool) -> Span:
        if self._well_formed:
            return self._well_formed.find(pointer, at_key)
        return (self.scan.key_spans if at_key else self.scan.spans).get(pointer, (0, 0))


def fixed(file: PolicyFile, style: Style, unsafe: bool) -> bytes | None:
    """The new bytes, or None if the file is to be left as it is."""
    accepted = file.accepted()
    repaired = None if accepted else _repair(file, unsafe)
    if repaired:
        file = PolicyFile(repaired)
        accepted = file.accepted()
    if not accepted:
        return None
    if style == "keep":
        return repaired
    styled = accepted.canonical if style == "canonical" else pretty(accepted.policy)
    if not repaired and _has_style(file.data, styled, style):
        return None
    if style == "canonical":
        return styled
    # Read the result back. Indenting can, for one, push a policy past the size limit.
    reread = PolicyFile(styled).accepted()
    return styled if reread and reread.canonical == accepted.canonical else repaired


def _has_style(data: bytes, styled: bytes, style: Style) -> bool:
    data = data.replace(b"\r\n", b"\n")
    return styled == (data.removesuffix(b"\n") if style == "canonical" else data)


def _repair(file: PolicyFile, unsafe: bool) -> bytes | None:
    if file.fixable() not in ("safe", "unsafe" if unsafe else "safe"):
        return None
    edits = (edit for fault in file.errors if fault.fix for edit in fault.fix.edits)
    return apply_edits(file.text(), edits).encode()
