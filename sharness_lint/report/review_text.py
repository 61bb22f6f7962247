"""A review for the terminal."""

from collections import Counter
from collections.abc import Sequence

from sharness_lint.core.change import ORDER, SETTINGS, Change, PolicyReview, overall
from sharness_lint.core.text import counted, visible, word
from sharness_lint.report.colour import BOLD, DIM, GREEN, RED, YELLOW, Paint

_SHOWN_IN_A_FINDING = 30
_STYLES = {"wider": RED, "mixed": YELLOW, "narrower": GREEN, "equal": DIM}


def _change_line(change: Change, paint: Paint) -> str:
    return f"{paint(_STYLES[change.effect], f'{change.effect:8}')}  {visible(change.text)}"


def change_lines(changes: Sequence[Change], paint: Paint) -> list[str]:
    """For a finding, which has less room than a review."""
    lines = [_change_line(change, paint) for change in changes[:_SHOWN_IN_A_FINDING]]
    if len(changes) > len(lines):
        lines.append(f"and {len(changes) - len(lines):,} more: see `sharness-lint review`")
    return lines


def listing(reviews: Sequence[PolicyReview], paint: Paint) -> str:
    lines = []
    for review in reviews:
        name = paint(BOLD, visible(f"{review.kind} {word(review.id)}"))
        place = visible(f" in {word(review.project)}") if review.project else ""
        verdict = paint(_STYLES[review.verdict], review.verdict)
        lines.append(f"{name}{place}: {review.status}, {verdict}")
        lines += [*(f"  {_change_line(change, paint)}" for change in review.changes), ""]
    return "".join(line + "\n" for line in lines)


def census(reviews: Sequence[PolicyReview], excluded: int = 0) -> str:
    counts = Counter(review.verdict for review in reviews if review.kind != SETTINGS)
    parts = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in ORDER if counts[verdict])
    differing = counted(counts.total(), "policy differs", "policies differ")
    sentences = [f"{differing}: {parts}." if counts else "No policy changed."]
    if settings := len(reviews) - counts.total():
        sentences.append(f"{counted(settings, 'settings file')} changed.")
    if excluded:
        sentences.append(f"{counted(excluded, 'policy is', 'policies are')} left out by `exclude`.")
    return " ".join(sentences)


def render(reviews: Sequence[PolicyReview], paint: Paint, excluded: int = 0) -> str:
    verdict = overall(review.verdict for review in reviews)
    closing = f"Verdict: {paint(_STYLES[verdict], verdict)}. {census(reviews, excluded)}\n"
    return listing(reviews, paint) + closing
