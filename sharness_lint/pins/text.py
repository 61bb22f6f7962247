"""Finding pins in any text."""

import re
from collections.abc import Container
from typing import Literal, NamedTuple

from sharness_lint.core.source import Span
from sharness_lint.pins.marks import FLAG

DIGITS = 64
HASH = r"(?:sha256:)?[0-9a-fA-F]{64}(?![0-9A-Za-z])"

# What shells, Dockerfiles, JSON, YAML and property lists put between a flag and its value.
_FILLER = (
    r"""[\s="',\\`^+(-]|(?<=\\)n|[frbu]{1,2}(?=["'])"""
    r"|(?:#|//)[^\n]{0,500}\n|</?\w{1,20}>|&quot;"
)
_GAP = f"(?:{_FILLER}){{1,400}}"
_PATH = r"""(?<=")[^"\n]{1,4096}(?=")|(?<=')[^'\n]{1,4096}(?=')"""
_PATH += r"|(?:\{\{.{0,200}?\}\}|[^\s,;<]){1,4096}"
_FLAGS = re.compile(f"{FLAG}{_GAP}(?P<hash>{HASH})|--policy(?![\\w-]){_GAP}(?P<path>{_PATH})")
# Besides filler, what can stand between two flags of one command: other flags, and variables.
_BETWEEN = re.compile(rf"--\w[\w-]*(?:[= ][\w./:]+)?|\$\{{?\w+\}}?|{_FILLER}")
_LONGEST_COMMAND = 2000
_DIGIT_RUN = r"(?<![0-9a-fA-F])[0-9a-fA-F]{64}(?![0-9a-fA-F])"
_ONLY_DIGITS = bytes(
    ord("0" if chr(byte) in "0123456789abcdefABCDEF" else " ") for byte in range(256)
)


class Pin(NamedTuple):
    span: Span
    value: str
    # A "hash" is one by its place, and a "value" only by being a hash that the lock once had.
    kind: Literal["hash", "id", "value"] = "hash"
    policy: str | None = None  # the file that `--policy` names in the same command

    @property
    def digits(self) -> str:
        return digits_of(self.value)


def digits_of(digest: str) -> str:
    return digest[-DIGITS:].lower()


def text_pins(text: str) -> list[Pin]:
    """Each hash that follows the flag, with the policy that its command names."""
    if FLAG not in text:
        return []
    pins: list[Pin] = []
    single: re.Match[str] | None = None  # the previous flag, if it has no partner yet
    for found in _FLAGS.finditer(text):
        is_partner = (
            single
            and single.lastgroup != found.lastgroup
            and _is_one_command(text[single.end() : found.start()])
        )
        if found["hash"]:
            pins.append(Pin(found.span("hash"), found["hash"]))
        if single and is_partner:
            path = (single["path"] or found["path"]).rstrip("\"'\\])")
            pins[-1] = pins[-1]._replace(policy=path)
        single = None if is_partner else found
    return pins


def _is_one_command(between: str) -> bool:
    """Whether two flags belong together. A new command would start with a word of its own."""
    return len(between) <= _LONGEST_COMMAND and not _BETWEEN.sub("", between)


def value_pins(text: str, wanted: Container[str]) -> list[Pin]:
    """Each occurrence of some hashes, which are given by their digits."""
    pins = []
    for found in re.finditer(_DIGIT_RUN, text):
        if found[0].lower() in wanted:
            start, end = found.span()
            start -= len("sha256:") if text.endswith("sha256:", 0, start) else 0
            pins.append(Pin((start, end), text[start:end], "value"))
    return pins


def holds_value(data: bytes, wanted: Container[str]) -> bool:
    """Whether the bytes hold one of some hashes. Most hold none at all, which is quick to see."""
    return b"0" * DIGITS in data.translate(_ONLY_DIGITS) and bool(
        value_pins(data.decode("latin-1"), wanted)
    )
