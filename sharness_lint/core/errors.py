"""Failures that one layer raises and another reports."""

from sharness_lint.core.paths import relative
from sharness_lint.core.source import Span


class UsageError(Exception):
    """The run cannot go on, and the user can put it right. The message is one line."""


class GitError(UsageError):
    """Git is missing, or refused."""


class OutOfReachError(OSError):
    """A file that a policy depends on lies where a change to it would not be reviewed."""


class SettingsError(UsageError):
    def __init__(self, path: str, problem: str, span: Span = (0, 0), line: int = 0) -> None:
        super().__init__(f"{relative(path)}{f':{line}' if line else ''}: {problem}")
        self.problem, self.span = problem, span
