"""The types of qed's keys, with the conversions that it makes and the defaults that it fills in.

A reader takes a value and its place. It returns the value as qed would hold it, or reports why qed
would refuse it and returns INVALID.
"""

import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, Final

from sharness_lint.core.rule import Rule
from sharness_lint.core.text import keys_here, nearest_word, quoted
from sharness_lint.formats.qed.vocabulary import ENVIRONMENTS, KINDS, MODES, SECONDS, VERDICTS
from sharness_lint.formats.qed.yaml_file import Place, step

Reader = Callable[[Any, Place, Rule], Any]
Words = Collection[str]

INVALID: Final = object()
REQUIRED: Final = object()
_LEFT_OUT: Final = object()

_MOST_DAYS = 999_999_999  # of Python's timedelta
MOST_DAYS_FROM_NOW = 2_900_000  # dates end with the year 9999
_TRUTHS = {
    **dict.fromkeys(("1", "t", "y", "on", "yes", "true"), True),
    **dict.fromkeys(("0", "f", "n", "no", "off", "false"), False),
}
_BLANKS = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_MAX_LENGTH = 4300
_INTEGER = r"([-+]?[0-9]+(?:_[0-9]+)*)(?:\.0+)?"
_FLOAT = r"(?ai)[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity|nan)"


def as_integer(value: object) -> int | None:
    if isinstance(value, str):
        parts = len(value) <= _MAX_LENGTH and re.fullmatch(_INTEGER, value.strip(_BLANKS))
        return int(parts[1]) if parts else None
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**63 else None
    return int(value) if isinstance(value, int) else None


def as_float(value: object) -> float | None:
    if isinstance(value, str):
        # It drops blanks or underscores, but not both.
        is_grouped = "_" in value and all(value.split("_"))
        text = value.replace("_", "") if is_grouped else value.strip(_BLANKS)
        return float(text) if re.fullmatch(_FLOAT, text) else None
    try:
        return float(value) if isinstance(value, int | float) else None
    except OverflowError:
        return None


def refuse(
    value: object, place: Place, rule: Rule, wanted: str, help: str = "", among: Words = ()
) -> object:
    """`among` has the words that it may be a misspelling of."""
    names = [name for name in place.pointer[-2:] if isinstance(name, str)]
    subject = quoted(names[-1]) if names else "this"
    subject = f"an item of {subject}" if names and names[-1] != place.pointer[-1] else subject
    message = f"{subject} must be {wanted}, not {place.describe(value)}"
    guess = partial(nearest_word, value, among) if isinstance(value, str) else None
    place.report(rule, message, help or f"write {wanted}", guess=guess)
    return INVALID


def report_key(key: object, mapping: Place, rule: Rule, lead: str, known: Collection[str]) -> None:
    """Report a key that does not belong in a mapping."""
    name = step(key)
    place, help, guess = mapping.at(name), keys_here(known), partial(nearest_word, name, known)
    if place.document.may_show(span := place.span(at_key=True)):
        place.report(rule, f"{lead} {quoted(name)}", help, at_key=True, guess=guess)
    else:  # the pointer would spell it out, too
        mapping.report(rule, f"{lead} here", help, span=span, guess=guess)


def _decoded(value: object) -> object:
    """qed takes !!binary for a string if it holds UTF-8."""
    try:
        return value.decode() if isinstance(value, bytes) else value
    except UnicodeDecodeError:
        return value


def string(value: object, place: Place, rule: Rule) -> object:
    if isinstance(text := _decoded(value), str):
        return text
    is_scalar = value is not None and not isinstance(value, list | dict)
    return refuse(value, place, rule, "a string", "put it in quotes" if is_scalar else "")


def truth(value: object) -> bool | None:
    if isinstance(value := _decoded(value), str):
        return _TRUTHS.get(value.lower())
    return bool(value) if isinstance(value, int | float) and value in (0, 1) else None


def _converted(convert: Callable[[Any], object], wanted: str, among: Words = ()) -> Reader:
    """A reader of one value. `convert` gives None for what qed would refuse."""

    def read(value: object, place: Place, rule: Rule) -> object:
        if (meaning := convert(_decoded(value))) is not None:
            return meaning
        return refuse(value, place, rule, wanted, "case matters" if among else "", among)

    return read


boolean = _converted(truth, "true or false")
integer = _converted(as_integer, "a whole number")
number = _converted(as_float, "a number")
_MAPPING = _converted(lambda value: value if isinstance(value, dict) else None, "a mapping")


def not_negative(reader: Reader) -> Reader:
    def read(value: object, place: Place, rule: Rule) -> object:
        meaning = reader(value, place, rule)
        is_negative = meaning is not INVALID and meaning < 0
        return refuse(value, place, rule, "0 or more") if is_negative else meaning

    return read


def anything(value: object, place: Place, rule: Rule) -> object:
    return value


def one_of(choices: tuple[str, ...]) -> Reader:
    wanted = "one of " + ", ".join(choices)
    return _converted(lambda text: text if text in choices else None, wanted, choices)


def matching(pattern: str, wanted: str) -> Reader:
    return _converted(lambda v: v if type(v) is str and re.fullmatch(pattern, v) else None, wanted)


