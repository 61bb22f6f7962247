"""The words that show that a file may hold a launch or a pin."""

import re

FLAG = "--expect-hash"
VARIABLE_PREFIX = "SHARNESS_AI_POLICY_"
MARKS = (FLAG, VARIABLE_PREFIX)
_FLAG, _VARIABLE_PREFIX = (mark.encode() for mark in MARKS)


def has_mark(data: bytes) -> bool:
    if _FLAG in data or _VARIABLE_PREFIX in data or b"--policy" in data or b'"PreToolUse"' in data:
        return True
    is_possible = b"sharness" in data or b"qed" in data
    return (
        is_possible and re.search(rb"sharness(?![-_]lint)|qed\b(?!\.y)|--locked", data) is not None
    )
