"""Matching paths against the settings' patterns, which are those of .gitignore."""

import os
import re
from collections.abc import Callable
from functools import cache

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import as_prefix, relative

Matcher = Callable[[str], bool]


@cache
def matcher(patterns: tuple[str, ...], settings_path: str) -> Matcher:
    """Whether a path matches patterns that count from the folder of a settings file."""
    # "./a" is a natural way to write .gitignore's "/a". And where git takes "a/**/" for the
    # folders in a, pathspec would take its files too.
    lines = tuple(re.sub(r"/\*\*/$", "/*/", re.sub(r"^(!?)\./", r"\1/", p)) for p in patterns)
    prefix, words = as_prefix(os.path.dirname(settings_path)), set(map(_sure_word, lines))

    def matches(path: str) -> bool:
        name = path.removeprefix(prefix)
        # Importing pathspec takes as long as a short run, and most paths are like no pattern.
        return any(word in name for word in words) and _compiled(lines, settings_path)(name)

    return matches


def _sure_word(line: str) -> str:
    """Some text that every path which matches a line has in it; empty if in doubt."""
    if "[" in line or "\\" in line:
        return ""
    return max(re.split(r"[*?/!\s]", line), key=len)


@cache
def _compiled(lines: tuple[str, ...], settings_path: str) -> Matcher:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines).match_file
    except Exception as error:  # pathspec's own errors, and re.error for a bad [range]
        raise UsageError(f"{relative(settings_path)}: bad pattern: {error}") from error
