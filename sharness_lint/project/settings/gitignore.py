"""pathspec, mended where it differs from git. A test holds it to `git check-ignore`."""

import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from sharness_lint.core.text import quoted

_SET = r"\[[!^]?\]?[^\]]*\]"


def compile_lines(lines: Iterable[str]) -> Callable[[str], bool]:
    """Raises ValueError for a line that cannot be matched as git would."""
    patterns = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # of what `[a&&b]` may mean one day
        for line in lines:
            try:
                patterns.append(_Pattern(line))
            except (ValueError, re.error) as error:
                raise ValueError(f"{quoted(line)}: {getattr(error, 'msg', error)}") from error
    return GitIgnoreSpec(patterns, backend="simple").match_file


class _Pattern(GitIgnoreSpecPattern):
    __slots__ = ()

    @classmethod
    def pattern_to_regex(cls, pattern: Any) -> tuple[Any, bool | None]:
        for found in re.findall(rf"\\.|{_SET}|\[", pattern):
            if found == "[":
                raise ValueError("a [ is not closed; for the character itself, write \\[")
            if found.startswith("[") and re.search(r"\[:|[/\\]", found[1:]):
                raise ValueError("in [...], write only characters and ranges, such as [0-9_]")
        # Git takes "***" for "**", and "a/**/" for the folders in a but not its files.
        pattern = re.sub(r"/\*\*/$", "/*/", re.sub(r"(?<!\\)\*{3,}", "**", pattern))
        regex, include = super().pattern_to_regex(pattern)
        return regex and "(?s)" + re.sub(r"\\.|\[\^?\]?[^\]]*\]|\$", _mended, regex), include


def _mended(part: re.Match[str]) -> str:
    """No set matches a slash, and a line break in a name is not the end of it."""
    if part[0].startswith("[") and part[0] != "[^/]":
        return f"(?:(?!/){part[0]})"
    return r"\Z" if part[0] == "$" else part[0]
