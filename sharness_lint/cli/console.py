"""Standard output and standard error."""

import errno
import os
import sys
import time
from typing import TextIO

from sharness_lint.core.text import visible
from sharness_lint.report.colour import Paint

PROGRESS_DELAY = 1.0  # seconds


def write(stream: TextIO, content: str | bytes) -> None:
    try:
        if isinstance(content, bytes):
            stream.buffer.write(content)
        else:
            stream.write(content)
        stream.flush()
    except OSError as error:
        # Drop what is buffered, or Python would fail on it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader that has seen enough, like `head`, does not change the verdict.
        if error.errno not in (errno.EPIPE, errno.EBADF):
            raise


def complain(message: str) -> None:
    write(sys.stderr, f"sharness-lint: {visible(message)}\n")


def paint_for(stream: TextIO, choice: str) -> Paint:
    """The flag, then FORCE_COLOR, then NO_COLOR, then whether a terminal is reading."""
    if choice != "auto":
        return Paint(choice == "always")
    if os.environ.get("FORCE_COLOR"):
        return Paint(True)
    unwanted = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return Paint(not unwanted and stream.isatty())


class Progress:
    """A percentage on the terminal once a run has taken a while. Leaving the block erases it."""

    def __init__(self) -> None:
        # A hook runner lends a terminal, but replays its output only afterwards.
        self._wanted = sys.stderr.isatty() and not os.environ.get("PRE_COMMIT")
        self._due = time.monotonic() + PROGRESS_DELAY
        self._shown = ""

    def __enter__(self) -> "Progress":
        return self

    def __call__(self, fraction: float) -> None:
        if self._wanted and time.monotonic() >= self._due:
            self._due = time.monotonic() + 0.1
            self._shown = f"Checking files: {fraction:4.0%}"
            write(sys.stderr, "\r" + self._shown)

    def __exit__(self, *_: object) -> None:
        if self._shown:
            write(sys.stderr, "\r" + " " * len(self._shown) + "\r")
