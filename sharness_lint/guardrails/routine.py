"""The gains that a folder's settings call routine."""

from collections.abc import Callable, Sequence
from functools import cache

from sharness_lint.core.change import Change
from sharness_lint.core.grant import PathOrPort
from sharness_lint.formats.v0.compare import GRANTED_BY
from sharness_lint.formats.v0.risk import OF_OVERLAPS
from sharness_lint.formats.v0.risk_rules import IN_CONTEXT
from sharness_lint.formats.v0.routine import is_declared
from sharness_lint.guardrails.exceptions import grant_of, has_expired, makes_routine
from sharness_lint.project.workspace import Setup


def is_listed(routine: Sequence[PathOrPort], field: str, value: object) -> bool:
    """Whether some `routine` entries cover a grant."""
    if field not in GRANTED_BY:
        return (field, value) in routine
    entries = (str(path) for access, path in routine if access in GRANTED_BY[field])
    return is_declared(field, str(value), entries)


def declared_routine(setup: Setup) -> list[PathOrPort]:
    return [entry for layer in setup.layers for entry in layer.routine]


class RoutineGains:
    """What the base's settings have accepted for one policy.

    `places` has its old and its new path. Both must agree, or a move could borrow the settings of
    another folder. An exception counts only if the policy `was_there`, at the path that it has.
    """

    def __init__(self, name: str, places: dict[str, Setup], was_there: Callable[[], bool]) -> None:
        self._was_there = cache(was_there)
        self._declared = list(map(declared_routine, places.values()))
        self._excepted = [_excepted_grants(name, path, setup) for path, setup in places.items()]

    def reweighed(self, gain: Change) -> Change:
        grant = gain.grant
        if not (grant and gain.risks):
            return gain
        if all(grant.text in grants for grants in self._excepted) and self._was_there():
            return gain.with_risks(())
        if all(is_listed(routine, grant.field, grant.value) for routine in self._declared):
            return gain.with_risks(
                risk for risk in gain.risks if risk.rule in (*OF_OVERLAPS, *IN_CONTEXT)
            )
        return gain


def _excepted_grants(name: str, path: str, setup: Setup) -> set[str | None]:
    own = setup.exceptions_for(name)
    return {grant_of(e) for e in own if makes_routine(e) and e.covers(path) and not has_expired(e)}
