"""Finding the text files of a tree that hold certain words."""

from collections.abc import Sequence
from contextlib import suppress

from sharness_lint.project.discovery import is_json
from sharness_lint.project.git import Git, GitError
from sharness_lint.project.tree import Tree

MAX_TEXT_BYTES = 16 << 20
_WORTH_A_PROCESS = 20  # fewer files are read faster than git starts
_SNIFFED_BYTES = 8000  # as git does: a NUL this early means a binary file


def grep(tree: Tree, folder: str, words: Sequence[str]) -> tuple[set[str], set[str]]:
    """The files in which git found a word, and those that the caller has to read to know.

    JSON is left out: a run reads all of it anyway.
    """
    files = {path for path in tree.files(folder) if not is_json(path)} - tree.links
    unsure = files & {*tree.untracked, *tree.stored}
    if tree.git and len(files) - len(unsure) > _WORTH_A_PROCESS:
        with suppress(GitError):  # it can run out of memory on a huge file
            return files.intersection(_git_grep(tree.git, folder, words)) - unsure, unsure
    return set(), files


def _git_grep(git: Git, folder: str, words: Sequence[str]) -> list[str]:
    # --text: a `-diff` attribute must not hide a file. LFS files can be of any size.
    options = ("-z", "-l", "-F", "--text", "--no-color", "--no-recurse-submodules")
    places = (git.pathspec(folder), ":(exclude,icase)*.json", ":(exclude,attr:filter=lfs)")
    patterns = [part for word in words for part in ("-e", word)]
    return git.paths(git.run("grep", *options, *patterns, "--", *places, statuses=(0, 1)).fields())


def read_text_file(tree: Tree, path: str) -> bytes | None:
    """Up to the limit and one byte more; None for a binary or unreadable file."""
    try:
        data = tree.read(path, _SNIFFED_BYTES)
        if b"\0" in data:
            return None
        return data if len(data) <= _SNIFFED_BYTES else tree.read(path, MAX_TEXT_BYTES)
    except OSError:
        return None
