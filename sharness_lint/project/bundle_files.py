"""The files of a qed bundle, as qed would find them, and qed's built-in pack."""

import errno
import os
from itertools import islice

from sharness_lint.project.names import YAML_ENDINGS
from sharness_lint.project.paths import absolute
from sharness_lint.project.tree import Tree

MAX_LISTED = 100_000
_PACK_IN_WHEEL = "qed/core/policy/packs/agent-baseline"


def installed_pack() -> str | None:
    """The pack's folder, found through qed's metadata so that none of its code runs."""
    from importlib import metadata

    try:
        return absolute(str(metadata.distribution("valqore-qed").locate_file(_PACK_IN_WHEEL)))
    except metadata.PackageNotFoundError:
        return None


class BundleFiles:
    """A tree as qed sees it: neither .gitignore nor our `exclude` hides a rule file."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def read(self, path: str, limit: int) -> bytes:
        return self._tree.read(path, limit)

    def locate(self, folder: str, entry: str) -> str | None:
        try:
            os.fsencode(entry)
        except UnicodeEncodeError:
            return None
        if "\0" in entry:
            return None
        path = os.path.join(folder, entry)
        # `gone/../rules` looks like `rules`, but the system cannot follow it.
        return self._tree.resolve(path) if os.pardir in entry.split("/") else os.path.abspath(path)

    def listing(self, path: str) -> dict[str, bool] | None:
        real = self._tree.resolve(path)
        kind = real and self._tree.kind(real)
        if not (real and kind):
            return None
        if kind not in ("folder", "submodule"):
            return {path: kind == "file"}
        below = dict(islice(self._tree.walk(real), MAX_LISTED + 1))
        if len(below) > MAX_LISTED:
            raise OSError(errno.E2BIG, f"the folder holds over {MAX_LISTED:,} files")
        found = {}
        for file, own_kind in below.items():
            target = self._tree.resolve(file) if own_kind == "link" else None
            final = self._tree.kind(target) if target else own_kind
            # A reader might take a linked folder, a broken link or a pipe to hold rules.
            if final in ("file", "folder") or file.lower().endswith(YAML_ENDINGS):
                found[path + file[len(real) :]] = final == "file"
        return found
