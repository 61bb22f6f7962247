"""A review as a pull-request comment or a job summary.

Users' text stands only in code spans, where HTML, links and @names are inert, and never in a table,
where a pipe would end the cell even there.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sharness_lint.core.change import GAINS, ORDER, Change, PolicyReview, Verdict, overall
from sharness_lint.core.text import all_counted, fence_for, short_hash, visible, word
from sharness_lint.report.grouping import alike, census, place, risky_gains, shared_changes, without

FAILURE = "## Policy review: failed\n\nA policy has errors, so there is no verdict.\n"
COMMENT_BYTES = 65_536  # GitHub refuses a longer comment
_FRAME_BYTES = 1024  # kept free for the headings and the closing line
_UNFOLDED_UP_TO = 10  # policies in a section
_LONGEST_SPAN = 4200  # more than any path that a system can open
_NAMED_FOR_A_GRANT = 5
_MEANINGS = {
    "wider": "can do more",
    "mixed": "may do more in some ways and less in others",
    "narrower": "can do less",
    "equal": "same access",
}
_SEE_ALL = "`sharness-lint review` lists them all"
_MORE = "  - and {:,} more\n"
_MORE_BYTES = len(_MORE.format(10**9))


class Item(NamedTuple):
    heading: str
    details: list[str]  # the most important first
    things: int  # how many it tells of


class Fitted(NamedTuple):
    texts: list[str]  # of the items that there was room for
    left_out: int  # what the others would have told of


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="backslashreplace"))


def fit(items: Sequence[Item], room: int) -> Fitted:
    """Each item gets its first detail while there is room, then each its second, and so on."""
    whole = [item.heading + "".join(item.details) for item in items]
    if sum(map(size, whole)) <= room:
        return Fitted(whole, 0)
    kept = []
    for item in items:
        needed = size(item.heading + "".join(item.details[:1]))
        needed += _MORE_BYTES if item.details[1:] else 0
        if needed > room:
            break
        kept.append(item)
        room -= needed
    shown, longer = 1, kept
    while longer := [item for item in longer if len(item.details) > shown]:
        if (room := room - sum(size(item.details[shown]) for item in longer)) < 0:
            break
        shown += 1
    texts = []
    for heading, details, _ in kept:
        more = _MORE.format(len(details) - shown) if details[shown:] else ""
        texts.append(heading + "".join(details[:shown]) + more)
    return Fitted(texts, sum(item.things for item in items[len(kept) :]))


def render(reviews: Sequence[PolicyReview], excluded: int = 0, room: int = COMMENT_BYTES) -> str:
    """At most `room` bytes. What is risky comes first, and is cut last."""
    verdict = overall(review.verdict for review in reviews)
    parts = [f"## Policy review: {verdict}\n\n{census(reviews, excluded)}\n"]
    room -= _FRAME_BYTES
    told = alike([review for review in reviews if _is_risky_as_a_whole(review)])
    risks = fit([*map(_in_full, told), *_risky_gains(reviews)], room)
    parts += [f"### Look at these first\n\n{''.join(risks.texts)}"] if risks.texts else []
    room -= sum(map(size, risks.texts))
    rest, left_out = [review for review in reviews if not _is_risky_as_a_whole(review)], 0
    for own in ORDER:
        if members := [review for review in rest if review.verdict == own]:
            texts, unseen = fit(_items(members), room)
            parts += [_section(own, len(members), "".join(texts))] if texts else []
            room, left_out = room - sum(map(size, texts)), left_out + unseen
    counts = [(risks.left_out, "risky change", ""), (left_out, "more policy", "more policies")]
    if missing := all_counted(*counts):
        parts.append(f"**Not shown: {missing}.** {_SEE_ALL}.\n")
    return "\n".join(parts)


def _risky_gains(reviews: Sequence[PolicyReview]) -> Iterator[Item]:
    by_rule = risky_gains(reviews)
    has_reasons = sum(map(len, by_rule.values())) <= _UNFOLDED_UP_TO
    for rule, gains in by_rule.items():
        lines = []
        for text, reason, holders in gains:
            places = [_code(word(place(r) or r.id)) for r in holders[:_NAMED_FOR_A_GRANT]]
            others = len(holders[_NAMED_FOR_A_GRANT:])
            where = ", ".join(places) + (f" and {others:,} more" if others else "")
            why = f": {_code(reason)}" if has_reasons and reason else ""
            lines.append(f"  - {_code(text)} in {where}{why}\n")
        yield Item(f"- **{rule.name}**: {_plain(rule.reason)}\n", lines, len(gains))


def _in_full(group: list[PolicyReview]) -> Item:
    first, *others = group
    heading = f"- **{first.status}, {first.verdict}**: {_name(first)}"
    names = [f"  - also {_name(review)}\n" for review in others]
    return Item(f"{heading}\n", [*_lines(first.changes, first.verdict), *names], len(group))


def _section(verdict: Verdict, count: int, body: str) -> str:
    title = f"{verdict.capitalize()} ({count:,}): {_MEANINGS[verdict]}"
    if count <= _UNFOLDED_UP_TO:
        return f"### {title}\n\n{body}"
    is_open = " open" if verdict in GAINS else ""
    return f"<details{is_open}><summary><b>{title}</b></summary>\n\n{body}\n</details>\n"


def _items(reviews: list[PolicyReview]) -> list[Item]:
    """The policies of one verdict. What several have in common is told once."""
    verdict, groups, items = reviews[0].verdict, alike(reviews), []
    if len(reviews) > _UNFOLDED_UP_TO and len(groups) > 1 and (shared := shared_changes(reviews)):
        items.append(Item("- All of them:\n", _lines(shared, verdict), 0))
        groups = alike([without(review, shared) for review in reviews])
    # A long list of one harmless change would bury the policies that differ.
    groups.sort(key=lambda group: len(group) > _UNFOLDED_UP_TO and not group[0].is_risky)
    for first, *others in groups:
        lines = _lines(first.changes, verdict)
        if others:
            heading = f"- {1 + len(others):,} {first.status} in the same way\n"
            lines += [f"  - in {_name(review)}\n" for review in (first, *others)]
        else:
            heading = f"- {_name(first)} {first.status}\n"
        items.append(Item(heading, lines, 1 + len(others)))
    return items


def _lines(changes: Sequence[Change], verdict: Verdict) -> list[str]:
    """The heading gives the effect, unless a change's differs."""
    return [
        f"  - {_code(change.text)}{'' if change.effect == verdict else f' ({change.effect})'}\n"
        + "".join(f"    - {_code(line)}\n" for line in change.lines)
        for change in changes
    ]


def _is_risky_as_a_whole(review: PolicyReview) -> bool:
    return any(change.is_risky and not change.risks for change in review.changes)


def _name(review: PolicyReview) -> str:
    kind = "" if review.noun == "policy" else f"{review.noun} "
    where = "" if review.is_named_by_path else place(review)
    digests = _hashes(review).replace("->", "\N{RIGHTWARDS ARROW}")
    where, digests = where and f" in {_code(word(where))}", digests and f" ({digests})"
    return f"{kind}{_code(word(review.id))}{where}{digests}"


def _hashes(review: PolicyReview) -> str:
    """The old and the new hash, shortened, as far as there are any."""
    both = dict.fromkeys(filter(None, (review.old_hash, review.new_hash)))
    return " -> ".join(short_hash(digest).removeprefix("sha256:") for digest in both)


def _plain(text: str) -> str:
    """Our own prose, with nothing in it taken for markup."""
    return re.sub(r"([*_~$<\[])", r"\\\1", text)


def _code(text: str) -> str:
    text = visible(text if len(text) <= _LONGEST_SPAN else text[:_LONGEST_SPAN] + "...")
    fence = fence_for(text)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
