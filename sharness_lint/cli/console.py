"""Standard output and standard error."""

import errno
import os
import sys
import time
from typing import TextIO

from sharness_lint.core.text import visible
from sharness_lint.report import Paint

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
        if error.errno not in (errno.EPIPE, errno.EBADF, errno.EINVAL):  # the last is Windows's
            raise


def complain(*messages: str) -> None:
    """Each message once, on standard error."""
    for message in dict.fromkeys(messages):
        show_progress(1)
        write(sys.stderr, f"sharness-lint: {visible(message)}\n")


def paint_for(stream: TextIO, choice: str) -> Paint:
    """The flag, then FORCE_COLOR, then NO_COLOR, then whether a terminal is reading."""
    if choice != "auto":
        return Paint(choice == "always")
    if os.environ.get("FORCE_COLOR"):
        return Paint(True)
    unwanted = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return Paint(not unwanted and stream.isatty())


class _Progress:
    """A percentage on the terminal once a run has taken a while. At 100% it is erased."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._shown = ""

    def __call__(self, fraction: float) -> None:
        if fraction == 1 and self._shown:
            write(sys.stderr, "\r" + " " * len(self._shown) + "\r")
            self._shown = ""
        is_due = fraction < 1 and time.monotonic() - self._started >= PROGRESS_DELAY
        # A hook runner lends a terminal, but replays its output only afterwards.
        if is_due and sys.stderr.isatty() and not os.environ.get("PRE_COMMIT"):
            self._shown = f"Checking files: {fraction:4.0%}"
            write(sys.stderr, "\r" + self._shown)


show_progress = _Progress()


def say(content: str | bytes) -> None:
    write(sys.stdout, content)
