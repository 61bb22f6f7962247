"""The words that show that a file may hold a pin."""

FLAG = "--expect-hash"
VARIABLE_PREFIX = "SHARNESS_AI_POLICY_"
MARKS = (FLAG, VARIABLE_PREFIX)

_FLAG, _VARIABLE_PREFIX = (mark.encode() for mark in MARKS)


def has_mark(data: bytes) -> bool:
    return _FLAG in data or _VARIABLE_PREFIX in data or b"--policy" in data
