"""A review for the terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain

from sharness_lint.core.change import GAINS, Change, PolicyReview, overall
from sharness_lint.core.paths import file_name, relative
from sharness_lint.core.text import visible, word
from sharness_lint.report import BOLD, DIM, GREEN, RED, YELLOW, Paint
from sharness_lint.report.grouping import alike, census, place, risky_gains

_SHOWN_IN_A_FINDING = 30
_NAMED_FOR_A_GRANT = 3
_WIDTH = 100  # beside the label, so that a line stays within 120
_STYLES = {
    "risky": RED,
    "wider": RED,
    "routine": YELLOW,
    "mixed": YELLOW,
    "narrower": GREEN,
    "equal": DIM,
}


def _change_lines(change: Change, paint: Paint, *, has_place: bool = True) -> Iterator[str]:
    """One line where that fits: the label, the change, its place, and each risk."""
    label = "risky" if change.is_risky else "routine" if change.effect in GAINS else change.effect
    text = visible(change.text)
    texts = [text] if change.grant or change.lines else _wrapped(text)
    where = f"  {word(file_name(change.at[0]))}:{change.at[1]}" if change.at and has_place else ""
    risks = [f"{visible(reason)} [{rule.name}]".lstrip() for rule, reason in change.risks]
    first = f"{texts[0]}{where}"
    if risks and not (texts[1:] or change.lines) and len(f"{first}  {risks[0]}") <= _WIDTH:
        first += f"  {risks.pop(0)}"
    yield f"{paint(_STYLES[label], f'{label:8}')}  {first}"
    below = *texts[1:], *map(visible, change.lines), *chain(*map(_wrapped, risks))
    yield from (f"{'':10}{line}" for line in below)


def _wrapped(text: str) -> list[str]:
    if len(text) <= _WIDTH:
        return [text]
    return textwrap.wrap(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def change_lines(changes: Sequence[Change], paint: Paint) -> list[str]:
    """The changes of a finding, which has less room than a review. No risky one is cut."""
    shown = [c for index, c in enumerate(changes) if index < _SHOWN_IN_A_FINDING or c.risks]
    lines = [line for change in shown for line in _change_lines(change, paint)]
    if len(changes) > len(shown):
        lines.append(f"and {len(changes) - len(shown):,} more, which the review command lists")
    return lines


def every_change_line(changes: Sequence[Change], paint: Paint, has_place: bool = True) -> list[str]:
    return [f"  {line}" for c in changes for line in _change_lines(c, paint, has_place=has_place)]


def listing(reviews: Sequence[PolicyReview], paint: Paint) -> str:
    """Policies that changed alike share their lines. Then each heading has the place."""
    lines = []
    for group in alike(reviews):
        lines += [_heading(review, paint, is_shared=len(group) > 1) for review in group]
        lines += every_change_line(group[0].changes, paint, has_place=len(group) == 1)
        lines.append("")
    return "".join(line + "\n" for line in lines)


def _heading(review: PolicyReview, paint: Paint, *, is_shared: bool) -> str:
    name = paint(BOLD, visible(f"{review.noun} {word(review.id)}"))
    where = "" if review.is_named_by_path else place(review)
    if is_shared and (at := next((change.at for change in review.changes if change.at), None)):
        where = f"{relative(at[0])}:{at[1]}"
    aside = paint(DIM, visible(f" ({word(where)})")) if where else ""
    status = "" if review.status == "changed" else f"{review.status}, "
    return f"{name}{aside}: {status}{paint(_STYLES[review.verdict], review.verdict)}"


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


def render(reviews: Sequence[PolicyReview], paint: Paint, excluded: int = 0) -> str:
    verdict = overall(review.verdict for review in reviews)
    summary = f" {census(reviews, excluded)}" if len(reviews) != 1 or excluded else ""
    closing = f"Verdict: {paint(_STYLES[verdict], verdict)}.{summary}\n"
    return listing(reviews, paint) + closing
