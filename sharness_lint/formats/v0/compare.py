"""The order "grants no more than", as the changes between two policies' tables."""

from collections.abc import Iterator
from math import inf
from typing import Any

from sharness_lint.core.change import Change, Comparison, Verdict, comparison, remark
from sharness_lint.core.entry import Table
from sharness_lint.core.grant import CAP_NAMES, Grant, is_uncapped, spell_cap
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
        Grant(access, path, ("files", access, index))
        for access in PATH_LISTS
        for path, index in _first_places(grants[access]).items()
    ]
    if (ports := grants["network"]) != "none":
        listed += [Grant("port", port, (*PORTS, i)) for port, i in _first_places(ports).items()]
        listed.append(Grant("udp", None, PORTS))
    if effect != "wider":
        lost = [Change(effect, _field(g), f"- {g.text}", _value(g, grants)) for g in listed]
        return Comparison(effect, lost)
    listed += [Grant(cap, grants[cap], ("process", cap)) for cap in CAPS if cap in grants]
    gains = [
        _gain(grant, grant.text if grant.field in CAPS else f"+ {grant.text}", grants)
        for grant in listed
    ]
    # A cap grants nothing. It is a gain only where it looks like a limit and is none.
    changes = [c for c in weighed(gains, grants) if c.risks or c.field not in CAPS]
    return Comparison(effect, comparison(changes).changes)


def _gain(grant: Grant, text: str, grants: Table, old: object = None) -> Change:
    return Change(
        "wider", _field(grant), text, old, _value(grant, grants), grant.pointer, grant=grant
    )


def _field(grant: Grant) -> str:
    return "network" if grant.field in ("port", "udp") else grant.field


def _value(grant: Grant, grants: Table) -> object:
    return grants["network"] if grant.field == "udp" else grant.value


def _first_places(items: list[Any]) -> dict[Any, int]:
    """Each distinct item, in order, with the index where it first stands."""
    places: dict[Any, int] = {}
    for index, item in enumerate(items):
        places.setdefault(item, index)
    return places


def _paths(old: Table, new: Table) -> Iterator[Change]:
    for access in ("write", "exec", "read"):
        if old[access] == new[access]:
            continue
        for index, path, entry in _only_in(new, old, access):
            text, pointer = f"+ {access} {word(path)}", ("files", access, index)
            if not entry:
                yield _gain(Grant(access, path, pointer), text, new)
            else:
                under = f"under {word(entry)}, unless it is a symlink"
                aside = "already granted by another list" if entry == path else under
                yield Change("equal", access, f"{text} ({aside})", None, path, pointer)
        for _, path, entry in _only_in(old, new, access):
            aside = f" (still granted by {word(entry)})" if entry else ""
            yield Change(
                "equal" if entry else "narrower", access, f"- {access} {word(path)}{aside}", path
            )


def _only_in(grants: Table, other: Table, access: str) -> Iterator[tuple[int, str, str | None]]:
    """The index of each path that the other side does not list, the path, and what covers it."""
    if unlisted := set(grants[access]).difference(other[access]):
        coverage = Coverage([path for source in GRANTED_BY[access] for path in other[source]])
        for path, index in _first_places(grants[access]).items():
            if path in unlisted:
                yield index, path, coverage.covering(path)


def _network(old: Any, grants: Table) -> Iterator[Change]:
    if old == (new := grants["network"]):
        return
    before, after = ({} if ports == "none" else _first_places(ports) for ports in (old, new))
    for port in sorted(after.keys() - before):
        yield _gain(Grant("port", port, (*PORTS, after[port])), f"+ port {port}", grants)
    for port in sorted(before.keys() - after):
        yield Change("narrower", "network", f"- port {port}", port)
    # Any port list, even an empty one, leaves UDP open.
    if old == "none" != new:
        yield _gain(
            Grant("udp", None, PORTS), '+ UDP and DNS (the network was "none")', grants, old
        )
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
