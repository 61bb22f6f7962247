"""A review for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sharness_lint.core.change import FILE, LAUNCH, ORDER, SETTINGS, Change, PolicyReview, overall
from sharness_lint.core.text import counted, visible, word
from sharness_lint.report.colour import BOLD, DIM, GREEN, RED, YELLOW, Paint
from sharness_lint.report.grouping import alike, hashes, place, risky_gains

_SHOWN_IN_A_FINDING = 30
_NAMED_FOR_A_GRANT = 3
_NO_POLICIES = {
    LAUNCH: ("launch", "launches"),
    FILE: ("unread file", "unread files"),
    SETTINGS: ("settings file", "settings files"),
}
_STYLES = {"wider": RED, "mixed": YELLOW, "narrower": GREEN, "equal": DIM}


def _change_lines(change: Change, paint: Paint) -> Iterator[str]:
    yield f"{paint(_STYLES[change.effect], f'{change.effect:8}')}  {visible(change.text)}"
    yield from (f"{'':10}{visible(line)}" for line in change.lines)
    for rule, reason in change.risks:
        yield f"{'':12}{paint(RED, rule.name)}{': ' * bool(reason)}{visible(reason)}"


def change_lines(changes: Sequence[Change], paint: Paint) -> list[str]:
    """The changes of a finding, which has less room than a review. No risky one is cut."""
    shown = [c for index, c in enumerate(changes) if index < _SHOWN_IN_A_FINDING or c.risks]
    lines = [line for change in shown for line in _change_lines(change, paint)]
    if len(changes) > len(shown):
        lines.append(f"and {len(changes) - len(shown):,} more, which the review command lists")
    return lines


def every_change_line(changes: Sequence[Change], paint: Paint) -> list[str]:
    return [f"  {line}" for change in changes for line in _change_lines(change, paint)]


def listing(reviews: Sequence[PolicyReview], paint: Paint) -> str:
    lines = []
    for group in alike(reviews):
        lines += [_heading(review, paint) for review in group]
        lines += every_change_line(group[0].changes, paint)
        lines.append("")
    return "".join(line + "\n" for line in lines)


def _heading(review: PolicyReview, paint: Paint) -> str:
    name = paint(BOLD, visible(f"{review.noun} {word(review.id)}"))
    verdict = paint(_STYLES[review.verdict], review.verdict)
    where = "" if review.kind in (SETTINGS, FILE) else place(review)
    details = ", ".join(filter(None, (where and word(where), hashes(review))))
    aside = paint(DIM, visible(f" ({details})")) if details else ""
    return f"{name}: {review.status}, {verdict}{aside}"


def risk_listing(reviews: Sequence[PolicyReview], paint: Paint) -> str:
    """Only the risky gains, each once."""
    lines = []
    for rule, gains in risky_gains(reviews).items():
        for text, reason, holders in gains:
            places = ", ".join(word(place(review)) for review in holders[:_NAMED_FOR_A_GRANT])
            others = len(holders[_NAMED_FOR_A_GRANT:])
            lines.append(visible(f"{text} in {places}{f' and {others:,} more' if others else ''}"))
            lines.append(f"    {paint(RED, rule.name)}: {visible(reason)}")
    return "".join(line + "\n" for line in lines)


def census(reviews: Sequence[PolicyReview], excluded: int = 0) -> str:
    counts = Counter(review.verdict for review in reviews if review.kind not in _NO_POLICIES)
    parts = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in ORDER if counts[verdict])
    differing = counted(counts.total(), "policy differs", "policies differ")
    sentences = [f"{differing}: {parts}." if counts else "No policy changed."]
    for kind, nouns in _NO_POLICIES.items():
        if number := sum(review.kind == kind for review in reviews):
            sentences.append(f"{counted(number, *nouns)} changed.")
    if risky := sum(review.is_risky for review in reviews):
        sentences.append(f"{counted(risky, 'is', 'are')} risky.")
    if excluded:
        sentences.append(f"{counted(excluded, 'policy is', 'policies are')} left out by `exclude`.")
    return " ".join(sentences)


def render(reviews: Sequence[PolicyReview], paint: Paint, excluded: int = 0) -> str:
    verdict = overall(review.verdict for review in reviews)
    closing = f"Verdict: {paint(_STYLES[verdict], verdict)}. {census(reviews, excluded)}\n"
    return listing(reviews, paint) + closing
