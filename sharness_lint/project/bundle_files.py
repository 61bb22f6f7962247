"""The files of a qed bundle, as qed would find them, and qed's built-in pack."""

import errno
import os
from itertools import islice
from typing import NamedTuple

from sharness_lint.core.errors import OutOfReachError
from sharness_lint.core.paths import is_within, relative, upward
from sharness_lint.project.names import YAML_ENDINGS
from sharness_lint.project.paths import absolute
from sharness_lint.project.reads import FileKind
from sharness_lint.project.trees.submodules import SubmoduleTree
from sharness_lint.project.trees.tree import Tree

MAX_LISTED = 100_000
_PACK_IN_WHEEL = "qed/core/policy/packs/agent-baseline"
_EDITOR_LOCK = ".#"  # Emacs keeps a dangling link with this prefix beside a file with unsaved edits


class Installed(NamedTuple):
    pack: str  # its folder
    version: str


def installed_qed() -> Installed | None:
    """Found through qed's metadata, so that none of its code runs."""
    from importlib import metadata

    try:
        found = metadata.distribution("valqore-qed")
    except metadata.PackageNotFoundError:
        return None
    version = next(iter(found.metadata.get_all("Version") or ()), "unknown")
    return Installed(absolute(str(found.locate_file(_PACK_IN_WHEEL))), version)


class TreeFiles:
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
        if os.pardir not in entry.split("/"):
            return os.path.abspath(path)
        try:  # `gone/../rules` looks like `rules`, but the system cannot follow it
            return self._tree.resolve(path)
        except OSError:
            return path  # listing it will say why

    def listing(self, path: str) -> dict[str, bool] | None:
        real = self._tree.resolve(path)
        kind = real and self._tree.kind(real)
        if not (real and kind):
            return None
        self._admit(path, real)
        if kind not in ("folder", "submodule"):
            return {path: kind == "file"}
        below = dict(islice(self._tree.walk(real), MAX_LISTED + 1))
        if len(below) > MAX_LISTED:
            raise OSError(errno.E2BIG, f"the folder holds over {MAX_LISTED:,} files")
        found = {}
        for file, own_kind in sorted(below.items()):
            final = self._final_kind(file, own_kind)
            if final is None and self._is_editor_lock(file):
                continue
            # A reader might take a linked folder, a broken link or a pipe to hold rules.
            if final in ("file", "folder", "submodule") or file.lower().endswith(YAML_ENDINGS):
                found[path + file[len(real) :]] = final == "file"
        return found

    def _final_kind(self, file: str, kind: FileKind) -> FileKind | None:
        target = self._tree.resolve(file) if kind == "link" else file
        if target and file.endswith(".yaml"):  # even a broken link may lead to rules where qed runs
            self._admit(file, target)
        if kind != "link":
            return kind
        return self._tree.kind(target) if target else None

    def _is_editor_lock(self, file: str) -> bool:
        is_named_so = os.path.basename(file).startswith(_EDITOR_LOCK)
        return is_named_so and self._tree.standing(file) != "tracked"

    def _admit(self, path: str, real: str) -> None:
        """Raise if what a path leads to may not be read."""


class BundleFiles(TreeFiles):
    """Only what lies in one repository, with its submodules; without git, in one folder."""

    def __init__(self, tree: SubmoduleTree, root: str) -> None:
        super().__init__(tree)
        self._submodule_at = tree.submodule_at
        self._root = tree.real(root)
        self._top = tree.repos.top(self._root)

    def is_ignored(self, path: str) -> bool:
        """Whether git ignores a file, or a link on the way to it."""
        steps = {self._tree.real(path)}
        for step in upward(path, self._root):
            folder, name = os.path.split(step)
            own_path = os.path.join(self._tree.real(folder), name)
            if self._tree.kind(own_path) == "link":
                steps.add(own_path)
        own = (s for s in steps if is_within(s, self._root) and not self._submodule_at(s))
        return any(self._tree.standing(step) == "ignored" for step in own)

    def _admit(self, path: str, real: str) -> None:
        if real == self._root or self._submodule_at(real):
            return
        if not is_within(real, self._root):
            where = "outside the repository" if self._top else "outside the project"
        elif self._tree.repos.top(os.path.dirname(real)) != self._top:
            where = "in another repository, which is no submodule of this one"
        else:
            return
        subject = f"{relative(path)} lies" if path == real else f"{relative(path)} leads to a place"
        raise OutOfReachError(errno.EXDEV, f"{subject} {where}")
