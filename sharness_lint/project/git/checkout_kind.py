"""Telling whether the disk may differ from what git has checked out, without the cost of git."""

import os
from contextlib import suppress

_LINK_MODE = (0o120000).to_bytes(4, "big")


def is_sparse(root: str) -> bool:
    return os.path.exists(os.path.join(_git_folder(root), "info", "sparse-checkout"))


def may_have_text_links(root: str) -> bool:
    """Where git cannot make links, it writes each as a small file that holds its target."""
    folder = _git_folder(root)
    shared = os.path.join(folder, os.fsdecode(_read(folder, "commondir")).strip())
    if os.name != "nt" and b"symlinks = false" not in _read(shared, "config"):
        return False
    index = _read(folder, "index")
    return _LINK_MODE in index or b"link" in index  # the second marks an index that is split


def _read(folder: str, name: str) -> bytes:
    with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
        return file.read()
    return b""


def _git_folder(root: str) -> str:
    """`.git` is a file that names the folder in a linked worktree or a submodule."""
    return os.path.join(
        root, os.fsdecode(_read(root, ".git")).removeprefix("gitdir:").strip() or ".git"
    )
