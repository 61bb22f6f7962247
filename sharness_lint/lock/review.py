"""What a difference between a lock and the policies means for access."""

from collections.abc import Iterable

from sharness_lint.changes import ORDER, Change, PolicyReview
from sharness_lint.lock.entries import Difference
from sharness_lint.v0.access import compare_grants, list_grants


def review(difference: Difference) -> PolicyReview:
    (kind, name), old, entry = difference
    if not entry:
        return PolicyReview(kind, name, "removed", "narrower", list_grants(old or {}, "narrower"))
    new = entry.table()
    if not old:
        return PolicyReview(kind, name, "added", "wider", list_grants(new, "wider"))
    if old["hash"] == new["hash"]:
        change = Change("equal", "other", "the entry had been edited; the policy is the same")
        return PolicyReview(kind, name, "changed", "equal", [change])
    return PolicyReview(kind, name, "changed", *compare_grants(old, new))


def gains_first(reviews: Iterable[PolicyReview]) -> list[PolicyReview]:
    return sorted(reviews, key=lambda review: (ORDER[review.verdict], review.project, review.id))
