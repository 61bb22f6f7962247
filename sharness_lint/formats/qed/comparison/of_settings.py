"""Whether a change to a config's settings lets an agent do more. It works on the lock's tables."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from sharness_lint.core.change import Change, Verdict, overall
from sharness_lint.core.entry import Table
from sharness_lint.core.source import Pointer
from sharness_lint.formats.qed.config.settings import AXES, SETTINGS, direction, more, setting_name
from sharness_lint.formats.qed.dotted import Path, flatten, spell_key, spell_value
from sharness_lint.formats.qed.vocabulary import is_softer

Pointers = Mapping[Path, Pointer]

_CAPS = ("delegation", "budget_caps")
_ISSUERS = ("delegation", "issuers")
_SWITCH = ("admin", "self_governed")
UNLISTED = "*"


def list_settings(table: Table, effect: Verdict, lead: str, pointers: Pointers) -> list[Change]:
    """The mode and every setting that a table holds."""
    mode = table["mode"]
    changes = [Change(effect, "mode", f"{lead} mode {mode}", None, mode, ("mode",))]
    for path, value in flatten(table.get("settings", {})):
        text = f"{lead} {spell_key(path)} {spell_value(value)}"
        changes.append(Change(effect, _field(path), text, None, value, pointers.get(path, path)))
    return changes


def compare_settings(old: Table, new: Table, pointers: Pointers) -> Iterator[Change]:
    if (was := old["mode"]) != (now := new["mode"]):
        effect: Verdict = "wider" if is_softer("mode", now, than=was) else "narrower"
        yield Change(effect, "mode", f"mode {was} -> {now}", was, now, ("mode",))
    before, after = _Side(old.get("settings", {})), _Side(new.get("settings", {}))
    for path in sorted(before.values.keys() | after.values.keys()):
        was, now = before.value(path), after.value(path)
        if was != now and path[: len(_CAPS)] != _CAPS:
            effect, aside = _effect(path, before, after)
            text = f"{spell_key(path)} {_spell(was)} -> {_spell(now)}{aside}"
            yield Change(effect, _field(path), text, was, now, pointers.get(path, path))
    old_caps, new_caps = before.table(_CAPS), after.table(_CAPS)
    for group, effect in budget_effects(old_caps, new_caps):
        path = (*_CAPS, group)
        text = f"{spell_key(path)} {_spell_cap(old_caps, group)} -> {_spell_cap(new_caps, group)}"
        yield Change(effect, ".".join(_CAPS), text, old_caps.get(group), new_caps.get(group), path)


class _Side:
    def __init__(self, settings: Table) -> None:
        self._settings = settings
        self.values = dict(flatten(settings))
        # qed pools the scopes of all issuers.
        self.scopes: dict[str, set[str]] = {}
        for issuer in self.table(_ISSUERS).values():
            for group, scopes in issuer.get("scopes_by_group", {}).items():
                self.scopes.setdefault(group, set()).update(scopes)

    def table(self, path: Path) -> Table:
        table = self._settings
        for key in path:
            table = table.get(key, {})
        return table

    def lacks_owner_of(self, path: Path) -> bool:
        """Whether the path is of an adapter or an issuer that this side does not have."""
        owners = [above for above in (("adapters",), _ISSUERS) if path[: len(above)] == above]
        return any(path[len(above)] not in self.table(above) for above in owners)

    def value(self, path: Path) -> Any:
        default = None if self.lacks_owner_of(path) else SETTINGS[setting_name(path)].default
        return self.values.get(path, default)


def _effect(path: Path, old: _Side, new: _Side) -> tuple[Verdict, str]:
    """With an aside, where the two values alone do not explain it."""
    name = setting_name(path)
    is_scopes = name.endswith("scopes_by_group.*") and old.table(_ISSUERS) and new.table(_ISSUERS)
    if is_scopes and not new.scopes:
        return "wider", "; with no group listed, any scope is granted"
    if is_scopes and not old.scopes:
        return "narrower", "; with no group listed, any scope was granted"
    added, removed = old.lacks_owner_of(path), new.lacks_owner_of(path)
    if added or removed:
        return direction(added, removed), ""
    if is_scopes:
        return more(old.scopes.get(path[-1], ()), new.scopes.get(path[-1], ())), ""
    # Across the switch, only the switch itself counts.
    if path[0] == "admin" and path != _SWITCH and old.value(_SWITCH) != new.value(_SWITCH):
        return "equal", ""
    return SETTINGS[name].order(old.value(path), new.value(path)), ""


def _field(path: Path) -> str:
    return setting_name(path).partition(".*")[0]


def _spell(value: object) -> str:
    return "unset" if value is None else spell_value(value)


def _spell_cap(caps: Table, group: str) -> str:
    limits = {key: value for key, value in cap_of(caps, group).items() if value}
    return (spell_value(limits) if limits else "no cap") + ("" if group in caps else " (unlisted)")


def cap_of(caps: Table, group: str) -> Table:
    """The cap of a caller who is in this group alone."""
    if not caps:
        return {}
    cap: Table = caps.get(group) or caps.get(UNLISTED) or {"steps": 1}
    return cap


def budget_effects(old: Table, new: Table) -> Iterator[tuple[str, Verdict]]:
    """Each group whose cap was edited, with the effect.

    With no caps at all, nothing is capped. Otherwise a caller gets, on each axis, the highest
    number among their listed groups; with none listed, the cap of "*"; and without that, one step.
    Only then does 0 come to mean no cap.
    """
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
