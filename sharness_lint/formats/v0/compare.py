"""The order "grants no more than", as the changes between two policies' tables."""

from collections.abc import Iterator
from math import inf
from typing import Any

from sharness_lint.core.change import (
    CAP_NAMES,
    Change,
    Comparison,
    Grant,
    Verdict,
    comparison,
    is_uncapped,
    remark,
    spell_cap,
)
from sharness_lint.core.entry import Table
from sharness_lint.core.source import Pointer, first_places
from sharness_lint.core.text import word
from sharness_lint.formats.v0.coverage import Coverage
from sharness_lint.formats.v0.risk import weighed
from sharness_lint.formats.v0.values import CAPS, PATH_LISTS, PORTS

# Write and exec each include read.
GRANTED_BY = {"read": PATH_LISTS, "write": ("write",), "exec": ("exec",)}


def compare_grants(old: Table, new: Table) -> Comparison:
    changes = [*_paths(old, new), *_network(old["network"], new), *_caps(old, new)]
    if not changes and old["hash"] != new["hash"]:
        changes.append(remark("notes or order changed, same access"))
    return comparison(weighed(changes, new))


def list_grants(grants: Table, effect: Verdict) -> Comparison:
    """All that a policy grants, as gained when it is added or as lost when it is removed."""
    listed = [
        Grant(access, *placed)
        for access in PATH_LISTS
        for placed in first_places(grants[access], ("files", access)).items()
    ]
    if (ports := grants["network"]) != "none":
        listed += [Grant("port", *placed) for placed in first_places(ports, PORTS).items()]
        listed.append(Grant("udp", None, PORTS))
    if effect != "wider":
        return Comparison(effect, [_loss(grant, grants) for grant in listed])
    gains = [_gain(grant, f"+ {grant.text}", grants) for grant in listed]
    caps = (Grant(cap, grants[cap], ("process", cap)) for cap in CAPS if cap in grants)
    gains += [_gain(cap, cap.text, grants) for cap in caps]
    # A cap grants nothing. It is a gain only where it looks like a limit and is none.
    changes = [c for c in weighed(gains, grants) if c.risks or c.field not in CAPS]
    return Comparison(effect, comparison(changes).changes)


def _gain(grant: Grant, text: str, grants: Table, old: object = None) -> Change:
    field = "network" if grant.field in ("port", "udp") else grant.field
    new = grants["network"] if grant.field == "udp" else grant.value
    return Change("wider", field, text, old, new, grant.pointer, grant=grant)


def _loss(grant: Grant, grants: Table) -> Change:
    gain = _gain(grant, f"- {grant.text}", grants)
    return Change("narrower", gain.field, gain.text, gain.new)


def _paths(old: Table, new: Table) -> Iterator[Change]:
    for access in ("write", "exec", "read"):
        if old[access] == new[access]:
            continue
        for path, pointer, entry in _only_in(new, old, access):
            text = f"+ {access} {word(path)}"
            if not entry:
                yield _gain(Grant(access, path, pointer), text, new)
            else:
                under = f"under {word(entry)}, unless it is a symlink"
                aside = "already granted by another list" if entry == path else under
                yield Change("equal", access, f"{text} ({aside})", None, path, pointer)
        for path, _, entry in _only_in(old, new, access):
            aside = f" (still granted by {word(entry)})" if entry else ""
            text = f"- {access} {word(path)}{aside}"
            yield Change("equal" if entry else "narrower", access, text, path)


def _only_in(grants: Table, other: Table, access: str) -> Iterator[tuple[str, Pointer, str | None]]:
    """Each path that the other side does not list, its place, and what covers it there."""
    if unlisted := set(grants[access]).difference(other[access]):
        coverage = Coverage([path for source in GRANTED_BY[access] for path in other[source]])
        for path, pointer in first_places(grants[access], ("files", access)).items():
            if path in unlisted:
                yield path, pointer, coverage.covering(path)


def _network(old: Any, grants: Table) -> Iterator[Change]:
    if old == (new := grants["network"]):
        return
    before, after = ({} if own == "none" else first_places(own, PORTS) for own in (old, new))
    for port in sorted(after.keys() - before):
        yield _gain(Grant("port", port, after[port]), f"+ port {port}", grants)
    for port in sorted(before.keys() - after):
        yield Change("narrower", "network", f"- port {port}", port)
    # Any port list, even an empty one, leaves UDP open.
    if old == "none" != new:
        text = '+ UDP and DNS (the network was "none")'
        yield _gain(Grant("udp", None, PORTS), text, grants, old)
    elif new == "none" != old:
        text = '- UDP and DNS (the network is now "none")'
        yield Change("narrower", "network", text, old, new, ("network",))


def _caps(old: Table, new: Table) -> Iterator[Change]:
    for cap in CAPS:
        was, now = old.get(cap), new.get(cap)
        if was != now and (before := limit_of(old, cap)) != (after := limit_of(new, cap)):
            text = f"{CAP_NAMES[cap]} {spell_cap(cap, was)} -> {spell_cap(cap, now)}"
            pointer = () if now is None else ("process", cap)
            if after > before:
                yield _gain(Grant(cap, now, pointer), text, new, was)
            else:
                yield Change("narrower", cap, text, was, now, pointer)


def limit_of(grants: Table, cap: str) -> float:
    return inf if is_uncapped(cap, grants.get(cap)) else grants[cap]
