"""Telling whether the disk may differ from what git has checked out, without the cost of git."""

import os
from contextlib import suppress


def is_sparse(root: str) -> bool:
    return os.path.exists(os.path.join(_git_folder(root), "info", "sparse-checkout"))


def _git_folder(root: str) -> str:
    """`.git` is a file that names the folder in a linked worktree or a submodule."""
    path = os.path.join(root, ".git")
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return os.path.join(root, os.fsdecode(file.read(4096)).removeprefix("gitdir:").strip())
    return path
