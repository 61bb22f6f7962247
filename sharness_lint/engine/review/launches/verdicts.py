"""The exact verdicts: another policy, a new warning, a lost launch and an unconfined program."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from sharness_lint.core.change import Change, PolicyReview, Risk, Status, Verdict
from sharness_lint.core.entry import Entry, described
from sharness_lint.core.finding import Fault
from sharness_lint.core.grouping import grouped
from sharness_lint.core.rule import Rule
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.launches.files import full_path
from sharness_lint.engine.inventory.launches.started import Started
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.baselines import changes_between, succession
from sharness_lint.engine.review.guardrails import GuardrailReview
from sharness_lint.engine.review.launches.paired import PairedLaunches
from sharness_lint.engine.review.unguarded import EXCLUDED
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.formats.v0.risk_rules import UNKNOWN_PLACE
from sharness_lint.launches import rules
from sharness_lint.launches.commands import CONFINING
from sharness_lint.launches.faults import is_pinned, launch_faults, settings_faults
from sharness_lint.launches.files import Files, bare_starts
from sharness_lint.launches.harmless import is_harmless
from sharness_lint.launches.model import HOOK, PIN, SELF_CHECK, Part, bare_word
from sharness_lint.launches.programs import Program

_NOT_LOCKED = "is not locked"


def risky(rule: Rule, text: str, reason: str = "") -> Change:
    effect: Verdict = "mixed" if rule is rules.LAUNCH_EDITED else "wider"
    return Change(effect, "launch", text).risky(rule, reason)


class Verdicts:
    def __init__(
        self, both: PairedLaunches, guardrails: GuardrailReview, policies: Sequence[PolicyReview]
    ) -> None:
        self._both, self._guardrails = both, guardrails
        self._base, self._head = both.sides.base, both.sides.head
        self._added = {(r.path, r.id) for r in policies if r.status == "added"}
        self._heirs = {r.old_hash: r.new_hash for r in policies if r.old_hash and r.new_hash}
        self._launched = {own.policy_name for own in both.before}
        self._pinned = {own.policy_name for own in both.after if is_pinned(own.launch)}
        confining = (old for old in both.before if old.launch.verb in CONFINING)
        self._confining = grouped((name, o) for o in confining for name in both.programs_now(o))

    def reviews(self) -> Iterator[PolicyReview]:
        unconfined = list(self._unconfined())
        yield from (review for _, review in unconfined)
        told = {program for program, _ in unconfined}
        for old, new in self._both.pairs:
            if new:
                yield from self._of_launch(old, new)
            elif old and self._is_lost(old, told):
                yield self._of_gone(old)
        yield from self._of_hook_settings()

    def _of_launch(self, old: Started | None, new: Started) -> Iterator[PolicyReview]:
        known = {fault.message for fault in launch_faults(old.launch)} if old else set()
        changes = [_warned(f) for f in launch_faults(new.launch) if f.message not in known]
        if new.part.path in self._both.newly_excluded:
            changes.append(risky(rules.LAUNCH_LOST, f"no longer guarded: {EXCLUDED}"))
        programs = self._both.programs_now
        if old and (not (old.programs and new.programs) or set(new.programs) <= set(programs(old))):
            changes += self._of_policy(old, new)
        elif new.launch.verb != SELF_CHECK:
            changes += self._of_new(new, is_explained=bool(changes))
        if changes:
            changes = list(map(_with_variables_unknown, changes))
            status: Status = "changed" if old else "added"
            at = self._both.head, new.part, new.launch.word
            review = self._both.review_at(*at, new.policy_name, status, changes)
            review = described(review, old.entry if old else None, new.entry)
            yield review._replace(old_path="", policy_path=new.entry.path if new.entry else "")

    def _of_policy(self, old: Started, new: Started) -> list[Change]:
        """What a program gains from the policy of `new` over the policy of `old`."""
        flaw, old_flaw = self._flaw(new, self._head), self._flaw(old, self._base)
        if not (old.entry and new.entry):
            return self._of_unknown_policy(old, new)
        is_same = self._is_same_policy(old.entry, new.entry)
        is_changed = not is_same or old.entry.hash != new.entry.hash or flaw != old_flaw
        changes = [_unknown(new, flaw)] if flaw and is_changed else []
        has_same_path = new.launch.policy_file == old.launch.policy_file
        if is_same and has_same_path and old.is_sure and not new.is_sure:
            changes.append(_unknown(new, "that path may no longer lead to"))
        if is_same:  # a locked policy's changes are in the policy's review
            return changes + (changes_between(old.entry, new.entry) if flaw and is_changed else [])
        text = f"it started {word(old.policy_name)}, and now starts {word(new.policy_name)}"
        renaming, *gains = succession(old.entry, new.entry, text)
        gains = gains if old.entry.id == new.entry.id else [renaming, *gains]
        if old.entry.path and new.entry.path:
            gains += self._guardrails.of_policy([old.entry], new.entry)
        return changes + [c.risky(rules.POLICY_SWITCHED) if c.is_risky else c for c in gains]

    def _of_unknown_policy(self, old: Started, new: Started) -> list[Change]:
        """The changes to a launch whose policy is unknown on one side, or on both."""
        before, after = old.launch, new.launch
        if not (old.entry or new.entry) and before.policy_file == after.policy_file:
            is_edited = after.verb in ("contain", "shell") and before.flags != after.flags
            text = "its flags have changed, and we cannot tell what they grant"
            return [risky(rules.UNKNOWN_POLICY, text)] if is_edited else []
        has_variable = after.has_unread_flags or re.search(r"\$|\{\{", after.policy_file)
        has_no_config = after.is_qed and not after.policy_file
        # A variable is reported as an edit, and a missing config as a weak launch.
        if (has_variable and not new.entry) or has_no_config:
            return []
        return self._of_new(new, is_explained=False)

    def _is_same_policy(self, old: Entry, new: Entry) -> bool:
        """Whether one policy is the other, perhaps edited, renamed or moved."""
        if not (old.path and new.path):  # `contain` builds a document with no file
            return old.hash == new.hash
        is_in_place = (old.path, old.fragment) == (new.path, new.fragment)
        left = self._head.entries_in(old.path)
        is_moved = old.hash == new.hash and not left
        is_kept = any(entry.hash == old.hash for entry in left)
        return is_in_place or is_moved or (self._heirs.get(old.hash) == new.hash and not is_kept)

    def _of_new(self, new: Started, *, is_explained: bool) -> list[Change]:
        """What a new launch grants beyond what the base gave the same program."""
        if not new.entry:
            return [] if is_explained else [_unknown(new, "we cannot find in the repository")]
        if new.launch.verb == PIN and new.policy_name in self._launched:
            return []
        launcher, policy = full_path(self._both.root, new.part.path), new.entry.path
        is_foreign = policy and self._guardrails.has_other_settings(launcher, policy)
        earlier = [old for program in new.programs if (old := self._nearest(program, new))]
        lead = Change("wider", "launch", f"it starts {word(new.policy_name)}", is_routine=True)
        flaw = self._flaw(new, self._head)
        if earlier and len(earlier) == len(new.programs) and not is_foreign:
            gains = [c for o in earlier for c in self._of_policy(o._replace(is_sure=False), new)]
            return [lead, *dict.fromkeys(gains)] if gains or not flaw else [_unknown(new, flaw)]
        has_own_review = (new.entry.path, new.entry.id) in self._added
        if has_own_review and not is_foreign and flaw in ("", _NOT_LOCKED):
            return []
        grants = new.entry.listing().changes if new.entry.kind in DOCUMENT_KINDS else []
        return [_unknown(new, flaw) if flaw else lead, *grants]

    def _nearest(self, program: str, new: Started) -> Started | None:
        """The base's launch of a program that is most like `new`."""
        olds = self._confining.get(program, ())
        alike = (old for old in olds if old.entry and old.launch.is_qed == new.launch.is_qed)
        return min(alike, key=lambda old: old.policy_name != new.policy_name, default=None)

    def _flaw(self, started: Started, side: Snapshot) -> str:
        """Why no lock vouches for a launch's policy, such as "is excluded"; or nothing."""
        entry = started.entry
        if not (entry and entry.path):
            return ""
        if entry not in side.entries_in(entry.path):
            return "is excluded"
        if entry.path in side.ceilings:
            return "is a ceiling"
        return "" if side.project_of(entry).is_locked else _NOT_LOCKED

    def _is_lost(self, old: Started, unconfined: set[str]) -> bool:
        """Whether a launch that is gone needs a review of its own.

        A command does, unless its program is told as unconfined. A pin does if its file and its
        policy stay, and the policy has no other pin.
        """
        if old.launch.verb != PIN:
            return old.launch.is_command and unconfined.isdisjoint(self._both.programs_now(old))
        is_there = old.part.path in self._both.head.files
        has_policy = old.entry and self._head.entries_in(old.entry.path)
        return bool(is_there and has_policy) and old.policy_name not in self._pinned

    def _of_gone(self, old: Started) -> PolicyReview:
        both, text = self._both, f"it no longer starts {word(old.policy_name)}"
        change = Change("narrower", "launch", text)
        if old.launch.verb == HOOK:
            change = risky(rules.LAUNCH_LOST, "qed's hook is gone")
        elif old.launch.verb == PIN:
            change = risky(rules.LAUNCH_LOST, f"the pin of {word(old.policy_name)} is gone")
        elif both.is_replaced(old.part):
            change = risky(rules.LAUNCH_LOST, f"{text}, and may start something else")
        at = both.base, old.part, old.launch.word
        review = both.review_at(*at, old.policy_name, "removed", [change])
        return described(review, old.entry, None)._replace(old_path="")

    def _unconfined(self) -> Iterator[tuple[str, PolicyReview]]:
        """A review of each new unconfined start of a program that the base confines."""
        both, moved = self._both, self._both.moves.get
        stems = {re.split(r"[. ]", name.rpartition("/")[2])[0] for name in self._confining}
        texts = {p: f"{both.head.text_of(p)} {both.base.text_of(p)}" for p in both.changed if stems}
        paths = sorted(p for p in texts if not stems.isdisjoint(re.findall(r"[\w-]+", texts[p])))
        olds = _starts(both.base, paths)
        before = Counter((moved(part.path, part.path), moved(name, name)) for part, _, name in olds)
        for part, program, name in _starts(both.head, paths):
            before[part.path, name] -= 1
            if name not in self._confining or before[part.path, name] >= 0:
                continue
            old = min(self._confining[name], key=lambda own: not own.entry)
            why = "the base confines it" + (f" under {word(old.policy_name)}" if old.entry else "")
            rule, how = rules.UNCONFINED_PROGRAM, " with no launcher"
            if not program.is_certain:
                rule, how = rules.LAUNCH_EDITED, ", and we cannot see a launcher"
            gain = risky(rule, f"it starts {word(program.name)}{how}", why)
            at = both.head, part, program.word
            review = both.review_at(*at, old.policy_name, "changed", [gain])
            yield name if program.is_certain else "", review

    def _of_hook_settings(self) -> Iterator[PolicyReview]:
        base, head = self._both.base, self._both.head
        for part in (own for own in head.parts_in(self._both.marked) if own.kind == "settings"):
            known = {f.message for old in base.parts(part.path) for f in settings_faults(old, base)}
            for fault in settings_faults(part, head):
                if fault.message not in known and fault.span:
                    at = head, part, bare_word("", fault.span[0])
                    yield self._both.review_at(*at, "qed's hook", "changed", [_warned(fault)])


def _starts(files: Files, paths: Iterable[str]) -> Iterator[tuple[Part, Program, str]]:
    for part in files.parts_in(paths):
        for step, program in bare_starts(part):
            if not is_harmless(step, part):  # such as a probe
                yield part, program, files.program_name(program, part)


def _warned(fault: Fault) -> Change:
    return risky(fault.rule, fault.message, fault.help if isinstance(fault.help, str) else "")


def _unknown(started: Started, flaw: str) -> Change:
    if not (started.entry or started.launch.policy_file):
        return risky(rules.UNKNOWN_POLICY, "we cannot tell which policy it starts")
    return risky(rules.UNKNOWN_POLICY, f"it starts {word(started.policy_name)}, which {flaw}")


def _with_variables_unknown(change: Change) -> Change:
    """The change with "unknown place" as its risk, if its path has a variable such as `$HOME`."""
    if not (change.risks and change.grant and "$" in str(change.grant.value)):
        return change
    return change.with_risks([Risk(UNKNOWN_PLACE, "we cannot tell which folder that is")])
