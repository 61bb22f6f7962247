"""The order "grants no more than", as the changes between two sets of grants."""

from collections.abc import Iterator
from math import inf
from typing import Any

from sharness_lint.changes import Change, Comparison, Verdict, comparison
from sharness_lint.text import word
from sharness_lint.v0.coverage import Coverage
from sharness_lint.v0.values import CAPS, PATH_LISTS

# A policy's table in the lock: the three lists, "network" as "none" or ports, and the caps.
Grants = dict[str, Any]

# Write and exec each include read.
_GRANTED_BY = {"read": PATH_LISTS, "write": ("write",), "exec": ("exec",)}
_CAP_NAMES = {"max_memory_mb": "memory", "max_pids": "processes"}


def compare_grants(old: Grants, new: Grants) -> Comparison:
    changes = [*_paths(old, new), *_network(old["network"], new["network"]), *_caps(old, new)]
    if not changes and old["hash"] != new["hash"]:
        changes.append(Change("equal", "other", "notes or order changed, same access"))
    return comparison(changes)


def list_grants(grants: Grants, effect: Verdict) -> list[Change]:
    """All that a policy grants, as gained when it is added or as lost when it is removed."""
    ports = grants["network"]
    items = [(a, f"{a} {word(path)}") for a in PATH_LISTS for path in dict.fromkeys(grants[a])]
    if ports != "none":
        items += [("network", f"port {port}") for port in dict.fromkeys(ports)]
        items.append(("network", "UDP and DNS"))
    items += [(cap, f"{_CAP_NAMES[cap]}: {_spell_cap(grants, cap)}") for cap in CAPS]
    sign = "+" if effect == "wider" else "-"
    return [Change(effect, field, f"{sign} {text}") for field, text in items]


def _paths(old: Grants, new: Grants) -> Iterator[Change]:
    for access in ("write", "exec", "read"):
        for path, entry in _only_in(new, old, access):
            text = f"+ {access} {word(path)}"
            if entry is None:
                yield Change("wider", access, text)
            elif entry == path:
                yield Change("equal", access, f"{text} (already granted by another list)")
            else:
                yield Change(
                    "equal", access, f"{text} (under {word(entry)}, unless it is a symlink)"
                )
        for path, entry in _only_in(old, new, access):
            text = f"- {access} {word(path)}"
            if entry is None:
                yield Change("narrower", access, text)
            else:
                yield Change("equal", access, f"{text} (still granted by {word(entry)})")


def _only_in(grants: Grants, other: Grants, access: str) -> Iterator[tuple[str, str | None]]:
    """Each entry that the other side does not list, with what covers it there."""
    listed = set(other[access])
    coverage = Coverage(path for source in _GRANTED_BY[access] for path in other[source])
    for path in dict.fromkeys(grants[access]):
        if path not in listed:
            yield path, coverage.covering(path)


def _network(old: Any, new: Any) -> Iterator[Change]:
    before, after = (set() if ports == "none" else set(ports) for ports in (old, new))
    yield from (Change("wider", "network", f"+ port {port}") for port in sorted(after - before))
    yield from (Change("narrower", "network", f"- port {port}") for port in sorted(before - after))
    # Any port list, even an empty one, leaves UDP open.
    if old == "none" != new:
        yield Change("wider", "network", '+ UDP and DNS (the network was "none")')
    elif new == "none" != old:
        yield Change("narrower", "network", '- UDP and DNS (the network is now "none")')


def _caps(old: Grants, new: Grants) -> Iterator[Change]:
    for cap in CAPS:
        before, after = _limit(old, cap), _limit(new, cap)
        if before != after:
            text = f"{_CAP_NAMES[cap]} {_spell_cap(old, cap)} -> {_spell_cap(new, cap)}"
            yield Change("wider" if after > before else "narrower", cap, text)


def _limit(grants: Grants, cap: str) -> float:
    """0 is no cap on memory, but the tightest cap on processes."""
    limit: float = grants.get(cap, inf)
    return inf if limit == 0 and cap == "max_memory_mb" else limit


def _spell_cap(grants: Grants, cap: str) -> str:
    limit = _limit(grants, cap)
    return "no cap" if limit == inf else f"{limit} MiB" if cap == "max_memory_mb" else str(limit)
