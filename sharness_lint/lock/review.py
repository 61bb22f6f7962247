"""What a difference between a lock and the policies means for access."""

from collections.abc import Iterable

from sharness_lint.changes import ORDER, Change, PolicyReview, comparison
from sharness_lint.lock.entries import Difference
from sharness_lint.qed.order import compare_bundles, list_bundle
from sharness_lint.v0.access import compare_grants, list_grants


def review(difference: Difference) -> PolicyReview:
    (kind, name), old, entry = difference
    is_policy = kind == "policy"
    if not entry:
        assert old
        changes = list_grants(old, "narrower") if is_policy else list_bundle(old, "-")
        return PolicyReview(kind, name, "removed", *comparison(changes))
    new = entry.table()
    if not old:
        changes = list_grants(new, "wider") if is_policy else list_bundle(new, "+")
        return PolicyReview(kind, name, "added", *comparison(changes))
    if old["hash"] == new["hash"]:
        change = Change("equal", "other", "the entry had been edited; the policy is the same")
        return PolicyReview(kind, name, "changed", "equal", [change])
    if is_policy:
        return PolicyReview(kind, name, "changed", *compare_grants(old, new))
    return PolicyReview(
        kind, name, "changed", *compare_bundles(old, new, entry.builtin_rules or {})
    )


def gains_first(reviews: Iterable[PolicyReview]) -> list[PolicyReview]:
    return sorted(reviews, key=lambda review: (ORDER[review.verdict], review.project, review.id))
