"""Reviewing the places that start something under a policy: finding them, and pairing the sides."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sharness_lint.core.change import LAUNCH, Change, PolicyReview, Status, comparison
from sharness_lint.core.entry import described
from sharness_lint.core.source import Lines
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.launch_changes import LaunchChanges
from sharness_lint.engine.review.matching import matched
from sharness_lint.engine.review.mentions import mentions
from sharness_lint.engine.review.sides import Sides
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.texts import TextFile, text_of
from sharness_lint.engine.review.unconfined import program_of
from sharness_lint.pins.launches import KEYWORDS, NO_PIN, PINNED, find_launches
from sharness_lint.pins.text import hashes_in

if TYPE_CHECKING:
    from sharness_lint.engine.review.guardrails import GuardrailReview

# From the same launch in the same place, down to one that has only its command in common.
_TRAITS: list[Callable[[Started], Hashable]] = [
    lambda s: (s.path, s.launch.nesting, s.launch.runs, s.identity),
    lambda s: (s.path, s.launch.nesting, s.launch.runs, s.launch.program),
    lambda s: (s.path, s.launch.runs, s.identity),
    lambda s: (s.path, s.launch.runs, s.launch.program) if s.launch.runs else None,
    lambda s: (s.path, s.identity),
    lambda s: (s.path, s.launch.program == "qed"),
    lambda s: (os.path.basename(s.path), s.launch.nesting, s.launch.runs, s.identity),
    lambda s: (os.path.basename(s.path), s.launch.nesting, s.launch.runs, s.launch.program),
    lambda s: (s.launch.nesting, s.launch.runs, s.identity),
    lambda s: (s.launch.nesting, s.launch.runs, s.launch.program) if s.launch.runs else None,
    lambda s: (s.launch.runs, s.identity),
    lambda s: (s.launch.runs, s.launch.program) if s.launch.runs else None,
    lambda s: s.identity,
]
_TRAITS_OF_MENTIONS: list[Callable[[Started], Hashable]] = [
    lambda s: (s.path, s.launch.nesting, s.identity),
    lambda s: (s.path, s.launch.nesting),
    lambda s: (s.path, s.identity),
    lambda s: s.path,
]


class LaunchReviewer:
    def __init__(
        self,
        sides: Sides,
        guardrails: "GuardrailReview | None",
        policy_reviews: Sequence[PolicyReview],
        olds: Iterable[TextFile],
        news: Iterable[TextFile],
    ) -> None:
        self._sides = sides
        self._policies = {
            side: Policies(side, guardrails.ceilings(side) if guardrails else ())
            for side in (sides.base, sides.head)
        }
        self._olds = {file.path: file for file in olds if not file.is_excluded}
        self._news = {file.path: file for file in news}
        self._before = self._launches(sides.base, self._olds.values())
        self._after = self._launches(sides.head, self._news.values())
        texts = self._olds, self._news
        self._changes = LaunchChanges(sides, guardrails, policy_reviews, texts, self._after)

    def reviews(self) -> Iterator[PolicyReview]:
        for old, new in matched(self._before, self._after, _TRAITS):
            if old and new and not _are_unrelated(old, new):
                yield from _review("changed", self._changes.of_changed(old, new), old, new)
                continue
            if new and not self._news[new.path].is_excluded:
                yield from _review("added", self._changes.of_new(new), None, new)
            if old:
                yield from _review("removed", self._changes.of_gone(old), old, None)
        yield from self._of_mentions()

    def _of_mentions(self) -> Iterator[PolicyReview]:
        """The lines, such as a COPY, that now name another policy for an unpinned launch to get."""
        if not any(b".json" in file.data for file in self._news.values()):
            return
        base, head = self._sides.base, self._sides.head
        launched = {(own.path, own.entry) for own in self._after}
        launched_before = {(own.path, own.entry) for own in self._before}
        unpinned = {
            (own.path, os.path.basename(name))
            for own in self._after
            for name in own.launch.files()[:1]
            if own.launch.pin != PINNED
        }
        steerable_files = {own.path for own in self._after if own.is_steerable}
        names = set(map(os.path.basename, (*base.by_path, *head.by_path, *head.found.excluded)))
        olds = list(mentions(self._policies[base], self._olds.values(), names))
        files = (file for file in self._news.values() if not file.is_excluded)
        news = list(mentions(self._policies[head], files, names))
        for old, new in matched(olds, news, _TRAITS_OF_MENTIONS):
            if not new or (old and self._changes.is_same_policy(old, new)):
                continue
            was_launched = not old or (old.path, old.entry) in launched_before
            if was_launched and (new.path, new.entry) in launched:
                continue  # the review of the launch itself covers it
            is_copied_over = (new.path, os.path.basename(new.launch.policy)) in unpinned
            if old and (is_copied_over or steerable_files or self._has_steerable_launch):
                yield from _review("changed", self._changes.of_changed(old, new), old, new)
            elif new.path in steerable_files:
                yield from _review("added", self._changes.of_new(new), None, new)

    @cached_property
    def _has_steerable_launch(self) -> bool:
        sides = self._sides
        files = (text_of(sides, sides.head, target.path) for target in sides.head.files())
        launchers = (file for file in files if file and b"--policy" in file.data)
        return any(own.is_steerable for own in self._launches(sides.head, launchers))

    def _launches(self, side: Snapshot, files: Iterable[TextFile]) -> list[Started]:
        policies, found = self._policies[side], []
        for file in files:
            data = file.data.replace(b"\0", b"")
            has_known_hash = any(digits in policies.by_digits for digits in hashes_in(data))
            if has_known_hash or any(keyword in data for keyword in KEYWORDS):
                lines = Lines(text := file.text)
                launches = find_launches(file.path, text, policies.by_digits)
                started = (policies.started(file, lines.line_at(k.span[0])[0], k) for k in launches)
                found += _with_pins_joined(list(filter(None, started)))
        return found


def _are_unrelated(old: Started, new: Started) -> bool:
    """Another program in another file is a new launch, even under the same policy."""
    programs = {program_of(own.launch.runs) for own in (old, new)}
    return old.path != new.path and len(programs - {""}) == 2


def _with_pins_joined(launches: list[Started]) -> list[Started]:
    """A command that is put together in steps may get its pin on a later line."""
    unpinned = {own.identity for own in launches if own.launch.pin == NO_PIN}
    pins = {
        own.identity: own
        for own in launches
        if own.launch.program == "launcher" and own.launch.pin == PINNED
        if not (own.launch.policy or own.launch.runs) and own.identity in unpinned
    }
    return [
        own._replace(launch=own.launch._replace(pin=PINNED)) if own.identity in pins else own
        for own in launches
        if own is not pins.get(own.identity)
    ]


def _review(
    status: Status, changes: list[Change], old: Started | None, new: Started | None
) -> Iterator[PolicyReview]:
    subject = new or old
    if changes and subject:
        review = PolicyReview(LAUNCH, subject.name, status, *comparison(changes), path=subject.path)
        review = described(review, old.entry if old else None, new.entry if new else None)
        policy_path = new.entry.path if new and new.entry else ""
        span = new.launch.span if new else None
        yield review._replace(span=span, line=subject.line, old_path="", policy_path=policy_path)
