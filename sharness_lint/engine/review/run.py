"""`review`: what a change grants, against a lock or against a base revision."""

import os
from typing import NamedTuple

from sharness_lint.core.change import PolicyReview, gains_first
from sharness_lint.core.entry import diff
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, RULE_FILE, Inventory, Needs
from sharness_lint.engine.inventory.snapshot import Snapshot, snapshot
from sharness_lint.engine.options import Options
from sharness_lint.engine.review.against_lock import AgainstLock
from sharness_lint.engine.review.base_and_head import BaseAndHead, Trees, changed_texts, open_trees
from sharness_lint.engine.review.baselines import locked_entries
from sharness_lint.engine.review.context import Context
from sharness_lint.engine.review.guardrails import GuardrailReview
from sharness_lint.engine.review.places import Places
from sharness_lint.engine.review.policies import PolicyReviewer, in_project
from sharness_lint.engine.review.settings import review_settings
from sharness_lint.engine.review.unguarded import unread_beside
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git.revisions import commit_of, find_base, lacks_history
from sharness_lint.project.names import is_lock
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Workspace

_NEEDS = Needs(guardrails=True, excluded=True, pins=True)
_SHALLOW = (
    "this shallow clone does not show where the change left its base, so what the base has changed "
    "since then is listed too, in reverse; `git fetch --unshallow` mends that"
)
_NO_LOCK = "there is no lock to compare with, so every policy is new"


class Review(NamedTuple):
    found: Inventory  # of the new side. If it has errors, there is no verdict
    reviews: list[PolicyReview]
    workspace: Workspace | None = None  # of the new side
    places: Places | None = None  # against a revision


def against_locks(discovery: Discovery, options: Options, named_lock: str | None = None) -> Review:
    """The policies against the locks on disk, or against one that the user named."""
    head, reviews = snapshot(discovery, options, _NEEDS), []
    for project in discovery.projects():
        has_lock = named_lock or project.is_locked
        locked = locked_entries(head, project, named_lock) if has_lock else {}
        for difference in diff(locked, head.inventories[project.root].entries):
            if not difference.is_only_edited():
                reviews.append(in_project(difference.review(), project.root, discovery.root))
    if not (named_lock or any(project.is_locked for project in discovery.projects())):
        head.found.notes.append(_NO_LOCK)
    return Review(head.found, AgainstLock(head).finished(reviews, head.found), head.workspace)


def against_revision(revision: str, head: str | None, options: Options) -> Review:
    """The disk, or the revision `head`, against a base, for the project of the working folder."""
    disk = DiskTree()
    git = disk.require_git(os.getcwd(), "--base")
    head = None if head is None else commit_of(git, head, "head")
    base = find_base(git, revision, head)
    trees = open_trees(disk, git, base, head)
    result = review_trees(trees, snapshot(trees.head, options, _NEEDS))
    if result.reviews and lacks_history(git, base, head):
        result.found.notes.append(_SHALLOW)
    return result


def review_trees(trees: Trees, head: Snapshot) -> Review:
    """Review a change, given the snapshot of its head. If that has errors, there is no review."""
    if head.found.tally.errors:
        return Review(head.found, [])
    base = head.earlier(trees.base, trees.changed)
    if all(not p.has_lock and p.lock_setting is not False for p in base.projects.values()):
        head.found.notes.append("the base has no lock, so every policy is new")
    rule_files = sorted(trees.changed.intersection(head.found.paths(RULE_FILE)))
    places = Places(head, rule_files)
    reviews = review(BaseAndHead(base, head, trees.latest, trees.changed))
    return Review(head.found, list(map(places.with_lines, reviews)), head.workspace, places)


def review(sides: BaseAndHead) -> list[PolicyReview]:
    """What a change grants, from two snapshots. Neither snapshot is modified."""
    base, head, guardrails = sides.base, sides.head, GuardrailReview(sides)
    reviews = list(PolicyReviewer(sides, guardrails).reviews())
    reviews += unread_beside(base, head, sides.changed)
    olds, news = changed_texts(sides)
    if olds or news:
        from sharness_lint.engine.review.embedded import embedded_reviews, with_embedded

        reviews = with_embedded(reviews, embedded_reviews(sides, olds, news))
    if head.in_yaml:
        from sharness_lint.engine.review.values import partial_overrides

        reviews += partial_overrides(sides)
    others = sides.changed - base.by_path.keys() - head.by_path.keys()
    if head.found.paths(MENTIONS_LAUNCH) or any(not is_lock(path) for path in others):
        from sharness_lint.engine.review.launches.run import review_launches

        reviews += review_launches(sides, guardrails, reviews)
    reviews = guardrails.finished(list(map(Context(head, head.top).weighed, reviews)))
    return gains_first([*reviews, *review_settings(base, head, guardrails)])