def duration(reader: Reader, most_days: int) -> Reader:
    """qed loads a duration of any length, and overflows only when an approval is asked for."""

    def read(value: object, place: Place, rule: Rule) -> object:
        text = reader(value, place, rule)
        parts = text is not INVALID and re.fullmatch(r"(\d+(?:\.\d+)?)(ms|s|m|h|d)", text.strip())
        if parts and float(parts[1]) * SECONDS[parts[2]] > most_days * SECONDS["d"]:
            help = "shorten it; qed overflows when it asks for the approval"
            return refuse(value, place, rule, f"at most {most_days}d", help)
        return text

    return read


def nullable(reader: Reader) -> Reader:
    return lambda value, *where: None if value is None else reader(value, *where)


def list_of(reader: Reader) -> Reader:
    def read(value: object, place: Place, rule: Rule) -> object:
        if not isinstance(value, list):
            return refuse(value, place, rule, "a list")
        items = [reader(item, place.at(index), rule) for index, item in enumerate(value)]
        return INVALID if any(item is INVALID for item in items) else items

    return read


def map_of(reader: Reader) -> Reader:
    """A mapping from any strings."""

    def read(value: object, place: Place, rule: Rule) -> object:
        if not isinstance(value, dict):
            return refuse(value, place, rule, "a mapping")
        members = {}
        for key, item in value.items():
            inner = place.at(step(key))
            if isinstance(name := _decoded(key), str):
                members[name] = reader(item, inner, rule)
            else:
                span = inner.span(at_key=True)
                place.document.report(rule, "this key must be a string", "put it in quotes", span)
                members[step(key)] = INVALID
        return INVALID if any(member is INVALID for member in members.values()) else members

    return read


def section(required: tuple[str, ...] = (), **readers: Reader) -> Reader:
    """A closed mapping that is given no defaults."""
    return record({k: (r, REQUIRED if k in required else _LEFT_OUT) for k, r in readers.items()})


def record(fields: dict[str, tuple[Reader, object]]) -> Reader:
    """A closed mapping. Each field has a reader and a default."""

    def read(value: object, place: Place, rule: Rule) -> object:
        if not isinstance(value, dict):
            return refuse(value, place, rule, "a mapping")
        unknown = [key for key in value if key not in fields]
        for key in unknown:
            report_key(key, place, rule, "unknown key", fields)
        members = {}
        for name, (reader, default) in fields.items():
            if name in value:
                members[name] = reader(value[name], place.at(name), rule)
            elif default is REQUIRED:
                place.report(rule, f'missing key "{name}"', "add it")
                members[name] = INVALID
            elif default is not _LEFT_OUT:
                members[name] = default
        return INVALID if unknown or any(m is INVALID for m in members.values()) else members

    return read


SEVERITIES = ("LOW", "MEDIUM", "HIGH", "CRITICAL")
STRINGS = list_of(string)
_SPELLED_DURATION = matching(r"\d+(?:ms|s|m|h|d)", "a duration such as 30s or 15m")
_SEVERITY = one_of(SEVERITIES)
_SCOPES: dict[str, Reader] = {
    "kinds": list_of(one_of(KINDS)),
    "environments": list_of(one_of(ENVIRONMENTS)),
    "name_globs": STRINGS,
    "target_globs": STRINGS,
    "adapters": STRINGS,
}
_APPLIES_TO = record({name: (nullable(reader), None) for name, reader in _SCOPES.items()})
_APPROVAL = record(
    {
        "approvers": (STRINGS, []),
        "escalate_to": (nullable(STRINGS), None),
        "timeout": (nullable(duration(_SPELLED_DURATION, _MOST_DAYS)), None),
        "window_max": (nullable(duration(_SPELLED_DURATION, _MOST_DAYS)), None),
        "escalate_after": (nullable(duration(_SPELLED_DURATION, MOST_DAYS_FROM_NOW)), None),
    }
)
_CONTROL = record({"framework": (string, REQUIRED), "control": (string, REQUIRED)})
_RULE_ID = "an id such as OPS-DNS-001: 2 to 6 capitals, then groups of 2 to 8 capitals or digits"
_HASHED: dict[str, tuple[Reader, object]] = {
    "rule_id": (matching(r"[A-Z]{2,6}(?:-[A-Z0-9]{2,8})+", _RULE_ID), REQUIRED),
    "name": (string, REQUIRED),
    "message": (string, REQUIRED),
    "verdict": (one_of(VERDICTS), REQUIRED),
    "severity": (_SEVERITY, "MEDIUM"),
    "mode": (one_of(MODES), "enforce"),
    "applies_to": (_APPLIES_TO, dict.fromkeys(_SCOPES)),
    "when": (nullable(_MAPPING), None),
    "approval": (nullable(_APPROVAL), None),
    "fix": (nullable(string), None),
    "compliance": (list_of(_CONTROL), []),
    "disabled": (boolean, False),
    "reason": (nullable(string), None),
}
HASHED_KEYS, SCOPE_KEYS = tuple(_HASHED), tuple(_SCOPES)
OVERRIDE_KEYS = ("verdict", "mode", "applies_to", "approval", "severity")
_UNHASHED: dict[str, tuple[Reader, object]] = {
    "references": (STRINGS, []),
    "disabled_by": (nullable(string), None),
    "source": (anything, None),
}
read_definition = record(_HASHED | _UNHASHED)
read_override = record({key: (nullable(_HASHED[key][0]), None) for key in OVERRIDE_KEYS})
