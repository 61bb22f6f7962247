"""The gains that a site's settings call routine."""

from collections.abc import Callable, Sequence

from sharness_lint.core.change import Change
from sharness_lint.core.grant import Grant
from sharness_lint.formats.v0.compare import GRANTED_BY
from sharness_lint.formats.v0.risk import OF_OVERLAPS
from sharness_lint.formats.v0.routine import is_declared
from sharness_lint.guardrails.exceptions import grant_of, has_expired, makes_routine
from sharness_lint.project.settings.model import PathOrPort
from sharness_lint.project.workspace import Site


def is_listed(routine: Sequence[PathOrPort], field: str, value: object) -> bool:
    """Whether some `routine` entries cover a grant."""
    if field not in GRANTED_BY:
        return (field, value) in routine
    entries = (str(path) for access, path in routine if access in GRANTED_BY[field])
    return is_declared(field, str(value), entries)


def reweighed(
    gain: Change, name: str, places: dict[str, Site], was_there: Callable[[], bool]
) -> Change:
    """A gain of the policy `name`, less the risks that the base's settings have accepted.

    `places` has the policy's old and new path. Both must agree, or a move could borrow the settings
    of another folder. An exception counts only if the policy `was_there`, at the path that it has.
    """
    grant = gain.grant
    if not (grant and gain.risks):
        return gain
    if all(_is_excepted(grant, name, path, site) for path, site in places.items()) and was_there():
        return gain.with_risks(())
    declared = ([place for s in site.layers for place in s.routine] for site in places.values())
    if all(is_listed(routine, grant.field, grant.value) for routine in declared):
        return gain.with_risks(risk for risk in gain.risks if risk.rule in OF_OVERLAPS)
    return gain


def _is_excepted(grant: Grant, name: str, path: str, site: Site) -> bool:
    own = (exception for layer in site.layers for exception in layer.exceptions_for(name))
    return any(
        makes_routine(e) and grant_of(e) == grant.text and e.covers(path) and not has_expired(e)
        for e in own
    )
