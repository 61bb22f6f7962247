"""Reviewing the policies that stand inside other files."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from sharness_lint.core.change import Change, PolicyReview, comparison
from sharness_lint.core.entry import Difference, Entry, Key, described
from sharness_lint.core.grouping import grouped, matched
from sharness_lint.core.source import Lines, Pointer, Span
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.contents import contents_of
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.base_and_head import BaseAndHead, TextFile
from sharness_lint.engine.review.baselines import succession
from sharness_lint.engine.review.unguarded import unguarded, unread
from sharness_lint.engine.review.values import ChartPolicies
from sharness_lint.formats.detect import DOOR, TEMPLATE, kind_of_whole, mentions_policy
from sharness_lint.formats.embedded.in_yaml import policies_in_yaml
from sharness_lint.formats.v0.policy_file import PolicyFile

_UNREAD = (
    "it holds something shaped like a policy, which cannot be read; commit what it generates and "
    "`exclude` this file, or check what is deployed with `sharness-lint verify`"
)


class _Occurrence(NamedTuple):
    """A policy at one place in a file."""

    entry: Entry
    place: Pointer
    span: Span | None = None  # of a literal in a script. None for YAML, which the lock covers
    line: int = 0

    @property
    def is_in_named_object(self) -> bool:
        """Whether the policy is in a Kubernetes object, which pods find by name in any file."""
        return bool(self.place) and "/" in str(self.place[0])


def with_embedded(reviews: list[PolicyReview], more: Iterable[PolicyReview]) -> list[PolicyReview]:
    """Add `more`, the embedded policies' reviews. A new id at an old id's place is one rename."""
    added = {(r.path, r.new_hash) for r in reviews if r.status == "added"}
    removed = {(r.path, r.old_hash) for r in reviews if r.status == "removed"}
    hidden = {review.path for review in reviews if review.status == "unguarded"}
    told: set[tuple[str, str, str]] = set()  # the status, path and hash of what a rename covers
    details: dict[str, list[Change]] = defaultdict(list)  # for the one review of an unguarded file
    own_reviews = []
    for own in more:
        if (own.path, own.new_hash) in added and (own.old_path, own.old_hash) in removed:
            told |= {("added", own.path, own.new_hash), ("removed", own.old_path, own.old_hash)}
            own_reviews.append(own._replace(status="renamed"))
        elif own.path in hidden and own.status != "replaced":
            details[own.path] += own.changes
        else:
            own_reviews.append(own)
    others = (r for r in reviews if (r.status, r.path, r.new_hash or r.old_hash) not in told)
    return [r._replace(changes=[*r.changes, *details[r.path]]) for r in others] + own_reviews


def embedded_reviews(
    sides: BaseAndHead, olds: Sequence[TextFile], news: Sequence[TextFile]
) -> Iterator[PolicyReview]:
    before, after = _Contents(sides.base, olds), _Contents(sides.head, news)
    present = {text.path: text for text in news}
    moved = {text.data for text in before.unread if text.path not in present}
    # A file that was unread stays unread: an edit may have only hidden the policy's shape.
    unreadable = [*after.unread, *(present[t.path] for t in before.unread if t.path in present)]
    for path in dict.fromkeys(text.path for text in unreadable if text.data not in moved):
        yield unread(path, _UNREAD)
    traits: list[Callable[[_Occurrence], Hashable]] = [
        lambda s: (s.entry.path, s.place, s.entry.key),
        lambda s: (s.entry.path, s.place) if s.place and int not in map(type, s.place) else None,
        lambda s: (s.place, s.entry.key) if s.is_in_named_object else None,
        lambda s: s.place if s.is_in_named_object else None,
        lambda s: (s.entry.path, s.entry.key),
        lambda s: s.entry.path,
        lambda s: s.entry.key,
        lambda s: s.place or None,
    ]
    approved = {entry.key: entry for entry in sides.head.found.entries}
    stand_ins = _StandIns(sides)
    for pair in matched(before.occurrences, after.occurrences, traits):
        old, new = stand_ins.completed(*pair)
        file = present.get(old.entry.path) if old and not new else None
        is_read = file and file not in after.unread
        if old and file and is_read and _is_still_filled(old, file, after.occurrences):
            why = "its key is still there, but holds nothing that can be read as a policy"
            yield unguarded(*old.entry.key, old.entry.path, why)
        elif review := _review(old, new, approved):
            yield review._replace(span=new.span, line=new.line) if new else review


class _StandIns:
    """Fills a pair's missing side from another file, such as the chart default that applies."""

    def __init__(self, sides: BaseAndHead) -> None:
        self._head = sides.head
        self._charts_before, self._charts = ChartPolicies(sides.base), ChartPolicies(sides.head)
        self._by_place = grouped((e.fragment, e) for e in chain(*sides.base.in_yaml.values()))

    def completed(
        self, old: _Occurrence | None, new: _Occurrence | None
    ) -> tuple[_Occurrence | None, _Occurrence | None]:
        if new and not old and new.place:
            return self._overridden_by(new), new
        is_in_one_file = old and new and old.entry.path == new.entry.path
        has_another_key = old and new and is_in_one_file and old.place != new.place
        if old and (has_another_key or not new) and self._head.tree.kind(old.entry.path):
            defaults = self._charts.under(old.entry.path, old.place[-1]) if old.place else []
            return old, _Occurrence(defaults[0], old.place) if defaults else new
        return old, new

    def _overridden_by(self, copy: _Occurrence) -> _Occurrence | None:
        """The base policy that `copy` overrides, as a patch or as Helm values."""
        if copy.is_in_named_object:
            rivals = self._by_place[copy.place]
        else:
            rivals = self._charts_before.under(copy.entry.path, copy.place[-1])
        is_other = rivals and all(entry.hash != copy.entry.hash for entry in rivals)
        return _Occurrence(rivals[0], copy.place) if is_other else None


