"""Whether a change loosens a guardrail, or an exception to one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import chain
from typing import NamedTuple

from sharness_lint.core.change import GAINS, Change, PathOrPort, both_ways
from sharness_lint.core.entry import Entry, Table
from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import starts_of
from sharness_lint.core.text import word
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.formats.v0.compare import compare_grants
from sharness_lint.formats.v0.reach import bans_all_of
from sharness_lint.formats.v0.values import PATH_LISTS
from sharness_lint.guardrails.exceptions import (
    grant_of,
    is_listed,
    lets_through,
    makes_routine,
    rule_of,
)
from sharness_lint.guardrails.guard import Guard
from sharness_lint.project.settings.model import Guardrail, RuleException, Settings


class Limit(NamedTuple):
    """One thing that a guardrail asks: its ceiling, one forbidden place, a pin or a launcher."""

    guardrail: Guardrail
    forbidden: PathOrPort | None = None
    ceiling: Table | None = None  # None too if it cannot be read

    def applies_to(self, entry: Entry) -> bool:
        """A ban on a mode applies only to bundles, and every other limit only to documents."""
        key = self.forbidden[0] if self.forbidden else "ceiling"
        return key != "confine" and (key == "mode") == (entry.kind not in DOCUMENT_KINDS)

    def spell(self) -> str:
        rail = self.guardrail
        what = f"ceiling {word(rail.ceiling or '')}"
        if self.forbidden:
            key, value = self.forbidden[0], word(str(self.forbidden[1]))
            what = {"pinned": key, "confine": f"{key} {value}"}.get(key, f"ban on {key} {value}")
        scope = f" for {', '.join(map(word, rail.policies))}" if rail.policies else ""
        return f"{what}{scope}" + (f" ({rail.reason})" if rail.reason else "")

    def implies(self, other: "Limit") -> bool:
        """Whether a policy that keeps to this limit keeps to the other."""
        if self.forbidden and other.forbidden:
            (access, place), (other_access, other_place) = self.forbidden, other.forbidden
            if access not in PATH_LISTS or other_access not in PATH_LISTS:
                return self.forbidden == other.forbidden
            return access in ("read", other_access) and bans_all_of(str(place), str(other_place))
        if self.ceiling and other.ceiling:
            return compare_grants(other.ceiling, self.ceiling).verdict not in GAINS
        are_ceilings = not (self.forbidden or other.forbidden)
        return are_ceilings and self.guardrail.ceiling == other.guardrail.ceiling


def limits(guard: Guard, guardrails: Iterable[Guardrail]) -> list[Limit]:
    found = []
    for guardrail in guardrails:
        if guardrail.ceiling:
            ceiling = guard.ceiling(guardrail)
            found.append(Limit(guardrail, ceiling=ceiling.grants if ceiling else None))
        found += [Limit(guardrail, forbidden) for forbidden in guardrail.forbidden]
        found += [Limit(guardrail, ("pinned", ""))] if guardrail.pinned else []
        everywhere = guardrail._replace(policies=None)  # `confine` is about no policy
        found += [Limit(everywhere, ("confine", program)) for program in guardrail.confine]
    return found


def guardrail_changes(old: Sequence[Limit], new: Sequence[Limit]) -> Iterator[Change]:
    """The changes between the limits of one settings file."""

    def lost(limits: Sequence[Limit], others: Sequence[Limit]) -> Iterator[str]:
        kept = {(other.guardrail.policies, other.forbidden) for other in others if other.forbidden}
        for own in (own for own in limits if (own.guardrail.policies, own.forbidden) not in kept):
            implying = (other.guardrail for other in others if other.implies(own))
            if not any(_covers_policies_of(rail, own.guardrail) for rail in implying):
                yield own.spell()

    for text in lost(old, new):
        yield Change("wider", "guardrail", f"guardrail dropped or loosened: {text}")
    for text in lost(new, old):
        yield Change("narrower", "guardrail", f"guardrail added or tightened: {text}")


def escapes(old: Sequence[Limit], new: Sequence[Limit]) -> Iterator[Change]:
    """The limits that held one policy, and hold it no longer."""
    kept = {limit.forbidden for limit in new if limit.forbidden}
    for limit in (limit for limit in old if limit.forbidden not in kept):
        if not any(other.implies(limit) for other in new):
            yield Change("wider", "guardrail", f"moved out from under a guardrail: {limit.spell()}")


def routine_changes(old: Sequence[PathOrPort], new: Sequence[PathOrPort]) -> Iterator[Change]:
    for effect, sign, own, others in both_ways(old, new):
        for access, place in sorted(set(own).difference(others), key=own.index):
            text = f"{sign} routine {access} {word(str(place))}"
            yield Change("equal" if is_listed(others, access, place) else effect, "routine", text)


def exception_changes(old: Settings, new: Settings) -> Iterator[Change]:
    for effect, sign, settings, other in both_ways(old, new):
        for own in _only_in(settings, other):
            until = f" until {own.expires}" if own.expires else ""
            subject = ", ".join(filter(None, (own.rule, own.grant, own.path)))
            text = f"{sign} exception for {word(own.subject)} ({subject}){until}: {own.reason}"
            yield Change(effect if lets_through(own) else "equal", "exception", text)


def _only_in(settings: Settings, other: Settings) -> Iterator[RuleException]:
    if settings.text == other.text:
        return
    rivals = grouped(((rival.policy, grant_of(rival)), rival) for rival in other.exceptions)
    kept = {(own.policy, grant_of(own)) for own in settings.exceptions}
    for own in settings.exceptions:
        replaced = (grant for grant in _grants_above(own) if (own.policy, grant) not in kept)
        likely = (rivals[own.policy, grant] for grant in (grant_of(own), None, *replaced))
        if not any(_excuses_all_of(rival, own) for rival in chain.from_iterable(likely)):
            yield own


def _grants_above(exception: RuleException) -> Iterator[str]:
    """The same access to each folder above its path. It may be one of those, narrowed."""
    access, _, path = (grant_of(exception) or "").partition(" ")
    above = starts_of(path)[:-1] if path.startswith("/") and ".." not in path else []
    return (f"{access} {folder}" for folder in above)


def _covers_policies_of(one: Guardrail, other: Guardrail) -> bool:
    """Whether one guardrail's patterns are sure to match all that the other's do."""
    if one.policies is None or one.policies == other.policies:
        return True
    has_holes = any(pattern.startswith("!") for pattern in one.policies)
    matching = {pattern for pattern in other.policies or ("**",) if not pattern.startswith("!")}
    return not has_holes and ("**" in one.policies or matching <= {*one.policies})


def _excuses_all_of(one: RuleException, other: RuleException) -> bool:
    covers_grant = grant_of(one) in (grant_of(other), *_grants_above(other))
    return (
        (one.policy, rule_of(one)) == (other.policy, rule_of(other))
        and (covers_grant or (one.grant is None and not makes_routine(other)))
        and one.path == other.path
        and (one.expires or date.max) >= (other.expires or date.max)
    )


def exclusion_changes(old: Settings, new: Settings) -> Iterator[Change]:
    """The changes to `exclude` that can open a hole in a guardrail of the same settings."""
    holes = [p for p in new.exclude if p not in old.exclude and not p.startswith("!")]
    # A `!` pattern is undone by its removal, and by any change to the patterns after it.
    for pattern in (pattern for pattern in old.exclude if pattern.startswith("!")):
        if _exclusions_after(pattern, new.exclude) - _exclusions_after(pattern, old.exclude):
            holes.append(pattern[1:])
    # A launch may stand in any file.
    scopes = (None if rail.confine or rail.pinned else rail.policies for rail in old.guardrails)
    guarded = {_top(pattern) for patterns in scopes for pattern in patterns or ("**",)}
    for hole in dict.fromkeys(holes) if old.guardrails and new.guardrails else ():
        if _top(hole) is None or guarded & {None, _top(hole)}:
            text = f"guardrail loosened: {word(hole)} is left out"
            if "/" not in hole.rstrip("/") and None not in guarded:
                text += " at any depth; a leading / would keep it to the top folder"
            yield Change("wider", "guardrail", text)


def _exclusions_after(pattern: str, patterns: Sequence[str]) -> set[str]:
    """The excluding patterns after one. If it is gone, itself, so that this counts as a change."""
    if pattern not in patterns:
        return {pattern}
    return {p for p in patterns[patterns.index(pattern) :] if not p.startswith("!")}


def _top(pattern: str) -> str | None:
    """The one top folder that a pattern can match in, if it names one."""
    first = pattern.removeprefix("!").removeprefix("./").lstrip("/").partition("/")[0]
    is_anchored = "/" in pattern.rstrip("/ ")
    return first if is_anchored and re.fullmatch(r"[\w.-]+", first) else None
