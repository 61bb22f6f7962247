"""Risk that shows only beside the other policies and the launches."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property

from sharness_lint.core.change import GAINS, Change, PolicyReview, Risk
from sharness_lint.core.entry import Entry
from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import relative, starts_of
from sharness_lint.core.text import needs_no_escape, word
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.formats.v0 import risk_rules
from sharness_lint.formats.v0.hazards import usual_spelling
from sharness_lint.formats.v0.routine import is_software, shows_risk
from sharness_lint.formats.v0.values import PATH_LISTS

_FEW = 10


class _Paths(dict[str, list[str]]):
    """Paths, each with the policies or the launch files that use the path."""

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self)

    def below(self, folder: str) -> list[str]:
        prefix = folder.rstrip("/") + "/"
        end = prefix[:-1] + "0"  # the character after the slash
        return self._sorted[bisect_left(self._sorted, prefix) : bisect_left(self._sorted, end)]

    def at_or_above(self, path: str) -> list[str]:
        return [folder for folder in reversed(starts_of(path)) if folder in self]


class Context:
    """Adds the risks that other policies and launches cause. Indexes are built on demand."""

    def __init__(self, head: Snapshot, root: str) -> None:
        self._head, self._root = head, root
        self._agents = [entry for entry in head.found.entries if entry.path not in head.ceilings]
        self._has_risk = cache(self._has_risky_grant)
        self._asked: set[tuple[str, ...]] = set()
        self._listed = cache(self._index)
        self._held, self._shared = cache(self._risky_places_below), cache(self._sharers)

    def weighed(self, review: PolicyReview) -> PolicyReview:
        changes = [self._weighed(change, review.id) for change in review.changes]
        is_same = all(new is old for new, old in zip(changes, review.changes, strict=True))
        return review if is_same else review.with_changes(changes)

    def _weighed(self, gain: Change, name: str) -> Change:
        if not (gain.grant and gain.effect in GAINS and gain.grant.field in PATH_LISTS):
            return gain
        if gain.grant.value == "/":  # it holds everything, and its own rule says so
            return gain
        risks = list(self._risks(gain.grant.field, usual_spelling(gain.grant.value), name))
        return gain.with_risks([*gain.risks, *risks]) if risks else gain

    def _risks(self, access: str, path: str, name: str) -> Iterator[Risk]:
        for place, other in _first_of_another(self._held(access, path), name):
            reason = f"it holds {word(place)}, which policy {word(other)} uses"
            yield Risk(risk_rules.HOLDS_RISKY_PLACE, reason)
        if access == "write":
            read = self._read_by_launches
            for file in [*([path] if path in read else []), *read.below(path)][:1]:
                reason = f"the launch in {word(read[file][0])} reads {word(file)}"
                yield Risk(risk_rules.WRITES_POLICY, reason)
            for place, other in _first_of_another(self._shared("exec", path), name):
                reason = f"policy {word(other)}, which has a risky grant, runs {word(place)}"
                yield Risk(risk_rules.WRITES_PROGRAM, reason)
        writers = _first_of_another(self._shared("write", path), name) if access == "exec" else []
        if writers and self._has_risk(name):  # the same risk, when the write came first
            for place, other in writers:
                writes = f"policy {word(other)} writes {word(place)}"
                yield Risk(risk_rules.WRITES_PROGRAM, f"{writes}, and this one has a risky grant")

    def _risky_places_below(self, access: str, folder: str) -> list[tuple[str, str]]:
        listed = self._listed_near(folder)["read"]
        risky = (place for place in listed.below(folder) if shows_risk(access, folder, place))
        return _two_parties((place, name) for place in risky for name in listed[place])

    def _sharers(self, access: str, path: str) -> list[tuple[str, str]]:
        """Up to two policies with `access` near a path. Shared software such as /usr is skipped."""
        listed = self._listed_near(path)[access]
        near = () if is_software(path) else (*listed.at_or_above(path), *listed.below(path))
        places = (place for place in near if not is_software(place))
        holders = ((place, name) for place in places for name in listed[place])
        return _two_parties(own for own in holders if access == "write" or self._has_risk(own[1]))

    def _has_risky_grant(self, name: str) -> bool:
        return any(c.risks for entry in self._by_id[name] for c in entry.listing().changes)

    @cached_property
    def _by_id(self) -> dict[str, list[Entry]]:
        return grouped((entry.id, entry) for entry in self._agents)

    def _listed_near(self, path: str) -> dict[str, _Paths]:
        """For a few paths, only the policies that may be near are read. For many, all are, once."""
        _, top, *below = path.split("/")
        self._asked.add(words := (f'/{top}",', '"/",', (below or [top])[0]))
        is_few = len(self._asked) <= _FEW and needs_no_escape(path)
        return self._listed(words if is_few else ("",))

    def _index(self, words: tuple[str, ...]) -> dict[str, _Paths]:
        """The paths of each policy whose table has one of the words. Any access includes read."""
        found, spelled = {access: _Paths() for access in PATH_LISTS}, cache(usual_spelling)
        for entry in self._agents:
            if entry.kind == "policy" and not any(map(entry.text.__contains__, words)):
                continue
            for access, paths in (entry.estimate() or {}).items():
                for path in map(spelled, paths if access in PATH_LISTS else ()):
                    for granted in {access, "read"}:
                        found[granted].setdefault(path, []).append(entry.id)
        return found

    @cached_property
    def _read_by_launches(self) -> _Paths:
        """The policies and the locks that launches read, where we know the whole path."""
        if not (marked := self._head.found.paths(MENTIONS_LAUNCH)):
            return _Paths()
        from sharness_lint.engine.inventory.launches.files import files_of
        from sharness_lint.launches.files import read_by_launches

        files = files_of(self._head.tree, self._root)
        parts = ((f, part) for f in marked for part in files.parts(relative(f, self._root)))
        read = ((path, file) for file, part in parts for path in read_by_launches(part))
        return _Paths(grouped((usual_spelling(path), relative(file)) for path, file in read))


def _two_parties(holders: Iterator[tuple[str, str]]) -> list[tuple[str, str]]:
    """The first holders of two different ids, so that one is never the policy under review."""
    found: dict[str, str] = {}
    for place, name in holders:
        found.setdefault(name, place)
        if len(found) == 2:
            break
    return [(place, name) for name, place in found.items()]


def _first_of_another(holders: list[tuple[str, str]], name: str) -> list[tuple[str, str]]:
    return [holder for holder in holders if holder[1] != name][:1]
