"""Values on their way into the hash: those that cannot go, and those that would mislead."""

import math
import re
from datetime import date

from sharness_lint.core.text import quoted
from sharness_lint.formats.qed import rules
from sharness_lint.formats.qed.yaml_file import Place, describe, step

_MAX_INTEGER = 2**53 - 1
_MAX_DEPTH = 100  # below the root of the hashed payload
_SURROGATE = re.compile("[\ud800-\udfff]")

# The core schema of YAML 1.2.
_BOOLEAN = re.compile("true|True|TRUE|false|False|FALSE")
_INTEGER = re.compile("0o[0-7]+|0x[0-9a-fA-F]+")
_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


def check_hashable(value: object, place: Place) -> None:
    """For what the schema has let through: strings, and lists and mappings of them."""
    if isinstance(value, str) and _SURROGATE.search(value):
        help = "write the character itself, or as \\U and eight digits"
        place.report(rules.UNHASHABLE_VALUE, "a surrogate escape has no UTF-8 form", help)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            check_hashable(item, place.at(index))
    elif isinstance(value, dict):
        for key, item in value.items():
            check_hashable(item, place.at(key))


def check_operand(value: object, place: Place, depth: int) -> None:
    """An operand can be any YAML. `depth` counts from the root of the hashed payload."""
    if depth > _MAX_DEPTH:
        message = f"the value lies over {_MAX_DEPTH} levels deep in the bundle"
        place.report(rules.UNHASHABLE_VALUE, message, "flatten it")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            check_operand(item, place.at(index), depth + 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = place.at(step(key))
            if not isinstance(key, str):
                message = f"the key is {describe(key)}, but would be hashed as a string"
                inner.report(rules.LOSSY_VALUE, message, "put it in quotes", at_key=True)
            check_hashable(key, inner)
            check_operand(item, inner, depth + 1)
    elif not isinstance(value, set):  # the document reports a set wherever it stands
        _check_scalar(value, place)


def _check_scalar(value: object, place: Place) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        message = ".inf, -.inf and .nan are all hashed as null"
        place.report(rules.LOSSY_VALUE, message, "write a finite number")
    elif isinstance(value, date | bytes):
        message = f"{describe(value)} is hashed as a string, but never equals one"
        place.report(rules.LOSSY_VALUE, message, "write a string, in quotes")
    elif isinstance(value, int) and abs(value) > _MAX_INTEGER:
        message = f"integer beyond {_MAX_INTEGER} (2^53 - 1)"
        place.report(rules.UNHASHABLE_VALUE, message, "use a smaller number")
    elif value is not None:
        check_hashable(value, place)
        spelling = place.document.plain_spelling(place.pointer)
        if spelling and not _reads_the_same_in_yaml_1_2(spelling, value):
            message = f"qed reads {quoted(spelling)} as {describe(value)}; YAML 1.2 does not"
            help = "quote a string; write a boolean as true or false, and a number in plain decimal"
            place.report(rules.AMBIGUOUS_SCALAR, message, help)


def _reads_the_same_in_yaml_1_2(spelling: str, value: object) -> bool:
    if _BOOLEAN.fullmatch(spelling):
        return True
    if _INTEGER.fullmatch(spelling):
        return int(spelling, 0) == value
    if _DECIMAL.fullmatch(spelling):
        return float(spelling) == value
    return isinstance(value, str)
