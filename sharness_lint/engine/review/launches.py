"""Reviewing the places that start something under a policy."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sharness_lint.core.change import LAUNCH, Change, PolicyReview, Status, comparison
from sharness_lint.core.entry import described
from sharness_lint.core.source import Lines
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.baselines import changes_between
from sharness_lint.engine.review.matching import matched
from sharness_lint.engine.review.mentions import mentions
from sharness_lint.engine.review.sides import Sides
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.texts import TextFile, text_of
from sharness_lint.engine.review.unconfined import added_commands, is_still_named, keeps_its_setting
from sharness_lint.engine.review.unguarded import EXCLUDED
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.pins.keywords import MARKS
from sharness_lint.pins.launches import (
    COMPUTED,
    FROM_OUTSIDE,
    KEYWORDS,
    NO_PIN,
    PINNED,
    find_launches,
)
from sharness_lint.pins.text import hashes_in

if TYPE_CHECKING:
    from sharness_lint.engine.review.guardrails import GuardrailReview

_UNPINNED = {
    NO_PIN: "its pin is dropped",
    COMPUTED: "its pin is now computed from the file that it checks",
    FROM_OUTSIDE: "its pin now comes from a variable that this file does not set",
}
# From the same launch in the same place, down to one that has only its command in common.
_TRAITS: list[Callable[[Started], Hashable]] = [
    lambda s: (s.path, s.launch.setting, s.launch.runs, s.identity),
    lambda s: (s.path, s.launch.setting, s.launch.runs, s.launch.program),
    lambda s: (s.path, s.launch.runs, s.identity),
    lambda s: (s.path, s.launch.runs, s.launch.program) if s.launch.runs else None,
    lambda s: (s.path, s.identity),
    lambda s: (s.path, s.launch.program == "qed"),
    lambda s: (s.launch.runs, s.launch.program) if s.launch.runs else None,
    lambda s: s.identity,
]


_TRAITS_OF_MENTIONS: list[Callable[[Started], Hashable]] = [
    lambda s: (s.path, s.launch.setting, s.identity),
    lambda s: (s.path, s.launch.setting),
    lambda s: (s.path, s.identity),
    lambda s: s.path,
]


class LaunchReviewer:
    def __init__(
        self, sides: Sides, guardrails: "GuardrailReview | None", told: Sequence[PolicyReview]
    ) -> None:
        """`told` has the reviews of the policies, which are not repeated."""
        self._sides, self._guardrails = sides, guardrails
        self._policies = {
            side: Policies(side, guardrails.ceilings(side) if guardrails else ())
            for side in (sides.base, sides.head)
        }
        self._added = {(review.path, review.id) for review in told if review.status == "added"}
        self._new_commands: dict[tuple[str, str], set[str]] = {}
        self._old_texts: dict[str, TextFile] = {}
        self._texts: dict[str, TextFile] = {}  # of the head

    def reviews(self, olds: list[TextFile], news: list[TextFile]) -> Iterator[PolicyReview]:
        base, head = self._sides.base, self._sides.head
        self._old_texts = {file.path: file for file in olds if not file.is_excluded}
        self._texts = {file.path: file for file in news}
        before = self._launches(base, self._old_texts.values())
        after = self._launches(head, self._texts.values())
        pinned = {own.identity for own in after if own.launch.pin == PINNED}
        for old, new in matched(before, after, _TRAITS):
            if old and new:
                yield from self._told("changed", self._changes(old, new, pinned), old, new)
            elif new and not self._texts[new.path].is_excluded:
                yield from self._told("added", self._of_new(new), None, new)
            elif old:
                yield from self._told("removed", self._of_gone(old, after), old, None)
        yield from self._of_mentions(before, after)

    def _of_mentions(self, before: list[Started], after: list[Started]) -> Iterator[PolicyReview]:
        """The lines that now name another policy, where that can steer a launch."""
        base, head = self._sides.base, self._sides.head
        told = {(own.path, own.identity) for own in after}
        told_before = {(own.path, own.identity) for own in before}
        open_files = {own.path for own in after if own.is_open}
        olds = list(mentions(base, self._policies[base], self._old_texts.values()))
        files = (file for file in self._texts.values() if not file.is_excluded)
        news = list(mentions(head, self._policies[head], files))
        for old, new in matched(olds, news, _TRAITS_OF_MENTIONS):
            if not new or (old and self._is_same_policy(old, new)):
                continue
            is_told = (new.path, new.identity) in told
            if is_told and (not old or (old.path, old.identity) in told_before):
                continue
            if old and (open_files or self._has_open_launch):
                yield from self._told("changed", self._changes(old, new, ()), old, new)
            elif new.path in open_files:
                yield from self._told("added", self._of_new(new), None, new)

    @cached_property
    def _has_open_launch(self) -> bool:
        sides = self._sides
        files = (text_of(sides, sides.head, target.path) for target in sides.head.files())
        launchers = (file for file in files if file and b"--policy" in file.data)
        return any(own.is_open for own in self._launches(sides.head, launchers))

    def _launches(self, side: Snapshot, files: Iterable[TextFile]) -> list[Started]:
        policies, found = self._policies[side], []
        for file in files:
            data = file.data.replace(b"\0", b"")
            hashes = hashes_in(data)
            known = hashes & policies.by_digits.keys() if hashes else set()
            if known or any(keyword in data for keyword in (*KEYWORDS, *map(str.encode, MARKS))):
                lines = Lines(text := file.text)
                launches = find_launches(file.path, text, policies.by_digits)
                started = (policies.started(file, lines.line_at(k.span[0])[0], k) for k in launches)
                found += _with_pins_joined(list(filter(None, started)))
        return found

    def _changes(self, old: Started, new: Started, pinned: Container[Hashable]) -> list[Change]:
        is_same = self._is_same_policy(old, new)
        changes = [] if is_same else self._of_other_policy(old, new)
        has_changed = old.entry and new.entry and old.entry.hash != new.entry.hash
        if new.entry and new.flaw and (has_changed or not is_same or new.flaw != old.flaw):
            changes.append(_risky(f"it starts {word(new.name)}, which {new.flaw}"))
            if is_same and old.entry and new.flaw == "is excluded":  # no other review tells of it
                changes += changes_between(old.entry, new.entry)
        # A hash that has moved to another file still pins.
        is_passed_in = new.launch.pin == FROM_OUTSIDE and new.identity in pinned
        if new.launch.pin < old.launch.pin and not is_passed_in:
            changes.append(_risky(_UNPINNED[new.launch.pin]))
        if is_same and new.closeness < old.closeness:
            if new.launch.program == "qed":
                changes.append(_risky("its config has moved away, so qed may run with no rules"))
            elif new.launch.policy != old.launch.policy and new.launch.pin != PINNED:
                changes.append(_risky(f"{word(new.launch.policy)} may be another file"))
        if new.launch.runs in self._bypassed(old.path, new.path):
            changes.append(_risky(f"{word(new.launch.runs[:200])} now also runs with no launcher"))
        if new.launch.other_rules not in ("", old.launch.other_rules):
            changes.append(_risky("qed's --policy now replaces the rules of its config"))
        if any(side.site(new.path).settings.excludes(new.path) for side in self._sides[:2]):
            changes.append(_risky(f"no longer guarded: {EXCLUDED}"))
        return changes

    def _bypassed(self, old_path: str, new_path: str) -> set[str]:
        """The commands that a change has put on a line of their own."""
        if (old_path, new_path) not in self._new_commands:
            texts = self._old_texts[old_path], self._texts[new_path]
            self._new_commands[old_path, new_path] = added_commands(*texts)
        return self._new_commands[old_path, new_path]

    def _is_same_policy(self, old: Started, new: Started) -> bool:
        if not (old.entry and new.entry):
            return old.identity == new.identity
        if old.entry.path == new.entry.path and not new.entry.fragment:
            return True
        is_still_there = any(
            e.key == old.entry.key for e in self._sides.head.entries_in(old.entry.path)
        )
        is_elsewhere = (
            old.entry.path != new.entry.path and is_still_there and old.entry.hash != new.entry.hash
        )
        return old.entry.key == new.entry.key and not is_elsewhere and new.flaw in ("", old.flaw)

    def _of_other_policy(self, old: Started, new: Started) -> list[Change]:
        if not (old.entry and new.entry):
            return self._of_new(new, is_successor=True)
        text = f"it started {word(old.name)}, and now starts {word(new.name)}"
        compared = changes_between(old.entry, new.entry)
        if self._guardrails:
            compared = [*self._guardrails.of_policy([old.entry], new.entry), *compared]
        return [
            Change("equal", "id", text, old.name, new.name),
            *(c for c in compared if not c.is_remark),
        ]

    def _of_new(self, new: Started, *, is_successor: bool = False) -> list[Change]:
        if not new.entry:
            if new.launch.program == "qed":
                why = "its config is not there" if new.launch.policy else "it has no --config"
                return [_risky(f"qed runs with none of the rules: {why}")]
            return [_risky(f"it starts {word(new.name)}, which {new.flaw}")]
        changes = (
            [_risky(f"it starts {word(new.name)}, which {new.flaw}")]
            if new.flaw and not is_successor
            else []
        )
        if new.launch.other_rules:
            changes.append(_risky("qed's --policy replaces the rules of its config"))
        is_told = (new.entry.path, new.entry.id) in self._added
        if is_told and not (changes and new.flaw != "is not locked"):
            return []
        grants = new.entry.as_added().changes if new.entry.kind in DOCUMENT_KINDS else []
        lead = Change("wider", "launch", f"it starts {word(new.name)}", is_routine=True)
        return [*(changes or [lead]), *grants]

    def _of_gone(self, old: Started, remaining: Sequence[Started]) -> list[Change]:
        """A launch may be gone while what it confined still runs."""
        file, program = self._texts.get(old.path), old.launch.program
        others = [own for own in remaining if own.path == old.path]
        has_policy = old.entry and any(
            e.key == old.entry.key for e in self._sides.head.found.entries
        )
        runs = old.launch.runs
        is_confined = not runs or runs in (own.launch.runs for own in others)
        if file and (
            runs in self._bypassed(old.path, old.path)
            or (not is_confined and is_still_named(runs, self._old_texts[old.path], file))
        ):
            return [_risky(f"{word(runs[:200])} now runs with no launcher")]
        if file and old.launch.is_prefix and not runs and keeps_its_setting(old.launch, file):
            return [_risky("the command that came after it now runs with no launcher")]
        if old.launch.is_hook and old.entry:
            return [_risky("qed's hook is removed, so nothing asks qed any more")]
        is_bare = program == "hash" or (program == "qed" and not old.launch.is_certain)
        if file and is_bare and has_policy and old.identity not in (own.identity for own in others):
            return [_risky("qed has lost its --config" if program == "qed" else _UNPINNED[NO_PIN])]
        return [Change("narrower", "launch", f"it no longer starts {word(old.name)}")]

    def _told(
        self, status: Status, changes: list[Change], old: Started | None, new: Started | None
    ) -> Iterator[PolicyReview]:
        subject = new or old
        if changes and subject:
            review = PolicyReview(
                LAUNCH, subject.name, status, *comparison(changes), path=subject.path
            )
            review = described(review, old.entry if old else None, new.entry if new else None)
            policy_path = new.entry.path if new and new.entry else ""
            span = new.launch.span if new else None
            yield review._replace(
                span=span, line=subject.line, old_path="", policy_path=policy_path
            )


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


def _risky(text: str) -> Change:
    return Change("wider", "launch", text)
