"""The reviews of a change's launches, each told once."""

from collections.abc import Sequence

from sharness_lint.core.change import PolicyReview
from sharness_lint.engine.review.base_and_head import BaseAndHead
from sharness_lint.engine.review.guardrails import GuardrailReview
from sharness_lint.engine.review.launches.edited import edited
from sharness_lint.engine.review.launches.paired import PairedLaunches
from sharness_lint.engine.review.launches.verdicts import Verdicts


def review_launches(
    sides: BaseAndHead, guardrails: GuardrailReview, policies: Sequence[PolicyReview]
) -> list[PolicyReview]:
    both = PairedLaunches(sides)
    exact = list(Verdicts(both, guardrails, policies).reviews())
    # A line with an exact verdict, or a file that is unread, needs no word on its being edited.
    told = {(review.path, review.line) for review in exact if _stays_risky(review)}
    unread = {review.path for review in policies if review.status == "unread"}
    return exact + [
        r for r in edited(both) if (r.path, r.line) not in told and r.path not in unread
    ]


def _stays_risky(review: PolicyReview) -> bool:
    """No setting makes such a change routine, since it is about no grant."""
    return any(change.is_risky and not change.grant for change in review.changes)
