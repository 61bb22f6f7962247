"""Why a gain is risky. No setting has a say here: a change could have written it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from sharness_lint.core.change import CAP_NAMES, GAINS, Change, Grant, Risk, is_uncapped
from sharness_lint.core.entry import Table
from sharness_lint.core.text import word
from sharness_lint.formats.v0 import advice_rules, places, risk_rules
from sharness_lint.formats.v0.advice import (
    DEFAULT_ADVICE,
    cap_faults,
    may_overlap,
    overlaps,
    port_faults,
)
from sharness_lint.formats.v0.hazards import usual_spelling
from sharness_lint.formats.v0.path_advice import PROBLEMS
from sharness_lint.formats.v0.routine import doubt, is_secret
from sharness_lint.formats.v0.values import PATH_LISTS

# These are about two entries together, so calling a place routine does not settle them.
OF_OVERLAPS = (advice_rules.WRITE_EXEC_OVERLAP, advice_rules.ENTRY_UNDER_WRITE)
_ROUTINE_RISE = 10
_is_secret = lru_cache(maxsize=1024)(is_secret)
_COUNTED = DEFAULT_ADVICE | {advice_rules.COVERS_SECRET.code, advice_rules.SHARED_TMP_WRITE.code}
_FIRST_NETWORK = Risk(risk_rules.FIRST_NETWORK, "it had no network, and can now send what it reads")


def weighed(changes: list[Change], grants: Table) -> list[Change]:
    """The same changes, each gain with its risks in the new policy."""
    overlapping = _overlapping(grants) if any(c.effect in GAINS for c in changes) else {}

    def risks(gain: Change, grant: Grant) -> Iterator[Risk]:
        if grant.field in PATH_LISTS:
            yield from _of_path(grant.field, grant.value)
            yield from overlapping.get((grant.field, usual_spelling(grant.value)), {}).values()
        elif grant.field in CAP_NAMES:
            yield from _of_cap(grant.field, gain.old, grant.value)
        elif grant.field == "port":
            yield from _of_port(grant.value)
            if secret := _secret_in(grants):
                yield Risk(risk_rules.SECRET_AND_PORT, f"it can read {word(secret)}")
        else:  # UDP
            if grants["network"] == []:
                yield from (Risk(fault.rule, fault.message) for fault in port_faults([]))
            if gain.old == "none":
                yield _FIRST_NETWORK

    gains = (change.grant if change.effect in GAINS else None for change in changes)
    return [c.with_risks(risks(c, g)) if g else c for c, g in zip(changes, gains, strict=True)]


@lru_cache(maxsize=1024)  # a grant tends to be copied from policy to policy
def _of_path(access: str, path: str) -> tuple[Risk, ...]:
    named = [Risk(rule, text) for rule, text, _ in PROBLEMS[access](path) if rule.code in _COUNTED]
    why = None if named else doubt(access, path)
    return (Risk(risk_rules.UNKNOWN_PLACE, why),) if why else tuple(named)


def _of_port(port: int) -> list[Risk]:
    if port in places.ROUTINE_PORTS:
        return []
    named = [Risk(fault.rule, fault.message) for fault in port_faults([port])]
    return named or [Risk(risk_rules.UNKNOWN_PORT, "it is not a known routine port")]


def _of_cap(cap: str, old: int | None, new: int | None) -> list[Risk]:
    if faults := [] if new is None else cap_faults({cap: new}):
        return [Risk(fault.rule, fault.message) for fault in faults]
    if is_uncapped(cap, new):
        return [Risk(risk_rules.CAP_REMOVED, f"there is no longer a cap on {CAP_NAMES[cap]}")]
    if old is not None and new is not None and new > old * _ROUTINE_RISE:
        why = "it rises more than tenfold" if old else "it could start no other process"
        return [Risk(risk_rules.CAP_RAISED, why)]
    return []


def _secret_in(grants: Table) -> str | None:
    return next((p for access in PATH_LISTS for p in grants[access] if _is_secret(p)), None)


def _overlapping(grants: Table) -> dict[tuple[str, str], dict[str, Risk]]:
    """The risks of entries that lie below one another. Either of the two can be the new one."""
    found: dict[tuple[str, str], dict[str, Risk]] = defaultdict(dict)
    if grants["write"]:
        files = {access: list(map(usual_spelling, grants[access])) for access in PATH_LISTS}
        for fault, other in overlaps(files) if may_overlap(files) else ():
            access, index = str(fault.pointer[1]), int(fault.pointer[2])
            for end in ((access, files[access][index]), other):
                found[end].setdefault(fault.rule.code, Risk(fault.rule, fault.message))
    return found