def _is_still_filled(old: _Occurrence, file: TextFile, now: Sequence[_Occurrence]) -> bool:
    """Whether the key that held a policy has a value, which may be the policy in base64."""
    key = old.place[-1] if len(old.place) > 1 else None
    filled = rf"""(?m)^[ \t-]*["']?{re.escape(str(key))}["']?:[ \t]*(?!\{{\}}|null|~)[^\s#]"""
    read = sum(own.entry.path == file.path and own.place[-1:] == (key,) for own in now)
    return isinstance(key, str) and len(re.findall(filled, file.text)) > read


def _review(
    old: _Occurrence | None, new: _Occurrence | None, approved: Mapping[Key, Entry]
) -> PolicyReview | None:
    """What the review by id misses: another policy at the same place, or a changed literal."""
    if old and new and old.entry.key != new.entry.key:
        text = f"it held {word(old.entry.id)}, and now holds {word(new.entry.id)}"
        compared = comparison(succession(old.entry, new.entry, text))
        return described(PolicyReview(*new.entry.key, "replaced", *compared), old.entry, new.entry)
    if new and new.span:
        # A new literal with a locked policy's id may replace that policy, so compare the two.
        before = old.entry if old else approved.get(new.entry.key)
        if before and not new.entry.differs_from(before):
            return None
        review = Difference(new.entry.key, before, new.entry).review()
        return review if old else review._replace(status="added", old_path="")
    if old and old.span and not new:
        return Difference(old.entry.key, old.entry, None).review()
    return None


def _aliases(file: TextFile) -> dict[Pointer, list[Pointer]]:
    parts = policies_in_yaml(file.text) if b"*" in file.data else {}
    return {fragment: part.aliases for fragment, part in parts.items()}


class _Contents:
    def __init__(self, side: Snapshot, texts: Sequence[TextFile]) -> None:
        self.occurrences: list[_Occurrence] = []
        self.unread: list[TextFile] = []
        for file in texts:
            aliases = _aliases(file) if file.path in side.in_yaml else {}
            for entry in side.in_yaml.get(file.path, ()):
                places = (entry.fragment, *aliases.get(entry.fragment, ()))
                self.occurrences += [_Occurrence(entry, place) for place in places]
            if file.path not in side.found.excluded and file.path not in side.found.broken:
                self._read(file)

    def _read(self, file: TextFile) -> None:
        text = file.text
        if mentions_policy(text.encode(errors="replace")):
            _, rest = contents_of(file.path, file.root, text)
            lines = Lines(text)
            for span, entry in rest.literals:
                self.occurrences.append(_Occurrence(entry, (), span, lines.line_at(span[0])[0]))
            if rest.is_unread or kind_of_whole(PolicyFile(file.data)) in (TEMPLATE, DOOR):
                self.unread.append(file)
