"""The failure that is not a finding."""


class UsageError(Exception):
    """The run cannot go on, and the user can put it right. The message is one line."""
