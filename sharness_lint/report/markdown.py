"""A review as a pull-request comment or a job summary.

Users' text stands only in code spans, where HTML, links and @names are inert, and never in a table,
where a pipe would end the cell even there.
"""

import re
from collections.abc import Iterator, Sequence

from sharness_lint.core.change import GAINS, ORDER, SETTINGS, Change, PolicyReview, Verdict, overall
from sharness_lint.core.text import counted, fence_for, visible, word
from sharness_lint.report.grouping import alike, hashes, place, risky_gains, shared_changes, without
from sharness_lint.report.review_text import census

FAILURE = "## Policy review: failed\n\nA policy has errors, so there is no verdict.\n"
MAX_CHARACTERS = 60_000  # GitHub refuses a comment of over 65,536
_SPACIOUS_UP_TO = 10  # with more than this, each gets one line
_CHANGES_SHOWN = {True: 30, False: 6}  # by whether the layout is spacious
_NAMED_FOR_A_GRANT = 5
_LONGEST_SPAN = 400
_MEANINGS = {
    "wider": "can do more",
    "mixed": "may do more in some ways and less in others",
    "narrower": "can do less",
    "equal": "same access",
}
_SEE_ALL = "`sharness-lint review` lists them all"


def render(reviews: Sequence[PolicyReview], excluded: int = 0) -> str:
    """What is risky comes first and is never cut. The rest fills the room that is left."""
    verdict = overall(review.verdict for review in reviews)
    parts = [f"## Policy review: {verdict}\n\n{census(reviews, excluded)}\n"]
    told = [review for review in reviews if _is_risky_as_a_whole(review)]
    if risks := "".join((*_in_full(told), *_risky_gains(reviews))):
        parts.append(f"### Look at these first\n\n{risks}")
    rest = [review for review in reviews if not _is_risky_as_a_whole(review)]
    room, left_out = MAX_CHARACTERS - sum(map(len, parts)), 0
    for own in ORDER:
        if members := [review for review in rest if review.verdict == own]:
            text, shown = _section(own, members, len(rest) <= _SPACIOUS_UP_TO, room)
            parts += [text] if shown else []
            room, left_out = room - len(text), left_out + len(members) - shown
    if left_out:
        parts.append(
            f"**Not shown: {counted(left_out, 'more policy', 'more policies')}.** {_SEE_ALL}.\n"
        )
    return "\n".join(parts)


def _is_risky_as_a_whole(review: PolicyReview) -> bool:
    return any(change.is_risky and not change.risks for change in review.changes)


def _in_full(reviews: Sequence[PolicyReview]) -> Iterator[str]:
    """The reviews that are risky as a whole, with every gain."""
    for group in alike(reviews):
        first, changes = group[0], group[0].changes
        limit = max(sum(change.effect in GAINS for change in changes), _CHANGES_SHOWN[True])
        yield f"- **{first.status}, {first.verdict}**: {'; '.join(map(_name, group))}\n"
        yield from (f"  - {entry}\n" for entry in _entries(changes, first.verdict, limit))


def _risky_gains(reviews: Sequence[PolicyReview]) -> Iterator[str]:
    by_rule = risky_gains(reviews)
    is_spacious = sum(map(len, by_rule.values())) <= _SPACIOUS_UP_TO
    for rule, gains in by_rule.items():
        yield f"- **{rule.name}**: {_plain(rule.reason)}\n"
        for text, reason, holders in gains:
            places = [_code(word(place(r) or r.id)) for r in holders[:_NAMED_FOR_A_GRANT]]
            others = len(holders[_NAMED_FOR_A_GRANT:])
            where = ", ".join(places) + (f" and {others:,} more" if others else "")
            aside = f": {_code(reason)}" if is_spacious else ""
            yield f"  - {_code(text, whole=True)} in {where}{aside}\n"


def _section(
    verdict: Verdict, reviews: list[PolicyReview], spacious: bool, room: int
) -> tuple[str, int]:
    """The policies of one verdict, and how many of them there was room for."""
    title = f"{verdict.capitalize()} ({len(reviews):,}): {_MEANINGS[verdict]}"
    lead, groups = "", alike(reviews)
    if not spacious and len(groups) > 1 and (shared := shared_changes(reviews)):
        entries = _entries(shared, verdict, _CHANGES_SHOWN[True])
        lead = f"All of them: {', '.join(entries)}\n\n"
        groups = alike([without(review, shared) for review in reviews])
    # A long list of one harmless change would bury, or crowd out, the policies that differ.
    groups.sort(key=lambda group: len(group) > _SPACIOUS_UP_TO and not group[0].is_risky)
    items, shown, room = [], 0, room - len(lead)
    for text, count in (item for group in groups for item in _items(group, spacious)):
        if (room := room - len(text)) < 0:
            break
        items.append(text)
        shown += count
    body = lead + "".join(items)
    if spacious or (verdict in GAINS and len(reviews) <= _SPACIOUS_UP_TO):
        return f"### {title}\n\n{body}", shown
    is_open = " open" if verdict in GAINS else ""
    return f"<details{is_open}><summary><b>{title}</b></summary>\n\n{body}\n</details>\n", shown


def _items(group: list[PolicyReview], spacious: bool) -> Iterator[tuple[str, int]]:
    """The lines for policies that changed alike, each with how many policies it names."""
    first = group[0]
    entries = _entries(first.changes, first.verdict, _CHANGES_SHOWN[spacious])
    inline = f": {', '.join(entries)}" if entries else ""
    if len(group) > 1:
        yield f"- {len(group):,} {first.status} in the same way{inline}\n", 0
        yield from ((f"  - {_name(review)}\n", 1) for review in group)
    elif spacious:
        yield f"- {_name(first)} {first.status}\n" + "".join(f"  - {e}\n" for e in entries), 1
    else:
        yield f"- {_name(first)} {first.status}{inline}\n", 1


def _name(review: PolicyReview) -> str:
    kind = "" if review.noun == "policy" else f"{review.noun} "
    where = place(review) if review.kind != SETTINGS else ""
    digests = hashes(review).replace("->", "\N{RIGHTWARDS ARROW}")
    parts = [
        _code(word(review.id)),
        where and f"in {_code(word(where))}",
        digests and f"({digests})",
    ]
    return kind + " ".join(filter(None, parts))


def _entries(changes: Sequence[Change], verdict: Verdict, limit: int) -> list[str]:
    """The heading gives the effect, unless a change's differs."""
    entries = [
        _code(change.text) + ("" if change.effect == verdict else f" ({change.effect})")
        for change in changes[:limit]
    ]
    if rest := changes[limit:]:
        gains = sum(change.effect in GAINS for change in rest)
        entries.append(f"and {len(rest):,} more, of which {gains:,} may widen access")
    return entries


def _plain(text: str) -> str:
    """Our own prose, with nothing in it taken for markup."""
    return re.sub(r"([*_~$<\[])", r"\\\1", text)


def _code(text: str, *, whole: bool = False) -> str:
    text = visible(text if whole or len(text) <= _LONGEST_SPAN else text[:_LONGEST_SPAN] + "...")
    fence = fence_for(text)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
