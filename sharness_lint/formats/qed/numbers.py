"""The values that qed takes for a number. Its parser is neither Python's nor YAML's."""

import re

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
