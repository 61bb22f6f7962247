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
    # Do not report an edit where the line has a risky verdict already, or the file is unread.
    told = {(review.path, review.line) for review in exact if _stays_risky(review)}
    unread = {review.path for review in policies if review.status == "unread"}
    edits = (review for review in edited(both) if review.path not in unread)
    return exact + [review for review in edits if (review.path, review.line) not in told]


def _stays_risky(review: PolicyReview) -> bool:
    """Whether a risky change is about no grant, so that no setting can make the change routine."""
    return any(change.is_risky and not change.grant for change in review.changes)
