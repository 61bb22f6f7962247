"""Patterns and paths in the settings that would silently match nothing."""

import re

from sharness_lint.core.text import quoted

_BRACES = re.compile(r"(?<![\\{])\{([^{}]*,[^{}]*)\}")
_SEPARATOR = re.compile(r"(?<!\\)\\(?=[\w.])|(?<=[\w*.])\\(?=\*)")  # and no escape


def misspelling(text: str, *, is_pattern: bool = True) -> str | None:
    """What is wrong with a pattern or a path, and how to write it."""
    if _SEPARATOR.search(text) if is_pattern else "\\" in text:
        right = re.sub(r"\\+", "/", text)
        return f"{quoted(text)} has a backslash; on every system, write {quoted(right)}"
    if braces := _BRACES.search(text):
        start, end = text[: braces.start()], text[braces.end() :]
        right = ", ".join(quoted(start + choice.strip() + end) for choice in braces[1].split(","))
        return f"{quoted(text)} has braces, which nothing expands; write {right}"
    return None
