"""Failures that one layer raises and another reports."""


class UsageError(Exception):
    """The run cannot go on, and the user can put it right. The message is one line."""


class GitError(UsageError):
    """Git is missing, or refused."""


class OutOfReachError(OSError):
    """A file that a policy depends on lies where a change to it would not be reviewed."""
