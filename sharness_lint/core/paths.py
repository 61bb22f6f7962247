"""Path arithmetic. Inside a run every path is absolute; only output makes them relative."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from sharness_lint.core.text import shell_word, visible

_LITERALLY = {"*": "[*]", "?": "[?]", "[": "\\[", "{": "\\{"}  # in a pattern


def as_prefix(folder: str) -> str:
    return folder if folder.endswith(os.sep) else folder + os.sep


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(as_prefix(folder))


def upward(folder: str, top: str | None = None) -> Iterator[str]:
    """The folder and its parents, as far as `top` or the root of the file system."""
    yield folder
    while folder != top and folder != (folder := os.path.dirname(folder)):
        yield folder


def relative(path: str, start: str = os.curdir) -> str:
    """The path as seen from `start`, with forward slashes on every platform."""
    here = as_prefix(os.getcwd() if start == os.curdir else start)
    if as_prefix(path).startswith(here):  # far faster than `relpath`
        return os.path.normpath(path[len(here) :].lstrip(os.sep)).replace(os.sep, "/")
    with suppress(ValueError):  # on another Windows drive
        path = os.path.relpath(path, start)
    return path.replace(os.sep, "/")


def file_name(path: str) -> str:
    """The name to print. A leading `::` gets `./`, or GitHub's runner would see a command."""
    name = visible(relative(path))
    return "./" + name if name.lstrip().startswith("::") else name


def as_argument(path: str) -> str:
    """The path as one word of a command that the user can paste."""
    name = relative(path)
    return shell_word("./" + name if name.startswith("-") else name)


def endings_of(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    names = path.split("/")
    return ["/".join(names[start:]) for start in range(len(names))]


def starts_of(path: str) -> list[str]:
    """For `a/b`: `a` and `a/b`. For `/a`: `/` and `/a`."""
    names = path.split("/")
    return ["/".join(names[:end]) or path[:1] for end in range(1, len(names) + 1)]


def as_pattern(path: str, root: str) -> str:
    """The pattern that matches this file alone."""
    return "/" + re.sub(r"[*?\[{]", lambda mark: _LITERALLY[mark[0]], relative(path, root))
