"""The advice that a gain triggers. No setting has a say: a change could have written it."""

from collections.abc import Iterable

from sharness_lint.core.change import GAINS, Change, Risk
from sharness_lint.core.entry import Table
from sharness_lint.core.source import Pointer
from sharness_lint.formats.v0 import advice_rules as rules
from sharness_lint.formats.v0.advice import DEFAULT_ADVICE, advise, may_overlap, overlaps
from sharness_lint.formats.v0.values import CAPS, PATH_LISTS, PORTS

_COUNTED = DEFAULT_ADVICE | {rules.COVERS_SECRET.code}


def with_risks(changes: Iterable[Change], grants: Table) -> list[Change]:
    """The same changes, each gain with the rules that it triggers in the new policy."""
    listed = list(changes)
    risks = _risks(grants) if any(change.effect in GAINS for change in listed) else {}
    return [_weighed(c, risks.get(c.pointer, {})) if c.effect in GAINS else c for c in listed]


def _weighed(gain: Change, risks: dict[str, Risk]) -> Change:
    return gain._replace(risks=tuple(risks.values()), is_routine=not risks)


def _risks(grants: Table) -> dict[Pointer, dict[str, Risk]]:
    files, ports = {access: grants[access] for access in PATH_LISTS}, grants["network"]
    policy = {
        "id": "",
        "files": files,
        "network": ports if ports == "none" else {PORTS[1]: ports},
        "process": {cap: grants[cap] for cap in CAPS if cap in grants},
    }
    found = [(fault, fault.pointer) for fault in advise(policy, _COUNTED)]
    # Either end of an overlap can be the new one.
    if files["write"] and may_overlap(files) and (pairs := list(overlaps(files))):
        first = {(a, path): i for a in files for i, path in reversed(list(enumerate(files[a])))}
        found += [(fault, ("files", other[0], first[other])) for fault, other in pairs]
    risks: dict[Pointer, dict[str, Risk]] = {}
    for fault, pointer in found:
        if fault.rule.code in _COUNTED:
            risks.setdefault(pointer, {}).setdefault(
                fault.rule.code, Risk(fault.rule, fault.message)
            )
    return risks
