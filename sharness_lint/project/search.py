"""Finding the text files of a tree that hold certain words."""

from collections.abc import Sequence

from sharness_lint.project.discovery import is_json
from sharness_lint.project.git import Git, GitError
from sharness_lint.project.paths import as_prefix
from sharness_lint.project.tree import Tree

MAX_TEXT_BYTES = 16 << 20
_SNIFFED_BYTES = 8000  # as git does: a NUL this early means a binary file


def grep(tree: Tree, folder: str, words: Sequence[str]) -> tuple[set[str], set[str]]:
    """The files that hold a word, and those that git cannot speak for. JSON is left out:
    a run reads all of it anyway."""
    prefix = as_prefix(folder)
    unsure = {*tree.untracked, *tree.stored}
    try:
        hits = _git_grep(tree.git, folder, words) if tree.git else []
    except GitError:  # it can run out of memory on a huge file
        hits, unsure = [], set(tree.files(folder))
    found = {path for path in hits if tree.holds(path)} - unsure
    return found, {p for p in unsure - tree.links if p.startswith(prefix) and not is_json(p)}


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
