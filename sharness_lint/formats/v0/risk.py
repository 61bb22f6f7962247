"""Why a gain is risky. No setting has a say here: a change could have written it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from sharness_lint.core.change import GAINS, Change, Risk
from sharness_lint.core.entry import Table
from sharness_lint.core.grant import CAP_NAMES, Grant, is_uncapped
from sharness_lint.core.text import quoted
from sharness_lint.formats.v0 import advice_rules, places, risk_rules
from sharness_lint.formats.v0.advice import (
    DEFAULT_ADVICE,
    cap_faults,
    may_overlap,
    overlaps,
    port_faults,
)
from sharness_lint.formats.v0.path_advice import PROBLEMS
from sharness_lint.formats.v0.routine import doubt
from sharness_lint.formats.v0.spellings import usual_spelling
from sharness_lint.formats.v0.values import PATH_LISTS

# These are about two entries together, so calling a place routine does not settle them.
OF_OVERLAPS = (advice_rules.WRITE_EXEC_OVERLAP, advice_rules.ENTRY_UNDER_WRITE)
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
            yield from _of_cap(grant.field, grant.value)
        elif grant.field == "port":
            yield from _of_port(grant.value)
        else:  # UDP
            if grants["network"] == []:
                yield from (Risk(fault.rule, fault.message) for fault in port_faults([]))
            if gain.old == "none":
                yield _FIRST_NETWORK

    return [
        c.with_risks(risks(c, c.grant)) if c.grant and c.effect in GAINS else c for c in changes
    ]


@lru_cache(maxsize=1024)  # a grant tends to be copied from policy to policy
def _of_path(access: str, path: str) -> tuple[Risk, ...]:
    problems = PROBLEMS[access](path)
    if named := tuple(
        Risk(rule, message) for rule, message, _ in problems if rule.code in _COUNTED
    ):
        return named
    if why := doubt(access, path):
        reason = f"{quoted(path)} is not a known routine place: {why}; {_declare(access)}"
        return (Risk(risk_rules.UNKNOWN_PLACE, reason),)
    return ()


def _of_port(port: int) -> list[Risk]:
    if port in places.ROUTINE_PORTS:
        return []
    reason = f"{port} is not a known routine port; {_declare('ports')}"
    named = [Risk(fault.rule, fault.message) for fault in port_faults([port])]
    return named or [Risk(risk_rules.UNKNOWN_PORT, reason)]


def _of_cap(cap: str, value: int | None) -> list[Risk]:
    faults = [] if value is None else cap_faults({cap: value})
    if not faults and is_uncapped(cap, value):
        return [Risk(risk_rules.CAP_REMOVED, f"there is no longer a cap on {CAP_NAMES[cap]}")]
    return [Risk(fault.rule, fault.message) for fault in faults]


def _declare(key: str) -> str:
    return f"if it is one for you, add it to routine.{key} in the settings"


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
