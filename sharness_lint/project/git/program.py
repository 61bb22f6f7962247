"""Finding git, and telling whether it is new enough."""

import os
import re

from sharness_lint.core.errors import GitError

OLDEST_GIT = (2, 32)


def git_program() -> str:
    """Git on PATH. Left to itself, Windows would first run a git.exe in the working folder."""
    name = "git.exe" if os.name == "nt" else "git"
    for folder in filter(os.path.isabs, (entry.strip('"') for entry in os.get_exec_path())):
        if os.path.isfile(path := os.path.join(folder, name)) and os.access(path, os.X_OK):
            return path
    raise GitError("cannot run git: it is not on PATH")


def refuse_old(version: str) -> None:
    """`version` is what `git version` prints."""
    found = re.search(r"(\d+)\.(\d+)", version)
    if found and (int(found[1]), int(found[2])) < OLDEST_GIT:
        needed = ".".join(map(str, OLDEST_GIT))
        raise GitError(f"git {found[0]} is too old; sharness-lint needs git {needed} or later")
