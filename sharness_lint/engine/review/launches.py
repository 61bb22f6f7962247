"""Reviewing the places that start something under a policy."""

import re
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence

from sharness_lint.core.change import LAUNCH, Change, PolicyReview, Status, comparison
from sharness_lint.core.entry import described
from sharness_lint.core.source import Lines
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.baselines import changes_between
from sharness_lint.engine.review.matching import matched
from sharness_lint.engine.review.sides import Sides
from sharness_lint.engine.review.started import Policies, Started
from sharness_lint.engine.review.texts import TextFile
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
    without_comments,
)
from sharness_lint.pins.text import hashes_in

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


class LaunchReviewer:
    def __init__(
        self, sides: Sides, ceilings: Callable[[Snapshot], set[str]], told: Sequence[PolicyReview]
    ) -> None:
        """`told` has the reviews of the policies, which are not repeated."""
        self._sides = sides
        self._policies = {side: Policies(side, ceilings(side)) for side in sides[:2]}
        self._added = {(review.path, review.id) for review in told if review.status == "added"}
        self._texts: dict[str, TextFile] = {}  # of the head

    def reviews(self, olds: list[TextFile], news: list[TextFile]) -> Iterator[PolicyReview]:
        base, head = self._sides.base, self._sides.head
        self._texts = {file.path: file for file in news}
        before = self._launches(base, [file for file in olds if not file.is_excluded])
        after = self._launches(head, self._texts.values())
        pinned = {own.identity for own in after if own.launch.pin == PINNED}
        for old, new in matched(before, after, _TRAITS):
            if old and new:
                yield from self._told("changed", self._changes(old, new, pinned), old, new)
            elif new and not self._texts[new.path].is_excluded:
                yield from self._told("added", self._of_new(new), None, new)
            elif old:
                yield from self._told("removed", self._of_gone(old, after), old, None)

    def _launches(self, side: Snapshot, files: Iterable[TextFile]) -> list[Started]:
        policies, found = self._policies[side], []
        for file in files:
            data = file.data.replace(b"\0", b"")
            hashes = hashes_in(data)
            known = hashes & policies.by_digits.keys() if hashes else set()
            if known or any(keyword in data for keyword in (*KEYWORDS, *map(str.encode, MARKS))):
                lines = Lines(text := file.text)
                launches = find_launches(file.path, text, policies.by_digits)
                found += [policies.started(file, lines.line_at(k.span[0])[0], k) for k in launches]
        return list(filter(None, found))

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
        if new.launch.other_rules not in ("", old.launch.other_rules):
            changes.append(_risky("qed's --policy now replaces the rules of its config"))
        if any(side.site(new.path).settings.excludes(new.path) for side in self._sides[:2]):
            changes.append(_risky(f"no longer guarded: {EXCLUDED}"))
        return changes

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
        if file and old.launch.runs and old.launch.runs not in (own.launch.runs for own in others):
            words = r"\W+".join(map(re.escape, old.launch.runs.split()[:3]))
            if re.search(rf"(?<![\w-]){words}(?![\w-])", without_comments(file.text)):
                return [_risky(f"{word(old.launch.runs[:200])} now runs with no launcher")]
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


def _risky(text: str) -> Change:
    return Change("wider", "launch", text)
