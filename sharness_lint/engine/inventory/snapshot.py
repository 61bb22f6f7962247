"""A snapshot: one side of a change, as its files, its settings and its inventory."""

import os
from collections.abc import Iterable, Iterator, Sequence

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Entry
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, Inventories, total
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.project.discovery import Discovery, Target
from sharness_lint.project.workspace import Project, Site, Workspace


class Snapshot:
    def __init__(self, discovery: Discovery, top: str | None = None) -> None:
        """Start from the files that were found. None of them is read yet."""
        self.discovery = discovery
        self.workspace = discovery.workspace
        self.tree = discovery.tree
        self.top = top or discovery.scopes[0].project.root
        self.projects = {scope.project.root: scope.project for scope in discovery.scopes}
        self._targets = discovery.targets()

    @classmethod
    def below(cls, workspace: Workspace, folders: Sequence[str]) -> "Snapshot":
        """The side that has all below some folders, of which the outermost comes first."""
        discovery = Discovery(workspace)
        for folder in folders:
            if not any(scope.project.root == folder for scope in discovery.scopes):
                discovery.add_folder(folder)
        return cls(discovery, folders[0])

    def take_changed(self, options: Options, other: "Snapshot", changed: set[str]) -> None:
        """Take the inventory, without reading again what is the same in the `other` snapshot."""
        known = list(self._known(other, changed))
        inventories = take_inventory(self.discovery, options)
        for root, entry in known:
            inventories[root].entries.append(entry)
        for found in inventories.values():
            found.fold_copies()
        self.adopt(inventories)

    def adopt(self, inventories: Inventories) -> None:
        self.inventories = inventories
        self.found = total(inventories)
        self.by_path = {entry.path: entry for entry in self.found.entries if not entry.fragment}
        self.in_yaml: dict[str, list[Entry]] = {}  # by path, with the copies
        self.literals: dict[str, list[Entry]] = {}  # by path, of the code that a review has read
        self._roots: dict[str, str] = {}
        for root, found in inventories.items():
            for entry in (*found.entries, *found.copies):
                self._roots[entry.path] = root
                if entry.fragment:
                    self.in_yaml.setdefault(entry.path, []).append(entry)

    def entries_in(self, path: str) -> list[Entry]:
        return [self.by_path[path]] if path in self.by_path else self.in_yaml.get(path, [])

    def take_only(self, paths: set[str], options: Options) -> None:
        """Take the inventory of some files, and of the bundles."""
        for scope in self.discovery.scopes:
            scope.targets = {path: t for path, t in scope.targets.items() if path in paths}
        self.tree.downloads.fetch(paths)
        self.adopt(take_inventory(self.discovery, options))

    def entry_of(self, review: PolicyReview) -> Entry | None:
        """The policy that a review is of, if this side has it."""
        if review.policy_path:  # of a launch
            started = self.entries_in(review.policy_path)
            return next((entry for entry in started if entry.hash == review.new_hash), None)
        literals = (e for e in self.literals.get(review.path, ()) if e.hash == review.new_hash)
        entries = (*literals, *self.entries_in(review.path))
        return next((entry for entry in entries if entry.key == (review.kind, review.id)), None)

    def project_of(self, entry: Entry) -> Project:
        return self.projects[self._roots[entry.path]]

    def site(self, path: str) -> Site:
        """What holds for a path, whether or not this side has a file there."""
        if target := self._targets.get(path):
            return target.site
        return self.workspace.site_below(self.top, os.path.dirname(path))

    def files(self) -> Iterable[Target]:
        return self._targets.values()

    def links(self) -> list[str]:
        return [link for scope in self.discovery.scopes for link in scope.links]

    def _known(self, other: "Snapshot", changed: set[str]) -> Iterator[tuple[str, Entry]]:
        """Drop the targets that the other side has settled, and give their entries."""
        for scope in self.discovery.scopes:
            unsettled = {}
            for path, target in scope.targets.items():
                if path in changed or path in scope.bundles or not other._has_settled(target):
                    unsettled[path] = target
                elif (entries := other.entries_in(path)) and not target.is_excluded():
                    yield from ((scope.project.root, entry) for entry in entries)
            scope.targets = unsettled

    def _has_settled(self, target: Target) -> bool:
        """Whether this side read the file in the same way, and found it sound or not ours."""
        own = self._targets.get(target.path)
        return bool(
            own
            and own.kind == target.kind == "file"
            and (own.by_name, own.certain) == (target.by_name, target.certain)
            and (target.excluded or not own.excluded)
            and (target.excluded or target.path not in self.found.excluded)
            and (
                target.path in self.by_path
                or self.found.roles.get(target.path) in (None, MENTIONS_LAUNCH)
            )
        )
