"""What a change does to the guardrails."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from sharness_lint.core.change import GAINS, Change, PolicyReview, Risk, as_ceiling
from sharness_lint.core.entry import Difference, Entry
from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import is_within
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.guardrails import guard_of
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.base_and_head import BaseAndHead
from sharness_lint.engine.review.routine import reweighed
from sharness_lint.engine.review.unguarded import routes_through
from sharness_lint.guardrails.compare import (
    Limit,
    escapes,
    exception_changes,
    exclusion_changes,
    guardrail_changes,
    limits,
    routine_changes,
)
from sharness_lint.guardrails.exceptions import declared_routine, grant_of, is_listed, lets_through
from sharness_lint.project.settings.model import Guardrail, RuleException, Settings
from sharness_lint.project.workspace import Setup


class GuardrailReview:
    def __init__(self, sides: BaseAndHead) -> None:
        base, head = self._base, self._head = sides.base, sides.head
        # Gains are weighed by the base as it is now: an author chooses where a branch starts.
        self._latest, self._latest_guard = sides.latest, guard_of(sides.latest)
        self._guards = {side: guard_of(side.workspace) for side in (base, head)}

    def of_settings(self, old: Settings, new: Settings) -> Iterator[Change]:
        moved = (self._following_moves(rail, new.guardrails) for rail in old.guardrails)
        before = limits(self._guards[self._base], moved)
        after = limits(self._guards[self._head], new.guardrails)
        yield from guardrail_changes(before, after)
        yield from exclusion_changes(old, new)
        yield from exception_changes(self._with_moved_exceptions(old, new), new)
        yield from routine_changes(old.routine, new.routine)

    def _following_moves(self, rail: Guardrail, successors: Sequence[Guardrail]) -> Guardrail:
        """An old guardrail, with the new pattern for each folder that has been renamed."""
        patterns = [pattern for other in successors for pattern in other.policies or ()]

        def now(old: str) -> str:
            return next((new for new in patterns if self._is_renamed(rail.root, old, new)), old)

        return rail._replace(policies=tuple(map(now, rail.policies))) if rail.policies else rail

    def _with_moved_exceptions(self, old: Settings, new: Settings) -> Settings:
        """The old settings, with the new `path` of each exception whose policy has moved."""
        paths = {(own.policy, own.path) for own in new.exceptions if own.path}
        successors = dict(paths - {(own.policy, own.path) for own in old.exceptions})

        def now(own: RuleException) -> RuleException:
            path = successors.get(own.policy)
            has_moved = own.path and path and self._is_renamed(own.root, own.path, path)
            return own._replace(path=path) if has_moved else own

        return Settings(**vars(old) | {"exceptions": tuple(map(now, old.exceptions))})

    def _is_renamed(self, folder: str, old_pattern: str, new_pattern: str) -> bool:
        """Whether the old pattern's path is gone, and its policies are now at the new pattern."""
        old, old_rest = _fixed_part(folder, old_pattern)
        new, new_rest = _fixed_part(folder, new_pattern)
        if old_rest != new_rest or self._head.tree.kind(old):
            return False
        before, after = (
            {e.key for e in side.found.entries if is_within(e.path, place)}
            for side, place in ((self._base, old), (self._head, new))
        )
        return bool(before) and before <= after

    def of_policy(self, olds: Sequence[Entry], new: Entry) -> list[Change]:
        """How `new` comes under looser settings than `olds`, by a new path or a new id.

        Edits to the settings themselves are reported at the settings file.
        """
        changes: list[Change] = []
        for old in (old for old in olds if old.path):
            held_by = self._base.discovery.linked_guardrails(old.path)
            if old.path != new.path or new.path in self._head.ceilings:
                held_by += self._base.setup_of(old.path).guardrails(old.path)
            if held_by:
                held = self._limits(self._base, old.path, held_by)
                before = [limit for limit in held if limit.applies_to(old)]
                holding = self._head.setup_of(new.path).guardrails(new.path)
                holding += self._head.discovery.linked_guardrails(new.path)
                changes += escapes(before, self._limits(self._head, new.path, holding))
            if old.path != new.path:
                changes += self._of_other_routine(old, new)
            if old.id != new.id and self._excused(new) - self._excused(old):
                text = f"it takes over the exceptions that were made for {word(new.id)}"
                changes.append(Change("wider", "exception", text))
        return list(dict.fromkeys(changes))

    def _excused(self, entry: Entry) -> set[tuple[str, str | None]]:
        """The rule and the grant of each exception that lets a gain of this policy through."""
        own = self._base.setup_of(entry.path).exceptions_for(entry.id)
        return {(e.rule, grant_of(e)) for e in own if lets_through(e) and e.covers(entry.path)}

    def _of_other_routine(self, old: Entry, new: Entry) -> Iterator[Change]:
        """The gains of a move: more is routine at the new place, or a risky grant no longer is."""
        before = declared_routine(self._base.setup_of(old.path))
        after = declared_routine(self._head.setup_of(new.path))
        added_in_place = declared_routine(self._head.setup_of(old.path))  # reported elsewhere
        for access, place in after:
            if not is_listed([*before, *added_in_place], access, place):
                text = f"moved to where {access} {word(str(place))} is routine"
                yield Change("wider", "routine", text)
        for gain in new.listing().changes if before != after else ():
            if (grant := gain.grant) and gain.risks:
                was, still_is = (is_listed(r, grant.field, grant.value) for r in (before, after))
                if was and not still_is:
                    yield Change("wider", "routine", f"moved to where {grant.text} is not routine")

    def finished(self, reviews: list[PolicyReview]) -> list[PolicyReview]:
        """The reviews with ceilings marked, and gains weighed by the base's settings."""
        ceilings, offered = self._head.ceilings, list(self._offered_ceilings())
        replaced = {review.path for review in offered}
        kept = (review for review in reviews if review.path not in replaced)
        marked = (as_ceiling(review) if review.path in ceilings else review for review in kept)
        copies = grouped((copy.hash, copy.path) for copy in self._head.found.copies)
        weighed = (
            reweighed(review, self._latest, copies[review.new_hash] + self._foreign_launch(review))
            for review in marked
        )
        return [*offered, *map(self._with_breaches, weighed)]

    def has_other_settings(self, launcher: str, policy: str) -> bool:
        """Whether a launch lies under settings or a guardrail that its policy does not."""
        own, other = self._setup_now(launcher), self._setup_now(policy)
        has_other_layer = any(layer not in other.layers for layer in own.layers)
        return has_other_layer or bool(self._over_launch_alone(launcher, policy))

    def _over_launch_alone(self, launcher: str, policy: str) -> list[Guardrail]:
        """The guardrails over a launch's file that are not over the launch's policy."""
        of_policy = self._setup_now(policy).guardrails(policy)
        return [r for r in self._setup_now(launcher).guardrails(launcher) if r not in of_policy]

    def _foreign_launch(self, review: PolicyReview) -> list[str]:
        is_foreign = review.policy_path and self.has_other_settings(review.path, review.policy_path)
        return [review.path] if is_foreign else []

    def _setup_now(self, path: str) -> Setup:
        return self._latest.setup_below(self._base.top, os.path.dirname(path))

    def _with_breaches(self, review: PolicyReview) -> PolicyReview:
        """A gain that breaks the base's guardrails is risky, unless an exception names it.

        A launch is also checked against the guardrails over the launch's file.
        """
        entry = self._head.entry_of(review)
        if not (entry and review.verdict in GAINS):
            return review
        setup = self._setup_now(review.path)
        if review.policy_path:
            rails = self._over_launch_alone(review.path, entry.path)
        else:
            linked = self._base.discovery.linked_guardrails(entry.path)
            rails = [*setup.guardrails(review.path), *linked]
        risks: dict[str | None, Risk] = {
            fault.grant.text if fault.grant else None: Risk(fault.rule, fault.message)
            for fault in self._latest_guard.unnamed_breaches(setup, entry, rails)
        }

        def weighed(change: Change) -> Change:
            risk = risks.get(change.grant and change.grant.text) or risks.get(None)
            return change.risky(*risk) if risk and change.effect in GAINS else change

        return review.with_changes(map(weighed, review.changes))

    def _offered_ceilings(self) -> Iterator[PolicyReview]:
        """Reviews of ceilings that can now be launched. Their limits all become new grants."""
        base, head = self._base, self._head
        before, after = ({side.by_path[p].key: p for p in side.ceilings} for side in (base, head))
        for entry in (e for e in head.found.entries if e.key in before and e.key not in after):
            if base.setup_of(before[entry.key]).project.root == head.project_of(entry).root:
                yield _offered(entry, entry.path, "it was a ceiling, and is now an ordinary policy")
        links = head.links() if after else []
        for link in (link for link in links if base.tree.resolve(link) != head.tree.resolve(link)):
            for route, entry in routes_through(head, link, links):
                if entry.path in head.ceilings:
                    yield _offered(entry, route, "it is a new link to a ceiling")

    def _limits(self, side: Snapshot, path: str, rails: list[Guardrail]) -> list[Limit]:
        """The limits on the policy at a path. A guardrail does not limit its ceiling."""
        guard = self._guards[side]
        return limits(guard, (rail for rail in rails if not guard.is_ceiling(rail, path)))


def _fixed_part(folder: str, pattern: str) -> tuple[str, list[str]]:
    """The path that a pattern names before its first wildcard, and the names from there on."""
    names = pattern.strip("/").split("/")
    is_anchored = "/" in pattern.rstrip("/")  # otherwise it matches at any depth
    fixed = list(takewhile(re.compile(r"[\w.-]+").fullmatch, names if is_anchored else ()))
    return os.path.normpath(os.path.join(folder, *fixed)), names[len(fixed) :]


def _offered(entry: Entry, path: str, why: str) -> PolicyReview:
    grants = Difference(entry.key, None, entry).review()
    changes = [Change("wider", "guardrail", why), *grants.changes]
    return grants._replace(status="changed", changes=changes, path=path)
