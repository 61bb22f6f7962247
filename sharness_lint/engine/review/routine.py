"""Weighing gains by what the base's settings call routine. The head's settings have no say."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

from sharness_lint.core.change import Change, PolicyReview
from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory.detect import claimed_keys
from sharness_lint.formats.v0.risk import OF_OVERLAPS
from sharness_lint.formats.v0.risk_rules import IN_CONTEXT
from sharness_lint.guardrails.exceptions import declared_routine, excepted_grants, is_listed
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Setup, Workspace


def reweighed(review: PolicyReview, base: Workspace, copies: Sequence[str] = ()) -> PolicyReview:
    """The review with routine gains marked.

    A gain must be routine at the old path, the new path and all `copies`, or a move could borrow
    the settings of another folder. An exception counts only if the base has the policy at its path.
    """
    if not (review.path and review.has_risky_gain):
        return review
    path = review.policy_path or review.path
    try:
        paths = filter(None, (path, review.old_path, *copies))
        folders, top = {own: os.path.dirname(own) for own in paths}, base.tree.repos.top_or_self
        places = {own: base.setup_below(top(at), at) for own, at in folders.items()}
    except UsageError:  # settings that cannot be read declare nothing
        return review
    if review.status == "edited":
        if not any(layer.has_routine_edits(path) for layer in places[path].layers):
            return review
        return review.with_changes(change.with_risks(()) for change in review.changes)
    was_there = cache(partial(_has_policy, base.tree, path, places[path], review.id))
    declared = list(map(declared_routine, places.values()))
    excepted = [excepted_grants(review.id, own, setup) for own, setup in places.items()]

    def weighed(gain: Change) -> Change:
        grant = gain.grant
        if not (grant and gain.risks):
            return gain
        if all(grant.text in grants for grants in excepted) and was_there():
            return gain.with_risks(())
        if all(is_listed(routine, grant.field, grant.value) for routine in declared):
            return gain.with_risks(r for r in gain.risks if r.rule in (*OF_OVERLAPS, *IN_CONTEXT))
        return gain

    return review.with_changes(map(weighed, review.changes))


def _has_policy(tree: Tree, path: str, setup: Setup, name: str) -> bool:
    with suppress(OSError):
        keys = claimed_keys(tree, path, setup) if tree.kind(path) else []
        return any(own == name for _, own in keys)
    return False
