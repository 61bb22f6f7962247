"""A review as a pull-request comment or a job summary.

Users' text stands only in code spans, where HTML, links and @names are inert, and never in a table,
where a pipe would end the cell even there.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from sharness_lint.core.change import GAINS, Change, PolicyReview, overall
from sharness_lint.core.text import counted, visible, word
from sharness_lint.report.review_text import census

FAILURE = "## Policy review: failed\n\nA policy has errors, so there is no verdict.\n"
MAX_CHARACTERS = 60_000  # GitHub refuses a comment of over 65,536
_SPACIOUS_UP_TO = 10  # with more policies than this, each gets one line
_CHANGES_SHOWN = {True: 30, False: 6}  # by whether the layout is spacious
_LONGEST_SPAN = 400
_MEANINGS = {
    "wider": "can do more",
    "mixed": "may do more in some ways and less in others",
    "narrower": "can do less",
    "equal": "same access",
}
_SEE_ALL = "`sharness-lint review` lists them all"


def render(reviews: Sequence[PolicyReview], excluded: int = 0) -> str:
    """The reviews come sorted by verdict, gains first, so those are the last to be cut."""
    verdict = overall(review.verdict for review in reviews)
    spacious = len(reviews) <= _SPACIOUS_UP_TO
    parts = [f"## Policy review: {verdict}\n\n{census(reviews, excluded)}\n"]
    room, shown = MAX_CHARACTERS, 0
    for group_verdict, grouped in groupby(reviews, key=lambda review: review.verdict):
        group, items = list(grouped), []
        for review in group:
            item = _item(review, spacious)
            room -= len(item)
            if room < 0:
                break
            items.append(item)
        if not items:
            break
        shown += len(items)
        title = f"{group_verdict.capitalize()} ({len(group):,}): {_MEANINGS[group_verdict]}"
        if spacious or group_verdict in GAINS:
            parts.append(f"### {title}\n\n{''.join(items)}")
        else:
            parts.append(f"<details><summary>{title}</summary>\n\n{''.join(items)}\n</details>\n")
    if shown < len(reviews):
        left_out = counted(len(reviews) - shown, "more policy", "more policies")
        parts.append(f"**Not shown: {left_out}.** {_SEE_ALL}.\n")
    return "\n".join(parts)


def _item(review: PolicyReview, spacious: bool) -> str:
    kind = "" if review.kind == "policy" else f"{review.kind} "
    place = f" in {_code(word(review.project))}" if review.project else ""
    head = f"- {kind}{_code(word(review.id))}{place} {review.status}"
    limit = _CHANGES_SHOWN[spacious]
    entries = [_change(change, review) for change in review.changes[:limit]]
    if rest := review.changes[limit:]:
        gains = sum(change.effect in GAINS for change in rest)
        entries.append(f"and {len(rest):,} more, of which {gains:,} may widen access")
    if spacious:
        return head + "\n" + "".join(f"  - {entry}\n" for entry in entries)
    return f"{head}: {', '.join(entries)}\n"


def _change(change: Change, review: PolicyReview) -> str:
    """The heading gives the effect, unless this change's differs."""
    return _code(change.text) + ("" if change.effect == review.verdict else f" ({change.effect})")


def _code(text: str) -> str:
    text = visible(text if len(text) <= _LONGEST_SPAN else text[:_LONGEST_SPAN] + "...")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
