"""Weighing gains by what the base's settings call routine. The head's settings have no say."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory.detect import claimed_keys
from sharness_lint.guardrails.exceptions import RoutineGains
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import is_json
from sharness_lint.project.workspace import Workspace


class Routine:
    def __init__(self, base: Workspace | None) -> None:
        self._base = base

    def reweighed(self, review: PolicyReview, copies: Sequence[str] = ()) -> PolicyReview:
        """The review with routine gains marked. A gain must be routine at all `copies` too."""
        if not (self._base and review.path and review.has_risky_gain):
            return review

        path = review.policy_path or review.path
        try:
            paths = filter(None, (path, review.old_path, *copies))
            folders = {own: os.path.dirname(own) for own in paths}
            top = self._base.tree.repos.top_or_self
            places = {own: self._base.setup_below(top(at), at) for own, at in folders.items()}
        except UsageError:  # settings that cannot be read declare nothing
            return review
        if review.status == "edited":
            if not any(layer.has_routine_edits(path) for layer in places[path].layers):
                return review
            return review.with_changes(change.with_risks(()) for change in review.changes)
        target = Target(path, places[path], by_name=is_json(path))
        was_there = partial(_has_policy, self._base, target, review.id)
        gains = RoutineGains(review.id, places, was_there)
        return review.with_changes(map(gains.reweighed, review.changes))


def _has_policy(base: Workspace, target: Target, name: str) -> bool:
    with suppress(OSError):
        is_there = base.tree.kind(target.path)
        return bool(is_there) and any(own == name for _, own in claimed_keys(base.tree, target))
    return False
