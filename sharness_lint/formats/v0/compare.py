"""The order "grants no more than", as the changes between two policies' tables."""

from collections.abc import Iterator
from math import inf
from typing import Any

from sharness_lint.core.change import Change, Comparison, Verdict, comparison, remark
from sharness_lint.core.entry import Table
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import word
from sharness_lint.formats.v0.coverage import Coverage
from sharness_lint.formats.v0.risk import with_risks
from sharness_lint.formats.v0.values import CAPS, PATH_LISTS, PORTS

# Write and exec each include read.
GRANTED_BY = {"read": PATH_LISTS, "write": ("write",), "exec": ("exec",)}
CAP_NAMES = {"max_memory_mb": "memory", "max_pids": "processes"}


def compare_grants(old: Table, new: Table) -> Comparison:
    changes = [*_paths(old, new), *_network(old["network"], new["network"]), *_caps(old, new)]
    if not changes and old["hash"] != new["hash"]:
        changes.append(remark("notes or order changed, same access"))
    return comparison(with_risks(changes, new))


def list_grants(grants: Table, effect: Verdict) -> Comparison:
    """All that a policy grants, as gained when it is added or as lost when it is removed."""
    ports = grants["network"]
    items: list[tuple[str, str, Any, Pointer]] = [
        (access, f"{access} {word(path)}", path, ("files", access, index))
        for access in PATH_LISTS
        for path, index in _first_places(grants[access]).items()
    ]
    if ports != "none":
        items += [("network", f"port {p}", p, (*PORTS, i)) for p, i in _first_places(ports).items()]
        items.append(("network", "UDP and DNS", ports, PORTS))
    if effect != "wider":
        return Comparison(
            effect, [Change(effect, field, f"- {text}", old) for field, text, old, _ in items]
        )
    gains = [Change(effect, field, f"+ {text}", None, new, at) for field, text, new, at in items]
    for cap in (cap for cap in CAPS if cap in grants):
        # A cap grants nothing. It is a gain only where it looks like a limit and is none.
        text = f"{CAP_NAMES[cap]}: {spell_cap(grants, cap)}"
        gains.append(Change(effect, cap, text, None, grants[cap], ("process", cap)))
    changes = [c for c in with_risks(gains, grants) if c.risks or c.field not in CAPS]
    return Comparison(effect, comparison(changes).changes)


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
            text = f"+ {access} {word(path)}"
            if entry == path:
                text += " (already granted by another list)"
            elif entry:
                text += f" (under {word(entry)}, unless it is a symlink)"
            effect: Verdict = "equal" if entry else "wider"
            yield Change(effect, access, text, None, path, ("files", access, index))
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


def _network(old: Any, new: Any) -> Iterator[Change]:
    if old == new:
        return
    before, after = ({} if ports == "none" else _first_places(ports) for ports in (old, new))
    for port in sorted(after.keys() - before):
        yield Change("wider", "network", f"+ port {port}", None, port, (*PORTS, after[port]))
    for port in sorted(before.keys() - after):
        yield Change("narrower", "network", f"- port {port}", port)
    # Any port list, even an empty one, leaves UDP open.
    if old == "none" != new:
        yield Change("wider", "network", '+ UDP and DNS (the network was "none")', old, new, PORTS)
    elif new == "none" != old:
        text = '- UDP and DNS (the network is now "none")'
        yield Change("narrower", "network", text, old, new, ("network",))


def _caps(old: Table, new: Table) -> Iterator[Change]:
    for cap in CAPS:
        before, after = limit_of(old, cap), limit_of(new, cap)
        if before != after:
            effect: Verdict = "wider" if after > before else "narrower"
            text = f"{CAP_NAMES[cap]} {spell_cap(old, cap)} -> {spell_cap(new, cap)}"
            yield Change(effect, cap, text, old.get(cap), new.get(cap), _cap_pointer(new, cap))


def _cap_pointer(grants: Table, cap: str) -> Pointer:
    return ("process", cap) if cap in grants else ()


def limit_of(grants: Table, cap: str) -> float:
    """The cap as a number. 0 is no cap on memory, but the tightest cap on processes."""
    limit: float = grants.get(cap, inf)
    return inf if limit == 0 and cap == "max_memory_mb" else limit


def spell_cap(grants: Table, cap: str) -> str:
    limit = limit_of(grants, cap)
    return "no cap" if limit == inf else f"{limit} MiB" if cap == "max_memory_mb" else str(limit)
