"""Matching paths against the settings' patterns, which are those of .gitignore."""

import os
import re
from collections.abc import Callable
from functools import cache

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import as_prefix, relative

Matcher = Callable[[str], bool]

_ANY_NAME = "\x01"


@cache
def matcher(patterns: tuple[str, ...], settings_path: str, root: str) -> Matcher:
    """Whether a path matches some patterns of a settings file, which count from `root`."""
    # "./a" is a natural way to write .gitignore's "/a".
    lines = tuple(re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in patterns)
    prefix, words = as_prefix(root), set(map(_sure_word, lines))

    def matches(path: str) -> bool:
        name = path.removeprefix(prefix)
        # Importing pathspec takes as long as a short run, and most paths are like no pattern.
        return any(word in name for word in words) and _compiled(lines, settings_path)(name)

    return matches


@cache
def folder_matcher(patterns: tuple[str, ...], settings_path: str, root: str) -> Matcher:
    """Whether patterns match all that is in a folder, whatever its name."""
    # One name stands for all, so a pattern that could pick that name out may only match folders.
    picky = rf"[?\[{_ANY_NAME}][^/]*$"
    lines = tuple(line.rstrip(" ") + "/" if re.search(picky, line) else line for line in patterns)
    matches = matcher(lines, settings_path, root)
    return lambda folder: matches(os.path.join(folder, _ANY_NAME))


def _sure_word(line: str) -> str:
    """Some text that every path which matches a line has in it; empty if in doubt."""
    if "[" in line or "\\" in line:
        return ""
    return max(re.split(r"[*?/!\s]", line), key=len)


@cache
def _compiled(lines: tuple[str, ...], settings_path: str) -> Matcher:
    from sharness_lint.project.settings.gitignore import compile_lines

    try:
        return compile_lines(lines)
    except ValueError as error:
        raise UsageError(f"{relative(settings_path)}: bad pattern {error}") from error
