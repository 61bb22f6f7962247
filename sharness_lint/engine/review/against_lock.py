"""Finishing the reviews of changes against a lock, for `review` and for `lock`'s report."""

from collections.abc import Iterable
from functools import cached_property

from sharness_lint.core.change import PolicyReview, as_ceiling, gains_first
from sharness_lint.core.entry import Entry
from sharness_lint.engine.inventory.guardrails import guard_of
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, RULE_FILE, Inventory
from sharness_lint.engine.review.context import Context
from sharness_lint.engine.review.places import Places
from sharness_lint.engine.review.routine import Routine
from sharness_lint.engine.review.unguarded import with_exclusions
from sharness_lint.project.discovery import Discovery


class AgainstLock:
    def __init__(self, discovery: Discovery, found: Inventory) -> None:
        self._discovery = discovery
        self._found = found  # of all the projects together

    def finished(self, reviews: Iterable[PolicyReview], own: Inventory) -> list[PolicyReview]:
        """The reviews sorted and weighed by HEAD's settings, exclusions and ceilings marked."""
        return gains_first(map(self.weighed, with_exclusions(reviews, own)))

    def weighed(self, review: PolicyReview) -> PolicyReview:
        review = self._context.weighed(review)
        if review.path in self._ceilings:
            review = as_ceiling(review)
        review = self._routine.reweighed(review) if review.has_risky_gain else review
        return self._places.with_lines(review) if review.is_risky else review

    @cached_property
    def _context(self) -> Context:
        agents = [entry for entry in self._found.entries if entry.path not in self._ceilings]
        tree, root = self._discovery.tree, self._discovery.root
        return Context(tree, root, agents, self._found.paths(MENTIONS_LAUNCH))

    @cached_property
    def _places(self) -> Places:
        entries = {(entry.path, entry.key): entry for entry in self._found.entries}
        return Places(
            self._discovery.tree,
            lambda review: entries.get((review.path, (review.kind, review.id))),
            self._found.paths(RULE_FILE),
        )

    @cached_property
    def _routine(self) -> Routine:
        return Routine.at_head(self._discovery)

    @cached_property
    def _ceilings(self) -> set[str]:
        return ceiling_paths(self._discovery, self._found.entries)


def ceiling_paths(discovery: Discovery, entries: Iterable[Entry]) -> set[str]:
    """The paths of the policies that are ceilings over another one."""
    if not any(rail.ceiling for layer in discovery.layers() for rail in layer.guardrails):
        return set()

    workspace, paths = discovery.workspace, [entry.path for entry in entries]
    return guard_of(workspace).ceilings_over(paths, workspace.setup_at)
