"""The words that show that a file may hold a launch or a pin."""

import re

FLAG = "--expect-hash"
VARIABLE_PREFIX = "SHARNESS_AI_POLICY_"
MARKS = (FLAG, VARIABLE_PREFIX)
# Three letters occur by chance, as in base64, so qed counts only as a word of a command.
_NAME = rb"sharness(?![-_]lint)|--locked|qed(?<![a-uw-zA-Z0-9+]qed)(?![\w/+-]|\.y)"
_FLAG, _VARIABLE_PREFIX = (mark.encode() for mark in MARKS)


def has_mark(data: bytes) -> bool:
    if _FLAG in data or _VARIABLE_PREFIX in data or b"--policy" in data or b'"PreToolUse"' in data:
        return True
    return (b"sharness" in data or b"qed" in data) and re.search(_NAME, data) is not None


def says_pinned(key: str) -> bool:
    """Whether a key names a pin: `expectHash` and `pins/web` do, `mapping` does not."""
    word = r"(?:(?<![A-Za-z])(?:pin|PIN)|Pin)(?i:s|ned)?(?![a-z])"
    return re.search(f"(?i:expect)|{word}", key) is not None
