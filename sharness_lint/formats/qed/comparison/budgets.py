"""The order of `delegation.budget_caps`.

With no caps at all, nothing is capped. Otherwise a caller gets, on each axis, the highest number
among their listed groups; with none listed, the cap of "*"; and without that, one step. Only then
does 0 come to mean no cap.
"""

import math
from collections.abc import Iterator

from sharness_lint.core.change import Verdict, overall
from sharness_lint.core.entry import Table
from sharness_lint.formats.qed.config.settings import AXES, direction

UNLISTED = "*"


def cap_of(caps: Table, group: str) -> Table:
    """The cap of a caller who is in this group alone."""
    if not caps:
        return {}
    cap: Table = caps.get(group) or caps.get(UNLISTED) or {"steps": 1}
    return cap


def budget_effects(old: Table, new: Table) -> Iterator[tuple[str, Verdict]]:
    """Each group whose cap was edited, with the effect."""
    numbers = [cap.get(axis, 0) for cap in (*old.values(), *new.values()) for axis in AXES]
    has_order = all(type(number) is int and number >= 0 for number in numbers)
    partners = _Partners(old, new) if has_order else None
    for group in sorted({*old, *new, UNLISTED}):
        before, after = cap_of(old, group), cap_of(new, group)
        if old.get(group) == new.get(group) and (group != UNLISTED or before == after):
            continue
        effect = _alone(before, after) if partners else "mixed"
        if partners and effect != "wider" and partners.gain_with(group):
            effect = "mixed"
        yield group, effect


def _alone(before: Table, after: Table) -> Verdict:
    if before.get("currency") != after.get("currency") and before and after:
        return "mixed"
    limits = [(before.get(axis) or math.inf, after.get(axis) or math.inf) for axis in AXES]
    return overall(direction(now > was, now < was) for was, now in limits)


class _Partners:
    """What the other groups of a caller can make of an edit to one group's cap."""

    def __init__(self, old: Table, new: Table) -> None:
        self._old, self._new = (
            {group: cap for group, cap in caps.items() if group != UNLISTED} for caps in (old, new)
        )
        self._lowest = {
            axis: min((cap[axis] for cap in self._old.values() if cap.get(axis)), default=math.inf)
            for axis in AXES
        }
        self._uncapped = {axis for cap in self._new.values() for axis in AXES if not cap.get(axis)}

    def gain_with(self, group: str) -> bool:
        before, after = self._old.get(group, {}), self._new.get(group)
        if after is None:  # its number no longer stands above another group's 0
            return any(before.get(axis) for axis in self._uncapped)
        return any(not before.get(a) and after.get(a, 0) > self._lowest[a] for a in AXES)
