"""Which policy a launcher's `--policy FILE` means."""

import os
from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from sharness_lint.core.entry import Entry
from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import endings_of, is_within
from sharness_lint.formats.detect import DOOR, kind_of
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.pins.judge import NamedPolicy
from sharness_lint.project.trees.links import holds
from sharness_lint.project.trees.tree import Tree


class PolicyPaths:
    """The policies below a folder, excluded ones too, found by the ending of their paths."""

    def __init__(
        self, tree: Tree, folder: str, entries: Iterable[Entry], also_accepted: Mapping[str, str]
    ) -> None:
        self._tree, self._folder = tree, folder
        self._entries = {e.path: e for e in entries if e.kind == "policy" and not e.fragment}
        self._also_accepted = also_accepted  # a second hash for some policies, by path
        self._named = cache(self._index)
        self.is_refused = cache(self._is_refused)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return grouped((os.path.basename(path), path) for path in self._tree.files(self._folder))

    def _index(self, name: str) -> dict[str, list[NamedPolicy]]:
        """The policies in the files of one name, by each ending of their paths."""
        policies = filter(None, map(self._read, self._by_name.get(name, ())))
        return grouped((e, p) for p in policies for e in endings_of(p.path.replace(os.sep, "/")))

    def _is_refused(self, name: str) -> bool:
        """Whether some file of this name holds a policy that `run` refuses."""
        return any(not policy.hashes for policy in self._named(name).get(name, ()))

    def find(self, written: str, root: str) -> NamedPolicy | None:
        """The one policy whose path ends most like this one. A tie goes to the pin's project."""
        endings = endings_of(written.replace("\\", "/"))
        by_ending = self._named(endings[-1])
        best = next((by_ending[ending] for ending in endings if ending in by_ending), [])
        is_near = any(is_within(policy.path, root) for policy in best)
        # Lazily, since thousands of services may each have a policy.json.
        candidates = (policy for policy in best if not is_near or is_within(policy.path, root))
        first = next(candidates, None)
        is_one = first and all(self._is_same_file(first.path, other.path) for other in candidates)
        return first if is_one else None

    def _is_same_file(self, one: str, other: str) -> bool:
        are_distinct = one != other and one in self._entries and other in self._entries
        return not are_distinct and self._tree.resolve(one) == self._tree.resolve(other)

    def _read(self, path: str) -> NamedPolicy | None:
        if not (entry := self._entries.get(path)):
            is_ours = self._tree.kind(path) == "file" or holds(self._tree, path, self._folder)
            file = PolicyFile((is_ours and self._tree.try_read(path, MAX_BYTES)) or b"")
            if not (accepted := file.accepted()):
                kind = kind_of(file)
                return NamedPolicy(path, (kind, ""), ()) if kind in ("level", DOOR) else None
            entry = PolicyEntry.of(accepted)
        return NamedPolicy(path, entry.key, (entry.hash, self._also_accepted.get(path, entry.hash)))
