"""Weighing gains by what the base's settings call routine. The change's own have no say."""

import os
from contextlib import suppress
from functools import partial

from sharness_lint.core.change import PolicyReview, comparison
from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory.detect import claimed_keys
from sharness_lint.project.discovery import Discovery, Target
from sharness_lint.project.workspace import Site, Workspace


class Routine:
    def __init__(self, base: Workspace | None) -> None:
        self._base = base

    @classmethod
    def at_head(cls, discovery: Discovery) -> "Routine":
        """For what is not committed yet. Most settings call nothing routine, which spares git."""
        git = discovery.tree.repos.git(discovery.scopes[0].project.root)
        is_worthwhile = any(layer.routine or layer.exceptions for layer in discovery.layers())
        if not (is_worthwhile and git and (commit := git.commit("HEAD"))):
            return cls(None)
        from sharness_lint.project.trees.git import RevisionTree

        return cls(Workspace(RevisionTree(git, commit), is_history=True))

    def reweighed(self, review: PolicyReview) -> PolicyReview:
        if not (self._base and review.path and review.has_risky_gain):
            return review
        from sharness_lint.guardrails.routine import reweighed

        try:
            places = {p: self._site(self._base, p) for p in (review.path, review.old_path) if p}
        except UsageError:  # settings that cannot be read declare nothing
            return review
        was_there = partial(_has_policy, self._base, places[review.path], review)
        changes = (reweighed(change, review.id, places, was_there) for change in review.changes)
        return review._replace(changes=comparison(changes).changes)

    @staticmethod
    def _site(base: Workspace, path: str) -> Site:
        folder = os.path.dirname(path)
        return base.site_below(base.tree.repos.top(folder) or folder, folder)


def _has_policy(base: Workspace, site: Site, review: PolicyReview) -> bool:
    with suppress(OSError):
        keys = claimed_keys(base.tree, Target(review.path, site))
        return bool(base.tree.kind(review.path)) and (review.kind, review.id) in keys
    return False
