"""What it means for access that a launch is new, changed or gone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from sharness_lint.core.change import Change, PolicyReview
from sharness_lint.core.text import word
from sharness_lint.engine.review.baselines import changes_between, succession
from sharness_lint.engine.review.commands import program_of
from sharness_lint.engine.review.qed_launches import (
    is_config_respelled,
    runs_with,
    weakenings_of_qed,
)
from sharness_lint.engine.review.sides import Sides
from sharness_lint.engine.review.started import IS_EXCLUDED, NOT_LOCKED, Started
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.engine.review.unconfined import PIN_DROPPED, Unconfined
from sharness_lint.engine.review.unguarded import EXCLUDED
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.pins.command import ENTRYPOINT
from sharness_lint.pins.launch import COMPUTED, FROM_OUTSIDE, NO_PIN, PINNED
from sharness_lint.pins.qed_command import WEAKENING

if TYPE_CHECKING:
    from sharness_lint.engine.review.guardrails import GuardrailReview

_UNPINNED = {
    NO_PIN: PIN_DROPPED,
    COMPUTED: "its pin is now computed from the file that it checks",
    FROM_OUTSIDE: "its pin now comes from a variable that this file does not set",
}

_ENTRYPOINT_TO_COMMAND = {(ENTRYPOINT, "CMD "), ("entrypoint:", "command:")}
_UNKNOWN_CONFIG = "its config is missing, or is neither qed.yaml nor declared in [[bundles]]"


class LaunchChanges:
    def __init__(
        self,
        sides: Sides,
        guardrails: "GuardrailReview | None",
        policy_reviews: Sequence[PolicyReview],
        texts: tuple[Mapping[str, TextFile], Mapping[str, TextFile]],
        after: Sequence[Started],
    ) -> None:
        """`texts` has the changed files of each side, and `after` the launches in the head's."""
        self._sides, self._guardrails = sides, guardrails
        self._unconfined = Unconfined(sides.head, *texts, after)
        self._added_policies = {(r.path, r.id) for r in policy_reviews if r.status == "added"}
        self._pinned = {own.identity for own in after if own.launch.pin == PINNED}
        self._passed_in = {own.identity for own in after if own.launch.pin == FROM_OUTSIDE}

    def is_same_policy(self, old: Started, new: Started) -> bool:
        """Whether both start one policy, perhaps edited or moved, and not just one id."""
        if not (old.entry and new.entry):
            return old.identity == new.identity
        if old.entry.path == new.entry.path and not new.entry.fragment:
            return True
        at_old_path = self._sides.head.entries_in(old.entry.path)
        is_namesake = (
            old.entry.path != new.entry.path
            and old.entry.hash != new.entry.hash
            and any(entry.key == old.entry.key for entry in at_old_path)
        )
        return old.entry.key == new.entry.key and not is_namesake and new.flaw in ("", old.flaw)

    def of_changed(self, old: Started, new: Started) -> list[Change]:
        is_same = self.is_same_policy(old, new)
        changes = [] if is_same else self._of_other_policy(old, new)
        has_changed = old.entry and new.entry and old.entry.hash != new.entry.hash
        if new.entry and new.flaw and (has_changed or not is_same or new.flaw != old.flaw):
            changes.append(_flawed(new))
            if is_same and old.entry and new.flaw == IS_EXCLUDED:  # no other review tells of it
                changes += changes_between(old.entry, new.entry)
        return [*changes, *map(risky, self._weakenings(old, new, is_same))]

    def _weakenings(self, old: Started, new: Started, is_same_policy: bool) -> Iterator[str]:
        launch = new.launch
        # A hash that has moved to another file still pins.
        is_passed_in = launch.pin == FROM_OUTSIDE and new.identity in self._pinned
        if launch.pin < old.launch.pin and not is_passed_in:
            yield _UNPINNED[launch.pin]
        if is_same_policy and new.closeness < old.closeness and not is_config_respelled(old, new):
            if launch.program == "qed":
                yield "its config has moved away, so qed may run with no rules"
            elif launch.policy != old.launch.policy and launch.pin != PINNED:
                yield f"{word(launch.policy)} may be another file"
        if why := self._unconfined.why_beside(old, new):
            yield why
        if (old.launch.taker, launch.taker) == ("launcher", "another"):
            yield "its flags are still there, but another program now gets them"
        if (old.launch.key, launch.key) in _ENTRYPOINT_TO_COMMAND:
            yield "it is no longer the entrypoint, so any command replaces it"
        is_only_hash_left = launch.program == "hash" and old.launch.program != "hash"
        if is_only_hash_left and (why := self._unconfined.why(old)):
            yield why
        if old.launch.is_certain and _starts_nothing(new) and not _starts_nothing(old):
            yield "its launcher is no longer given the command"
        yield from weakenings_of_qed(old, new)
        sites = self._sides.base.site(new.path), self._sides.head.site(new.path)
        if any(site.settings.excludes(new.path) for site in sites):
            yield f"no longer guarded: {EXCLUDED}"

    def _of_other_policy(self, old: Started, new: Started) -> list[Change]:
        if not (old.entry and new.entry):
            return self.of_new(new, is_successor=True)
        text = f"it started {word(old.name)}, and now starts {word(new.name)}"
        escapes = self._guardrails.of_policy([old.entry], new.entry) if self._guardrails else []
        return [*succession(old.entry, new.entry, text), *escapes]

    def of_new(self, new: Started, *, is_successor: bool = False) -> list[Change]:
        if new.launch.program == "hash" and new.identity in self._passed_in and not is_successor:
            return []  # it is the pin of a launch that is reviewed for itself
        if not new.entry and new.launch.program == "qed":
            why = _UNKNOWN_CONFIG if new.launch.policy else "it has no --config"
            return [risky(f"qed runs with none of the rules: {why}")]
        if not new.entry:
            return [_flawed(new)]
        has_own_review = (new.entry.path, new.entry.id) in self._added_policies
        risks = []
        if new.flaw and not is_successor and not (has_own_review and new.flaw == NOT_LOCKED):
            risks.append(_flawed(new))
        if new.launch.other_rules:
            risks.append(risky("qed's --policy replaces the rules of its config"))
        if not new.launch.trigger:  # even a weak hook stops more than none
            weakening = (own for own in sorted(new.launch.switches) if own.startswith(WEAKENING))
            risks += (risky(runs_with(switch)) for switch in weakening)
        is_foreign = self._guardrails and self._guardrails.has_other_settings(
            new.path, new.entry.path
        )
        if has_own_review and not (risks or is_foreign):
            return []
        grants = new.entry.as_added().changes if new.entry.kind in DOCUMENT_KINDS else []
        lead = Change("wider", "launch", f"it starts {word(new.name)}", is_routine=True)
        return [*(risks or [lead]), *grants]

    def of_gone(self, old: Started) -> list[Change]:
        if why := self._unconfined.why(old):
            return [risky(why)]
        if old.calls:
            return []  # the script is still there, or has a review of its own
        return [Change("narrower", "launch", f"it no longer starts {word(old.name)}")]


def _starts_nothing(started: Started) -> bool:
    """Whether a launch runs only `true`, or ends in `--` where no command can follow."""
    launch = started.launch
    is_in_script = started.path.endswith(".sh") or "run: |" in "".join(launch.nesting[-2:-1])
    is_whole_line = is_in_script and not (launch.is_definition or started.calls)
    is_cut_off = launch.is_prefix and (is_whole_line or not launch.is_certain)
    return is_cut_off or program_of(launch.runs) == "true"


def _flawed(started: Started) -> Change:
    return risky(f"it starts {word(started.name)}, which {started.flaw}")


def risky(text: str) -> Change:
    return Change("wider", "launch", text)
