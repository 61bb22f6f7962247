"""Finding pins in any text, and giving them new hashes."""

import re
from collections.abc import Container, Mapping
from typing import Literal, NamedTuple

from sharness_lint.core.source import Edit, Span, apply_edits
from sharness_lint.pins.keywords import FLAG

DIGITS = 64
HASH = r"(?:sha256:)?[0-9a-fA-F]{64}(?![0-9A-Za-z])"

# A hash that lost or gained digits in pasting. The launcher would refuse such a pin.
DAMAGED_HASH = (
    r"(?:sha256:)?[0-9a-fA-F]{48,80}(?![0-9A-Za-z\u2026]|\.\.)|sha256:[0-9a-fA-F]{8,47}(?!\S)"
)
# What shells, Dockerfiles, JSON, YAML and property lists put between a flag and its value.
_FILLER = (
    r"""[\s="',\\`^+(-]|(?<=\\)n|[frbu]{1,2}(?=["'])"""
    r"|(?:#|//)[^\n]{0,500}\n|</?\w{1,20}>|&quot;"
)
_GAP = f"(?:{_FILLER}){{1,400}}"
_PATH = r"""(?<=")[^"\n]{1,4096}(?=")|(?<=')[^'\n]{1,4096}(?=')"""
_PATH += r"|(?:\{\{.{0,200}?\}\}|[^\s,;<]){1,4096}"
_FLAGS = re.compile(
    f"{FLAG}{_GAP}(?P<hash>{HASH}|{DAMAGED_HASH})|--policy(?![\\w-]){_GAP}(?P<path>{_PATH})"
)
# Besides filler, what can stand between two flags of one command: other flags, and variables.
_BETWEEN = re.compile(rf"--\w[\w-]*(?:[= ][\w./:]+)?|\$\{{?\w+\}}?|{_FILLER}")
_LONGEST_GAP = 2000
_DIGIT_RUN = r"(?<![0-9a-fA-F])[0-9a-fA-F]{64,}"
_ONLY_DIGITS = bytes.maketrans(b"123456789abcdefABCDEF", b"0" * 21)


class Pin(NamedTuple):
    span: Span
    value: str
    # "hash": found by its place, as after the flag. "value": found only by matching a retired hash.
    kind: Literal["hash", "id", "value", "file"] = "hash"
    policy: str | None = None  # the file that `--policy` names in the same command
    taker: str = ""  # "variable", or a verb such as "run". Decides which kind of hash fits

    @property
    def digits(self) -> str:
        return digits_of(self.value)


def digits_of(digest: str) -> str:
    return digest.removeprefix("sha256:").lower()


def text_pins(text: str) -> list[Pin]:
    """Each hash that follows the flag, with the policy that its command names."""
    if FLAG not in text:
        return []
    pins: list[Pin] = []
    single: re.Match[str] | None = None  # the previous flag, if it has no partner yet
    for found in _FLAGS.finditer(text):
        is_other = single and single.lastgroup != found.lastgroup
        is_partner = single and is_other and _is_one_command(text[single.end() : found.start()])
        if found["hash"]:
            pins.append(Pin(found.span("hash"), found["hash"]))
        if single and is_partner:
            path = (single["path"] or found["path"]).rstrip("\"'\\])")
            pins[-1] = pins[-1]._replace(policy=path)
        single = None if is_partner else found
    return pins


def _is_one_command(between: str) -> bool:
    """Whether two flags are in one command: only filler, flags and variables lie between."""
    return len(between) <= _LONGEST_GAP and not _BETWEEN.sub("", between)


def value_pins(text: str, wanted: Container[str]) -> list[Pin]:
    """Each occurrence of some hashes, which are given by their digits."""
    pins = []
    for run in re.finditer(_DIGIT_RUN, text):
        # What touches a hash can look like digits too, as in sha256%3A.
        for start in sorted({run.start(), max(run.end() - DIGITS, run.start())}):
            if text[start : (end := start + DIGITS)].lower() in wanted:
                first = start - (len("sha256:") if text.endswith("sha256:", 0, start) else 0)
                pins.append(Pin((first, end), text[first:end], "value"))
    return pins


def hashes_in(data: bytes) -> set[str]:
    """The digits of all that may be a hash. Most files have none, which is quick to see."""
    if b"0" * DIGITS not in data.translate(_ONLY_DIGITS):
        return set()
    runs = re.findall(_DIGIT_RUN, data.decode("latin-1").lower())
    return {digits for run in runs for digits in (run[:DIGITS], run[-DIGITS:])}


def moved(text: str, moves: Mapping[Pin, str]) -> str:
    """The text with new hashes. Only hex digits change, so a pin may span several literals."""
    edits = []
    for pin, new in moves.items():
        characters = list(written := text[slice(*pin.span)])
        places = [found.start() for found in re.finditer("[0-9a-fA-F]", written)][-DIGITS:]
        digits = digits_of(new).upper() if pin.value[-DIGITS:].isupper() else digits_of(new)
        for place, digit in zip(places, digits, strict=True):
            characters[place] = digit
        edits.append(Edit(*pin.span, "".join(characters)))
    return apply_edits(text, edits)


def is_movable(text: str, pin: Pin) -> bool:
    """Whether the source spells the hash in plain digits, with no escapes."""
    return re.sub(r"""["'\s\\]""", "", text[slice(*pin.span)]) == pin.value
