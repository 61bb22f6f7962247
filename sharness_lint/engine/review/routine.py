"""Weighing gains by what the base's settings call routine. The head's settings have no say."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sharness_lint.core.change import PolicyReview, comparison
from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory.detect import claimed_keys
from sharness_lint.guardrails.exceptions import RoutineGains
from sharness_lint.project.discovery import Discovery, Target
from sharness_lint.project.names import is_json
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.workspace import Setup, Workspace


class Routine:
    def __init__(self, base: Workspace | None) -> None:
        self._base = base

    @classmethod
    def at_head(cls, discovery: Discovery) -> "Routine":
        """HEAD's routine, for uncommitted changes. Git is skipped if nothing is declared."""
        git = discovery.git
        is_worthwhile = any(layer.routine or layer.exceptions for layer in discovery.layers())
        if not (is_worthwhile and git and (commit := git.commit("HEAD"))):
            return cls(None)

        return cls(Workspace(RevisionTree(git, commit), is_history=True))

    def reweighed(self, review: PolicyReview, copies: Sequence[str] = ()) -> PolicyReview:
        """The review with routine gains marked. A gain must be routine at all `copies` too."""
        if not (self._base and review.path and review.has_risky_gain):
            return review

        path = review.policy_path or review.path
        try:
            paths = filter(None, (path, review.old_path, *copies))
            places = {own: self._setup(self._base, own) for own in paths}
        except UsageError:  # settings that cannot be read declare nothing
            return review
        if review.status == "edited":
            is_owned = any(layer.has_routine_edits(path) for layer in places[path].layers)
            return (
                review._replace(changes=[c.with_risks(()) for c in review.changes])
                if is_owned
                else review
            )
        target = Target(path, places[path], by_name=is_json(path))
        was_there = partial(_has_policy, self._base, target, review.id)
        changes = map(RoutineGains(review.id, places, was_there).reweighed, review.changes)
        return review._replace(changes=comparison(changes).changes)

    @staticmethod
    def _setup(base: Workspace, path: str) -> Setup:
        folder = os.path.dirname(path)
        return base.setup_below(base.tree.repos.top_or_self(folder), folder)


def _has_policy(base: Workspace, target: Target, name: str) -> bool:
    with suppress(OSError):
        is_there = base.tree.kind(target.path)
        return bool(is_there) and any(own == name for _, own in claimed_keys(base.tree, target))
    return False
