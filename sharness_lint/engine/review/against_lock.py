"""Finishing the reviews of changes against a lock, for `review` and for `lock`'s report."""

from collections.abc import Iterable
from functools import cached_property

from sharness_lint.core.change import PolicyReview, as_ceiling, gains_first
from sharness_lint.engine.inventory.model import RULE_FILE, Inventory
from sharness_lint.engine.inventory.snapshot import Snapshot, history_at
from sharness_lint.engine.review.context import Context
from sharness_lint.engine.review.places import Places
from sharness_lint.engine.review.routine import reweighed
from sharness_lint.engine.review.unguarded import with_exclusions
from sharness_lint.project.workspace import Workspace


class AgainstLock:
    def __init__(self, head: Snapshot) -> None:
        self.head, self._context = head, Context(head, head.discovery.root)
        self.places = Places(head, head.found.paths(RULE_FILE))

    @cached_property
    def _committed(self) -> Workspace | None:
        """HEAD, whose settings say what is routine. Git is skipped if nothing is declared."""
        discovery = self.head.discovery
        is_worthwhile = any(layer.routine or layer.exceptions for layer in discovery.layers())
        if not (is_worthwhile and (git := discovery.git) and (commit := git.commit("HEAD"))):
            return None
        return history_at(git, commit)

    def finished(self, reviews: Iterable[PolicyReview], own: Inventory) -> list[PolicyReview]:
        """The reviews sorted and weighed by HEAD's settings, exclusions and ceilings marked."""
        weighed = map(self.weighed, with_exclusions(reviews, own))
        return gains_first(map(self.places.with_lines, weighed))

    def weighed(self, review: PolicyReview) -> PolicyReview:
        review = self._context.weighed(review)
        if review.path in self.head.ceilings:
            review = as_ceiling(review)
        base = self._committed if review.has_risky_gain else None
        return reweighed(review, base) if base else review
