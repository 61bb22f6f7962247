"""What git's attributes say a checkout does to a file."""

import os
from collections.abc import Iterable

from sharness_lint.project.git.command import Git
from sharness_lint.project.names import MARKER_NAMES, is_json, is_yaml

Conversions = dict[str, dict[str, str]]  # the attributes of each file that is converted

_CONVERTING = ("filter", "ident", "working-tree-encoding")  # line endings change no verdict


def conversions(git: Git, paths: Iterable[str], index: str | None = None) -> Conversions:
    """By the attributes on disk, or by those in an index file alone."""
    skipped = len(git.paths([""])[0])
    names = os.fsencode("".join(path[skipped:].replace(os.sep, "/") + "\0" for path in paths))
    options = ("--stdin", "-z", "--all", *(["--cached"] if index else []))
    fields = git.run("check-attr", *options, feed=names, index=index).fields()
    found: Conversions = {}
    for path, name, value in zip(git.paths(fields[::3]), fields[1::3], fields[2::3], strict=True):
        if name in _CONVERTING and value != "unset":
            found.setdefault(path, {})[name] = value
    return found


def conversions_at(git: Git, commit: str, paths: Iterable[str]) -> Conversions:
    """By a commit's attributes. Before 2.40, git reads those only from an index."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        index = os.path.join(folder, "index")
        git.run(
            "-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", commit, index=index
        )
        return conversions(git, paths, index)


def smudged(git: Git, paths: Iterable[str]) -> list[str]:
    """Those of our files that git finds unchanged on disk, yet may check out differently."""
    converted = conversions(git, filter(is_read_by_name, paths)) if git.has_filters else {}
    return [path for path, found in converted.items() if found.get("filter", "lfs") != "lfs"]


def is_read_by_name(path: str) -> bool:
    return is_json(path) or is_yaml(path) or path.endswith(MARKER_NAMES)
