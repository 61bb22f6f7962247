"""Pins in any text: finding them, judging them and moving them."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from sharness_lint.core.entry import Key
from sharness_lint.core.finding import Fault
from sharness_lint.core.source import Span
from sharness_lint.core.text import quoted, short_hash
from sharness_lint.lock import rules
from sharness_lint.pins.marks import FLAG

_DIGITS = 64
HASH = r"(?:sha256:)?[0-9a-fA-F]{64}(?![0-9A-Za-z])"
# What shells, Dockerfiles, JSON, YAML and property lists put between a flag and its value.
_GAP = (
    r"""(?:[\s="',\\`^+(-]|(?<=\\)n|[frbu]{1,2}(?=["'])"""
    r"|(?:#|//)[^\n]{0,500}\n|</?\w{1,20}>|&quot;){1,400}"
)


class Pin(NamedTuple):
    span: Span
    value: str
    kind: Literal["hash", "id"] = "hash"


def text_pins(text: str) -> list[Pin]:
    if FLAG not in text:
        return []
    return [Pin(found.span(1), found[1]) for found in re.finditer(f"{FLAG}{_GAP}({HASH})", text)]


class Approved:
    """What a pin may name."""

    def __init__(
        self, hashes: Iterable[tuple[Key, str]], outdated: Mapping[str, Key] | None = None
    ) -> None:
        pairs = list(hashes)
        self._hashes = {digest for _, digest in pairs}
        self._outdated = outdated or {}
        keys = [*(key for key, _ in pairs), *self._outdated.values()]
        self._ids = {name for _, name in keys}
        self._has_bare_hashes = any(kind != "policy" for kind, _ in keys)

    def fault(self, pin: Pin) -> Fault | None:
        excuse = "if it is not ours, excuse this file in `per-file-ignores`"
        if pin.kind == "id":
            message = f"no locked policy has the id {quoted(pin.value)}"
            fault = Fault(rules.UNKNOWN_POLICY_ID, message, f"correct it; {excuse}", span=pin.span)
            return None if pin.value in self._ids else fault
        # Bare digits are another tool's business, unless this lock has such hashes too.
        if pin.value in self._hashes or not (":" in pin.value or self._has_bare_hashes):
            return None
        short = short_hash(pin.value) + "..."
        if key := self._outdated.get(pin.value):
            message = f"the pin {short} is the old hash of {key[0]} {quoted(key[1])}"
        else:
            message = f"no locked policy has the pinned hash {short}"
        help = f"`sharness-lint lock --update-pins` moves the pins of a changed policy; {excuse}"
        return Fault(rules.STALE_PIN, message, help, span=pin.span)


def moved(text: str, moves: Mapping[Pin, str]) -> str:
    """The text with new hashes. Only hex digits change, so a pin may span several literals."""
    pieces: list[str] = []
    done = 0
    for pin, new in sorted(moves.items()):
        start, end = pin.span
        characters = list(text[start:end])
        places = [found.start() for found in re.finditer("[0-9a-f]", text[start:end])][-_DIGITS:]
        for place, digit in zip(places, new[-_DIGITS:], strict=True):
            characters[place] = digit
        pieces += text[done:start], *characters
        done = end
    return "".join(pieces) + text[done:]


def is_movable(text: str, pin: Pin) -> bool:
    """Whether the source spells the hash in plain digits, and not with escapes, say."""
    return re.sub(r"""["'\s\\]""", "", text[slice(*pin.span)]) == pin.value
