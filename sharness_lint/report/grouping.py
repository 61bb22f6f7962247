"""Counting the reviews, and gathering the changes and risky gains that many policies share."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sharness_lint.core.change import FILE, LAUNCH, ORDER, SETTINGS, Change, PolicyReview
from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import relative
from sharness_lint.core.rule import Rule
from sharness_lint.core.text import counted

_NO_POLICIES = {
    LAUNCH: ("launch", "launches"),
    FILE: ("unread file", "unread files"),
    SETTINGS: ("settings file", "settings files"),
}


class RiskyGain(NamedTuple):
    text: str
    reason: str
    reviews: list[PolicyReview]


def census(reviews: Sequence[PolicyReview], excluded: int = 0) -> str:
    counts = Counter(review.verdict for review in reviews if review.kind not in _NO_POLICIES)
    parts = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in ORDER if counts[verdict])
    differing = counted(counts.total(), "policy differs", "policies differ")
    sentences = [f"{differing}: {parts}." if counts else "No policy changed."]
    for kind, nouns in _NO_POLICIES.items():
        if number := sum(review.kind == kind for review in reviews):
            sentences.append(f"{counted(number, *nouns)} changed.")
    if (risky := sum(review.is_risky for review in reviews)) and len(reviews) > 1:
        sentences.append(f"{counted(risky, 'is', 'are')} risky.")
    if excluded:
        sentences.append(f"{counted(excluded, 'policy is', 'policies are')} left out by `exclude`.")
    return " ".join(sentences)


def alike(reviews: Sequence[PolicyReview]) -> list[list[PolicyReview]]:
    """The reviews in their order, with those that changed in the same way together."""
    ways = (((r.kind, r.status, r.verdict, *map(_identity, r.changes)), r) for r in reviews)
    return list(grouped(ways).values())


def shared_changes(reviews: Sequence[PolicyReview]) -> list[Change]:
    """The changes that every one of some reviews has."""
    common = set.intersection(*({*map(_identity, review.changes)} for review in reviews))
    return [change for change in reviews[0].changes if _identity(change) in common]


def without(review: PolicyReview, changes: Sequence[Change]) -> PolicyReview:
    told = {*map(_identity, changes)}
    return review._replace(changes=[c for c in review.changes if _identity(c) not in told])


def risky_gains(reviews: Sequence[PolicyReview]) -> dict[Rule, list[RiskyGain]]:
    """By rule. What fewest policies share comes first, since that is the easiest to miss."""
    by_rule: dict[Rule, dict[str, RiskyGain]] = {}
    for review in reviews:
        for change in review.changes:
            for rule, reason in change.risks:
                gain = RiskyGain(change.text, reason, [])
                by_rule.setdefault(rule, {}).setdefault(gain.text, gain).reviews.append(review)
    ordered = {r: sorted(g.values(), key=lambda x: len(x.reviews)) for r, g in by_rule.items()}
    return dict(sorted(ordered.items(), key=lambda item: sum(len(g.reviews) for g in item[1])))


def place(review: PolicyReview) -> str:
    """The policy's file or, if only a lock knows of it, its project."""
    line = f":{review.line}" if review.line else ""
    return relative(review.path) + line if review.path else review.project


def _identity(change: Change) -> object:
    return change.effect, change.text, change.risks
