"""A snapshot: a tree's files, settings and inventory. A change has one for each side."""

import os
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Entry
from sharness_lint.core.grouping import grouped
from sharness_lint.engine.inventory.model import (
    MENTIONS_LAUNCH,
    UNSEARCHED,
    Inventories,
    Needs,
    total,
)
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.lock.store import approved_entries
from sharness_lint.project.discovery import Discovery, Target, discover
from sharness_lint.project.workspace import Project, Setup, Workspace

if TYPE_CHECKING:
    from sharness_lint.project.git.command import Git


class Snapshot:
    """Complete when made. Only `found` changes afterwards, in the verb that prints it."""

    def __init__(self, discovery: Discovery, options: Options, inventories: Inventories) -> None:
        self.discovery, self.workspace, self.tree = discovery, discovery.workspace, discovery.tree
        self.options, self.inventories, self.found = options, inventories, total(inventories)
        self.top = next(iter(discovery.folders), "")
        self.projects = {project.root: project for project in discovery.projects()}

    @cached_property
    def by_path(self) -> dict[str, Entry]:
        return {entry.path: entry for entry in self.found.entries if not entry.fragment}

    @cached_property
    def in_yaml(self) -> dict[str, list[Entry]]:
        """By path, with the copies."""
        entries = (e for own in self.inventories.values() for e in (*own.entries, *own.copies))
        return dict(grouped((entry.path, entry) for entry in entries if entry.fragment))

    @cached_property
    def targets(self) -> dict[str, Target]:
        return self.discovery.targets()

    @cached_property
    def ceilings(self) -> set[str]:
        """The paths of the policies that are ceilings over another one."""
        if not any(rail.ceiling for rail in self.discovery.guardrails()):
            return set()
        from sharness_lint.engine.inventory.guardrails import guard_of

        paths = [*self.by_path, *self.in_yaml]
        return guard_of(self.workspace).ceilings_over(paths, self.setup_of) & self.by_path.keys()

    @cached_property
    def _roots(self) -> dict[str, str]:
        found = self.inventories.items()
        return {entry.path: root for root, own in found for entry in (*own.entries, *own.copies)}

    def earlier(self, discovery: Discovery, changed: set[str]) -> "Snapshot":
        """The snapshot of an earlier tree. A file that has not changed is not read again."""
        unsettled, known = [], []
        for scope in discovery.scopes:
            paths = []
            for path, target in scope.targets.items():
                if path in changed or path in scope.bundles or not self._has_settled(target):
                    paths.append(path)
                elif (entries := self.entries_in(path)) and not target.is_excluded():
                    known += [(scope.project.root, entry) for entry in entries]
            unsettled.append(scope.only(paths))
        inventories = take_inventory(discovery.narrowed(unsettled), self.options, Needs())
        for root, entry in known:
            inventories[root].entries.append(entry)
        for found in inventories.values():
            found.fold_copies()
        return Snapshot(discovery, self.options, inventories)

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
        if target := self.targets.get(path):
            return target.setup
        return self.workspace.setup_below(self.top, os.path.dirname(path))

    def links(self) -> list[str]:
        return [link for scope in self.discovery.scopes for link in scope.links]

    def _has_settled(self, target: Target) -> bool:
        """Whether this side's result can be reused: the file is read alike, and is not broken."""
        own = self.targets.get(target.path)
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


def snapshot(
    discovery: Discovery,
    options: Options,
    needs: Needs | None = None,
    locking: Collection[str] | None = None,
) -> Snapshot:
    inventories = take_inventory(discovery, options, needs or Needs(), locking)
    return Snapshot(discovery, options, inventories)


def snapshot_for_locks(
    discovery: Discovery, options: Options, needs: Needs, locking: Collection[str] | None = None
) -> Snapshot:
    """A snapshot, retaken after a fetch if a partial clone may lack a locked policy."""
    head = snapshot(discovery, options, needs, locking)
    locked = (s.project for s in discovery.scopes if s.whole and s.project.is_locked)
    wanted = [path for project in locked if locking != [] for path in _to_fetch(head, project)]
    head.tree.downloads.fetch(wanted)
    return snapshot(discovery, options, needs, locking) if wanted else head


def _to_fetch(head: Snapshot, project: Project) -> list[str]:
    """The files that are not at hand, if a locked policy is missing and may be among them."""
    tree, own = head.tree, head.inventories[project.root]
    if not (unfetched := [p for p in own.paths(UNSEARCHED) if not tree.downloads.is_at_hand(p)]):
        return []
    lost = approved_entries(tree, project, own.entries).keys() - {e.key for e in own.entries}
    lost = {key for key in lost if key[0] in DOCUMENT_KINDS and not own.may_be_refused(key)}
    git = tree.repos.git(project.root)
    if lost and git and (commit := git.commit("HEAD")):
        # A policy that a changed file held at HEAD was only deleted or renamed.
        changed = tree.changed_since(commit, project.root)
        before = discover(history_at(git, commit), project.root)
        before = before.narrowed(own.only(changed & own.targets.keys()) for own in before.scopes)
        before.tree.downloads.fetch(changed)
        lost -= {entry.key for entry in snapshot(before, head.options).found.entries}
    return unfetched if lost else []


def history_at(git: "Git", commit: str) -> Workspace:
    from sharness_lint.project.trees.git import RevisionTree

    return Workspace(RevisionTree(git, commit), is_history=True)
