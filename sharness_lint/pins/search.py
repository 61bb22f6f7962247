"""The pins in one file. In a file of history, such as a log, a hash is a record and no pin."""

import os
import re
from bisect import bisect_right
from collections.abc import Container
from typing import Literal, NamedTuple

from sharness_lint.core.finding import Fault
from sharness_lint.core.text import is_python
from sharness_lint.lock import rules
from sharness_lint.pins.command import launcher_pins
from sharness_lint.pins.keywords import MARKS, VARIABLE_PREFIX, says_pinned
from sharness_lint.pins.text import DIGITS, HASH, Pin, value_pins

TOO_LARGE = Fault(
    rules.STALE_PIN,
    "the file may hold a pin, but is too large to search (over 16 MiB)",
    "split it, or excuse it in `per-file-ignores`",
)
_NEAR_VARIABLE = rf"{VARIABLE_PREFIX}HASH[^\n]{{0,200}}?({HASH})"
Genre = Literal["record", "prose", "code"]

_PROSE_ENDING = r"\.(?:md|markdown|mdx|rst|txt|adoc|asciidoc|org|tex)"
_REFUSED = r"(?:revoked|retired|denied|blocked|banned|(?:deny|block)[-_]?list)"
_RECORD = re.compile(
    r"\.(?:log(?:\.[\d-]+)?|out|jsonl|ndjson|csv|tsv|asc|sig)$"
    r"|[/_.-](?:logs?|history|audit(?:[-_]?(?:log|trail))?)\.json$"
    rf"|/{_REFUSED}(?:[-_]hashes)?\.(?:json|txt|ya?ml)$"
    rf"|/(?:change-?log|changes|history|news|release[-_]?notes)(?:(?:[-_.][^/]*)?{_PROSE_ENDING})?$"
)
_IN_RECORD_FOLDER = re.compile(r"/(?:logs?|runs|records|changelog\.d)/.*\.(?:json|txt|md|out|err)$")
# A label, and then nothing but punctuation and other hashes.
_LABEL_OF_THE_PAST = (
    rf"(?i)(?<![a-z])(?:{_REFUSED}[a-z_-]{{0,40}}|was|formerly)(?:\W|sha256|[0-9a-f]{{64}})*\Z"
)
_CRON_JOB = re.compile(r"(?m)^(?:(?:[\d*/,-]+[ \t]+){4}[\w*/,-]+|@reboot|@\w+ly)[ \t]+[^\s\d]")
_LONGEST_LIST = 2000  # characters
_PROSE = re.compile(rf"(?<!/cmakelists){_PROSE_ENDING}$|/(?:readme|notes|todo)$")


class Search(NamedTuple):
    pins: list[Pin]
    is_partial: bool  # Python that could not be parsed, and was searched as text
    records: int  # how many retired hashes are only history, as in a log


def find_pins(path: str, root: str, text: str, retired: Container[str]) -> Search:
    """All the pins of a file. A hash whose digits are in `retired` is a pin even with no flag."""
    genre = genre_of(path, root, text)
    if genre == "code":
        return code_pins(path, text, retired)
    flagged = launcher_pins(text) if genre == "prose" else []
    pins = [pin for pin in flagged if len(pin.digits) > DIGITS - 4]  # prose often shortens a hash
    ends = {pin.span[1] for pin in pins}
    return Search(pins, False, sum(pin.span[1] not in ends for pin in value_pins(text, retired)))


def code_pins(path: str, text: str, known: Container[str]) -> Search:
    pins, is_partial = launcher_pins(text), False
    if is_python(path, text) and any(mark in text for mark in MARKS):
        parsed = _python_pins(text)
        if is_partial := parsed is None:
            near = re.finditer(_NEAR_VARIABLE, text)
            parsed = [Pin(found.span(1), found[1], taker="variable") for found in near]
        else:  # what looks damaged as text may go on in the next literal
            pins = [pin for pin in pins if len(pin.digits) == DIGITS]
        pins += parsed or ()
    by_end: dict[int, Pin] = {}
    for pin in (*pins, *value_pins(text, known)):
        by_end.setdefault(pin.span[1], pin)
    live = [p for p in by_end.values() if p.kind != "value" or not is_recalled(text, p.span[0])]
    if path.lower().endswith((".json", ".jsonc")) and any(pin.kind == "value" for pin in live):
        live = _without_stored_results(path, text, live)
    return Search(sorted(live, key=lambda pin: pin.span[1]), is_partial, len(by_end) - len(live))


def _without_stored_results(path: str, text: str, pins: list[Pin]) -> list[Pin]:
    """In JSON, a hash with no flag is a pin only in a launch, or under a key like `expectHash`.

    Any other hash may be a stored result, which a move would falsify.
    """
    from sharness_lint.launches.parts import read_parts

    spans = []
    for part in read_parts(path, text):
        has_launch = any(launch.is_command for launch in part.launches)
        for step in part.steps:
            is_a_launch = step.launch and step.launch.is_command
            is_its_value = has_launch and (step.variable or is_a_launch)
            spans += [w.span for w in step.words if is_its_value or says_pinned(step.key)]
    spans.sort()

    def is_pin(pin: Pin) -> bool:
        before = bisect_right(spans, (pin.span[0], len(text)))
        return before > 0 and pin.span[0] < spans[before - 1][1]

    return [pin for pin in pins if pin.kind != "value" or is_pin(pin)]


def _python_pins(text: str) -> list[Pin] | None:
    from sharness_lint.core.python_source import parse_python
    from sharness_lint.pins.python import python_pins

    parsed = parse_python(text)
    return python_pins(*parsed) if parsed else None


def genre_of(path: str, root: str, text: str) -> Genre:
    """A file's genre, by its path below the root. A script is code whatever its name."""
    name = path.removeprefix(root.rstrip(os.sep)).replace(os.sep, "/").lower()
    is_crontab = name.endswith(".txt") and _CRON_JOB.search(text, 0, 4096)
    # Claude Code runs what follows !` in a command or a skill, and the hooks in its front matter.
    is_for_an_agent = "/.claude/" in name and ("!`" in text or "\nhooks:" in text)
    if text.startswith("#!") or is_crontab or is_for_an_agent:
        return "code"
    if _RECORD.search(name) or _IN_RECORD_FOLDER.search(name):
        return "record"
    is_one_value = name.endswith(".txt") and len(text[:4096].split()) == 1
    return "prose" if _PROSE.search(name) and not is_one_value else "code"


def is_recalled(text: str, at: int) -> bool:
    """Whether code names a hash only as an old one, as in a list of those that are revoked."""
    return re.compile(_LABEL_OF_THE_PAST).search(text, max(at - _LONGEST_LIST, 0), at) is not None
