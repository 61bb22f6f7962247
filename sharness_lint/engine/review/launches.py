"""Reviewing the places that start something under a policy: pairing those of the two sides."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from sharness_lint.core.change import LAUNCH, Change, PolicyReview, Status, comparison
from sharness_lint.core.entry import described
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.review.agent_settings import weakenings_in_settings
from sharness_lint.engine.review.calls import calls_in, may_call, pins_read_by
from sharness_lint.engine.review.commands import program_of
from sharness_lint.engine.review.launch_changes import LaunchChanges, risky
from sharness_lint.engine.review.launchers import Launchers
from sharness_lint.engine.review.matching import matched
from sharness_lint.engine.review.sides import Sides
from sharness_lint.engine.review.started import Started
from sharness_lint.engine.review.successors import (
    fallback_for,
    files_under,
    is_always_merged,
    is_put_aside,
    pinned_twin,
    superseded_by,
)
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.pins.launch import FROM_OUTSIDE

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


class LaunchReviewer:
    def __init__(
        self,
        sides: Sides,
        guardrails: "GuardrailReview | None",
        policy_reviews: Sequence[PolicyReview],
        olds: Iterable[TextFile],
        news: Iterable[TextFile],
    ) -> None:
        self.sides = sides
        self.base, self.head = (
            Launchers(sides, side, guardrails.ceilings(side) if guardrails else ())
            for side in (sides.base, sides.head)
        )
        self.olds = {file.path: file for file in olds if not file.is_excluded}
        self.news = {file.path: file for file in news}
        self.before = [own for file in self.olds.values() for own in self.base.in_file(file)]
        self.after = [own for file in self.news.values() for own in self.head.in_file(file)]
        scripts = self.head.script_names() | {os.path.basename(own.path) for own in self.before}
        for side, launches, files in (
            (self.base, self.before, self.olds),
            (self.head, self.after, self.news),
        ):
            for file in files.values():
                if may_call(file, scripts, has_qed=side.policies.has_bundles):
                    launches.extend(calls_in(file, side))
                launches.extend(pins_read_by(file, side))
        self.after = _with_moved_pins(self.before, self.after)
        texts = self.olds, self.news
        self.changes = LaunchChanges(sides, guardrails, policy_reviews, texts, self.after)

    def reviews(self) -> Iterator[PolicyReview]:
        pairs = [*matched(self.before, self.after, _TRAITS)]
        reviewed_at_a_call = {
            new.calls for old, new in pairs if new and _speaks_for_its_script(new, old)
        }
        for old, new in pairs:
            if old and new and not _are_unrelated(old, new):
                yield from self.of_changed(old, new)
                continue
            if new and new not in reviewed_at_a_call and self._counts_as_added(new):
                yield from self._of_added(new)
            if old:
                yield from self._of_gone(old)

    def of_changed(self, old: Started, new: Started) -> Iterator[PolicyReview]:
        # A launch whose flags stood in a variable had the policy and the pin of that.
        known = old if old.entry else pinned_twin(new, self.base) or old
        known = self._former_launch_of(new, known) or known
        changes = map(risky, weakenings_in_settings(old, new, self.base, self.head))
        return launch_review(
            "changed", [*self.changes.of_changed(known, new), *changes], known, new
        )

    def _former_launch_of(self, new: Started, old: Started) -> Started | None:
        """If its program is new to it, the launch that ran that under another policy."""
        program = program_of(new.launch.runs)
        if program in ("", program_of(old.launch.runs)) or old.identity != new.identity:
            return None
        launches = self.base.in_files_with(program)
        others = [own for own in launches if own.entry and own.launch.runs == new.launch.runs]
        if any(own.identity == new.identity for own in others):
            return None
        return next(iter(others), None)

    def _of_gone(self, old: Started) -> Iterator[PolicyReview]:
        if heir := self._heir_of(old):
            return self.of_changed(old, heir)
        if is_always_merged(old.path) and (under := files_under(old, self.head)):
            why = f"the command in {word(relative(under[0].path))} now runs, with no launcher"
            return launch_review("removed", [risky(why)], old, None)
        return launch_review("removed", self.changes.of_gone(old), old, None)

    def _heir_of(self, gone: Started) -> Started | None:
        """The launch that now has its command: one that was given it, or one that it overrode."""
        runs = gone.launch.runs
        had_it = {(own.path, own.identity) for own in self.before if own.launch.runs == runs}
        given = (own for own in self.after if runs and own.launch.runs == runs)
        heirs = (
            own
            for own in given
            if (own.path, own.identity) not in had_it and not _are_unrelated(gone, own)
        )
        return next(heirs, None) or fallback_for(gone, self.head)

    def _of_added(self, new: Started) -> Iterator[PolicyReview]:
        if old := superseded_by(new, self.base, self.head):
            return self.of_changed(old, new)
        return launch_review("added", self.changes.of_new(new), None, new)

    def _counts_as_added(self, new: Started) -> bool:
        """A call counts if it gives a policy or a command, and a function only by its uses."""
        is_launch = not new.launch.is_definition
        if new.calls:
            gives_command = new.launch.runs not in ("", new.calls.launch.runs)
            is_launch = gives_command or _chooses_policy(new)
        return is_launch and not self.news[new.path].is_excluded


def _with_moved_pins(before: list[Started], after: list[Started]) -> list[Started]:
    """A launch that was known only by its hash is still known once that moves to another file."""
    pins = {own.identity: own for own in after if own.launch.program == "hash"}
    known = {k.launch.policy: pins[k.identity] for k in before if k.identity in pins}

    def with_pin(own: Started) -> Started:
        pin = known.get(own.launch.policy)
        is_passed_in = own.launch.pin == FROM_OUTSIDE and not own.entry
        return own._replace(entry=pin.entry, flaw=pin.flaw) if pin and is_passed_in else own

    return list(map(with_pin, after))


def _speaks_for_its_script(call: Started, predecessor: Started | None) -> bool:
    """Whether a script has no policy but the one from its call, or an old launch moved into it."""
    if call.calls and _chooses_policy(call):
        return not call.calls.entry
    return bool(call.calls and predecessor)


def _chooses_policy(call: Started) -> bool:
    return bool(call.calls and call.identity != call.calls.identity)


def _are_unrelated(old: Started, new: Started) -> bool:
    """Another program in another file is a new launch. So is one in place of a call."""
    if is_put_aside(old.path, new.path):
        return True
    if old.identity == new.identity and new.launch.pin < old.launch.pin:
        return False  # it may be the same one, without its pin
    programs = {program_of(own.launch.runs) for own in (old, new)}
    is_one_a_call = bool(old.calls) != bool(new.calls)
    return old.path != new.path and (len(programs - {""}) == 2 or is_one_a_call)


def launch_review(
    status: Status, changes: list[Change], old: Started | None, new: Started | None
) -> Iterator[PolicyReview]:
    subject = new or old
    if changes and subject:
        review = PolicyReview(LAUNCH, subject.name, status, *comparison(changes), path=subject.path)
        review = described(review, old.entry if old else None, new.entry if new else None)
        policy_path = new.entry.path if new and new.entry else ""
        span = new.launch.span if new else None
        yield review._replace(span=span, line=subject.line, old_path="", policy_path=policy_path)
