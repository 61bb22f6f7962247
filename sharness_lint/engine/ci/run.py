"""`ci`: `lock --check --base` and `review --base`, from one inventory of each side."""

import os
from collections.abc import Container, Sequence
from itertools import islice
from typing import NamedTuple

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.errors import UsageError
from sharness_lint.core.finding import Finding
from sharness_lint.core.text import short_hash
from sharness_lint.engine.check.run import Checked, check, verify_locks
from sharness_lint.engine.ci.commits import Event, find_commits
from sharness_lint.engine.inventory.model import Needs
from sharness_lint.engine.inventory.snapshot import snapshot_for_locks
from sharness_lint.engine.options import Options
from sharness_lint.engine.review.base_and_head import open_trees
from sharness_lint.engine.review.run import review_trees
from sharness_lint.project.discovery import discover
from sharness_lint.project.names import LOCK_NAME
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Workspace

_NEEDS = Needs(advice=True, guardrails=True, pins=True, excluded=True)
_NO_HISTORY = (
    "git could not fetch where the change left its base, so what the base has changed since then "
    "is listed too, in reverse"
)


class Outcome(NamedTuple):
    checked: Checked
    workspace: Workspace
    base: str | None = None  # a value for `--base`. Empty on a first push, None with no base
    reviews: list[PolicyReview] | None = None  # None: no base, or a policy has errors
    gains: Sequence[Finding] = ()  # the first gains that fail the gate, with their places
    changed: Container[str] = ()


def run_job(
    event: Event | None, named_base: str | None, fail_on: str | None, options: Options, marks: int
) -> Outcome:
    """Check the locks and review the change. At most `marks` failing gains get a position."""
    disk = DiskTree()
    if event is None and named_base is None:
        if fail_on:
            raise UsageError("--fail-on needs a base, and this job has none; give --base REV")
        discovery = discover(Workspace(disk))
        return Outcome(check(discovery, options, require_lock=True), discovery.workspace)
    git = disk.require_git(os.getcwd(), "ci")
    base, head, is_first_push = find_commits(git, event, named_base)
    trees = open_trees(disk, git, base, head)
    since = None if is_first_push else base.start
    current = snapshot_for_locks(trees.head, options._replace(base=since), _NEEDS)
    _, reviews, _, places = review_trees(trees, current)
    checked = verify_locks(current, require_lock=True)
    if reviews and not base.has_common_history and git.is_shallow():
        checked.found.notes.append(_NO_HISTORY)
    name = named_base if event is None else since and short_hash(since)
    outcome = Outcome(checked, current.workspace, name or "", changed=trees.changed)
    if not places:  # a policy has errors
        return outcome
    # Gains in changed files come first, since a service shows only a few.
    ordered = sorted(reviews, key=lambda own: own.path not in trees.changed)
    placed = ((r, r.path or os.path.join(current.top, r.project, LOCK_NAME)) for r in ordered)
    gains = (finding for own, path in placed for finding in places.findings(own, path, fail_on))
    return outcome._replace(reviews=reviews, gains=list(islice(gains, marks)))
