"""A snapshot: one side of a change, as its files, its settings and its inventory."""

import os
from collections.abc import Iterable
from copy import copy

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Entry
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, Inventories, total
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.project.discovery import Discovery, Target, discover
from sharness_lint.project.git.command import Git
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.workspace import Project, Setup, Workspace


def discover_commit(git: Git, commit: str, folder: str) -> Discovery:
    return discover(Workspace(RevisionTree(git, commit), is_history=True), folder)


class Snapshot:
    """One side of a change. Complete when made, and never changed."""

    def __init__(self, discovery: Discovery, inventories: Inventories) -> None:
        self.discovery, self.workspace, self.tree = discovery, discovery.workspace, discovery.tree
        self.top = discovery.folders[0]
        self.projects = {scope.project.root: scope.project for scope in discovery.scopes}
        self.inventories, self.found = inventories, total(inventories)
        self.by_path = {entry.path: entry for entry in self.found.entries if not entry.fragment}
        self.in_yaml: dict[str, list[Entry]] = {}  # by path, with the copies
        self._targets = discovery.targets()
        self._roots: dict[str, str] = {}
        for root, found in inventories.items():
            for entry in (*found.entries, *found.copies):
                self._roots[entry.path] = root
                if entry.fragment:
                    self.in_yaml.setdefault(entry.path, []).append(entry)

    def earlier(self, discovery: Discovery, changed: set[str], options: Options) -> "Snapshot":
        """The snapshot of an earlier tree. A file that has not changed is not read again."""
        unsettled, known = [], []
        for scope in discovery.scopes:
            unsettled.append(part := copy(scope))
            part.targets = {}
            for path, target in scope.targets.items():
                if path in changed or path in scope.bundles or not self._has_settled(target):
                    part.targets[path] = target
                elif (entries := self.entries_in(path)) and not target.is_excluded():
                    known += [(scope.project.root, entry) for entry in entries]
        inventories = take_inventory(discovery.narrowed(unsettled), options)
        for root, entry in known:
            inventories[root].entries.append(entry)
        for found in inventories.values():
            found.fold_copies()
        return Snapshot(discovery, inventories)

    def entries_in(self, path: str) -> list[Entry]:
        return [self.by_path[path]] if path in self.by_path else self.in_yaml.get(path, [])

    def entry_of(self, review: PolicyReview) -> Entry | None:
        """The entry of a review's policy, if this side has that policy."""
        if review.policy_path:  # of a launch
            started = self.entries_in(review.policy_path)
            return next((entry for entry in started if entry.hash == review.new_hash), None)
        entries = self.entries_in(review.path)
        if review.span and review.kind in DOCUMENT_KINDS:  # of a literal in a script
            from sharness_lint.engine.inventory.contents import contents_of

            text = self.tree.text(review.path)
            literals = contents_of(review.path, self.top, text)[1].literals
            entries = [entry for span, entry in literals if span == review.span]
        return next((entry for entry in entries if entry.key == (review.kind, review.id)), None)

    def project_of(self, entry: Entry) -> Project:
        return self.projects[self._roots[entry.path]]

    def setup_of(self, path: str) -> Setup:
        """The project and settings for a path, even if this side has no file there."""
        if target := self._targets.get(path):
            return target.setup
        return self.workspace.setup_below(self.top, os.path.dirname(path))

    def files(self) -> Iterable[Target]:
        return self._targets.values()

    def links(self) -> list[str]:
        return [link for scope in self.discovery.scopes for link in scope.links]

    def _has_settled(self, target: Target) -> bool:
        """Whether this side's result can be reused: the file is read alike, and is not broken."""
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
