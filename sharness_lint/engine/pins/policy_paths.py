"""Which policy a launcher's `--policy FILE` means."""

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from sharness_lint.core.paths import common_ending, is_within
from sharness_lint.formats.detect import DOOR, kind_of
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.pins.judge import NamedPolicy
from sharness_lint.project.trees.links import holds
from sharness_lint.project.trees.tree import Tree


class PolicyPaths:
    """The policies below a folder, excluded ones too, found by the ending of their paths."""

    def __init__(self, tree: Tree, folder: str, also_accepted: Mapping[str, str]) -> None:
        self._tree = tree
        self._folder = folder
        self._also_accepted = also_accepted  # a second hash for some policies, by path
        self._read: dict[str, NamedPolicy | None] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._tree.files(self._folder):
            paths[os.path.basename(path)].append(path)
        return paths

    def find(self, written: str, root: str) -> NamedPolicy | None:
        """The one policy whose path ends most like this one. A tie goes to the pin's project."""
        written = written.replace("\\", "/").replace("/", os.sep)
        lengths = {
            path: common_ending(path, written)
            for path in self._by_name.get(os.path.basename(written), ())
            if self._owner(path)
        }
        longest = max(lengths.values(), default=0)
        best = [path for path, length in lengths.items() if length == longest]
        near = [path for path in best if is_within(path, root)] or best
        is_one = len({self._tree.resolve(path) for path in near}) == 1
        return self._owner(near[0]) if is_one else None

    def _owner(self, path: str) -> NamedPolicy | None:
        if path not in self._read:
            self._read[path] = None
            with suppress(OSError):
                if self._tree.kind(path) == "file" or holds(self._tree, path, self._folder):
                    self._read[path] = self._named(
                        path, PolicyFile(self._tree.read(path, MAX_BYTES))
                    )
        return self._read[path]

    def _named(self, path: str, file: PolicyFile) -> NamedPolicy | None:
        if accepted := file.accepted():
            entry = PolicyEntry.of(accepted)
            return NamedPolicy(
                path, entry.key, (entry.hash, self._also_accepted.get(path, entry.hash))
            )
        kind = kind_of(file)
        return NamedPolicy(path, (kind, ""), ()) if kind in ("level", DOOR) else None
