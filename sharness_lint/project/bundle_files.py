"""The files of a qed bundle, as qed would find them, and qed's built-in pack."""

import errno
import os
import re
from collections.abc import Iterator
from itertools import islice

from sharness_lint.project.discovery import YAML_ENDINGS
from sharness_lint.project.git import find_root
from sharness_lint.project.paths import absolute, as_prefix, is_within
from sharness_lint.project.tree import IndexTree, Tree

MAX_LISTED = 100_000
_PACK_IN_WHEEL = "qed/core/policy/packs/agent-baseline"


def installed_pack() -> str | None:
    """Found through the distribution's metadata, so that none of qed's code runs."""
    from importlib import metadata

    try:
        return absolute(str(metadata.distribution("valqore-qed").locate_file(_PACK_IN_WHEEL)))
    except metadata.PackageNotFoundError:
        return None


class BundleFiles:
    """qed knows nothing of .gitignore or our `exclude`, so neither hides a rule file."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def read(self, path: str, limit: int) -> bytes:
        return self._tree.read(path, limit)

    def locate(self, folder: str, entry: str) -> str | None:
        try:
            os.fsencode(entry)
        except UnicodeEncodeError:
            return None
        # `gone/../rules` looks like `rules`, but the system cannot follow it.
        climb = re.match(r"(?s)(?:.*/)?\.\.(?=/|\Z)", entry)
        is_blocked = climb and not os.path.isdir(os.path.join(folder, climb[0]))
        if "\0" in entry or (is_blocked and os.path.isdir(folder)):
            return None
        return absolute(os.path.join(folder, entry))

    def listing(self, path: str) -> dict[str, bool] | None:
        tree, real = self._tree, os.path.realpath(path)
        if isinstance(tree, IndexTree) and find_root(real) == tree.git_root:
            return _in_index(tree, path, real)
        # A sparse checkout leaves files off the disk.
        stored = {file: True for file in tree.stored if is_within(file, path)}
        if os.path.isdir(path):
            found = dict(islice(_below(path), MAX_LISTED + 1))
            if len(found) > MAX_LISTED:
                raise OSError(errno.E2BIG, f"the folder holds over {MAX_LISTED:,} files")
            return found | stored
        return {path: os.path.isfile(path)} if os.path.exists(path) else stored or None


def _in_index(tree: IndexTree, path: str, real: str) -> dict[str, bool] | None:
    if tree.holds(real):
        return {path: True} if path == real or tree.holds(path) else {real: True}
    found: dict[str, bool] = {}
    for file in tree.files(real):
        if file in tree.links and not os.path.isfile(file) and file not in tree.stored:
            found |= dict(_odd(file))
        elif not tree.is_deleted(file):
            found[file] = True
    return found or None


def _below(folder: str) -> Iterator[tuple[str, bool]]:
    def fail(error: OSError) -> None:
        raise error

    for current, folders, names in os.walk(folder, onerror=fail):
        prefix = as_prefix(current)
        for name in (*names, *(name for name in folders if os.path.islink(prefix + name))):
            path = prefix + name
            yield from [(path, True)] if os.path.isfile(path) else _odd(path)


def _odd(path: str) -> list[tuple[str, bool]]:
    """A linked folder, a broken link or a pipe, if a reader might take it to hold rules."""
    return [(path, False)] if os.path.isdir(path) or path.lower().endswith(YAML_ENDINGS) else []
