"""Which policy a launch starts."""

import json
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sharness_lint.core.entry import Entry
from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import relative
from sharness_lint.engine.inventory.detect import holding
from sharness_lint.engine.inventory.launches.files import full_path
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.formats.detect import entry_in
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.launches.commands import locked_id
from sharness_lint.launches.faults import is_pinned
from sharness_lint.launches.files import Files, Found
from sharness_lint.launches.model import PIN, SELF_CHECK, UNREAD, Launch, Part, Step
from sharness_lint.launches.parts.steps import PREFIXED_HASH
from sharness_lint.pins.keywords import has_mark, says_pinned
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import is_lock
from sharness_lint.project.trees.links import holds
from sharness_lint.project.trees.tree import Tree


class Started(NamedTuple):
    part: Part
    step: Step
    launch: Launch
    programs: tuple[str, ...]  # what runs inside
    entry: Entry | None  # None: we cannot tell which policy it is
    is_sure: bool  # a pin or an exact path names that policy, and not only a file's name

    @property
    def policy_name(self) -> str:
        return self.entry.id if self.entry else self.launch.policy_file or "?"

    @property
    def needs_a_pin(self) -> bool:
        """Whether the launch lacks a pin that it could have. `contain` needs a document's file."""
        is_of_a_file = bool(self.entry and self.entry.path)
        can_have_one = self.launch.verb == "run" or (self.launch.verb == "contain" and is_of_a_file)
        return can_have_one and not is_pinned(self.launch)


def may_hold_a_launch(data: bytes) -> bool:
    """Whether a file names a launcher or has a hash, which may be a pin."""
    return b"sha256:" in data or has_mark(data)


def launch_files(tree: Tree, root: str, targets: Sequence[Target]) -> list[str]:
    """The files that may hold a launch or a pin."""
    files = [target for target in targets if target.kind == "file" and not is_lock(target.path)]
    found = holding(tree, files, may_hold_a_launch)
    return [relative(target.path, root) for target in found]


class Launches:
    def __init__(self, tree: Tree, root: str, files: Files, entries: Sequence[Entry]) -> None:
        self.files, self._tree, self._root = files, tree, root
        self._by_hash = grouped((h, e) for e in entries for h in {h for _, h in e.hashes()})
        self._by_id = grouped((entry.id, entry) for entry in entries)
        self._by_key = grouped((e.fragment[-1], e) for e in entries if e.fragment)  # of a ConfigMap
        self._by_path = {entry.path: entry for entry in entries if not entry.fragment}
        self.stale_pins: list[tuple[str, Launch]] = []  # pins seen so far that match no policy
        self._at = cache(self._read)

    def in_files(self, paths: Iterable[str]) -> list[Started]:
        """The launches, as `list` shows them.

        A lone pin, as in Helm's values, is listed only if some launch's policy is uncertain.
        """
        found = [started for path in paths for started in self.in_file(path)]
        is_open = any(s.launch.verb in ("run", UNREAD) and not s.is_sure for s in found)
        hidden = (SELF_CHECK,) if is_open else (SELF_CHECK, PIN)
        return [self._with_document(s) for s in found if s.launch.verb not in hidden]

    def _with_document(self, started: Started) -> Started:
        """A `contain` launch with the repository's document that its pin or flags match, if any."""
        if not started.entry or started.entry.path:
            return started
        digest = started.launch.flags.get("expect_hash") or started.entry.hash
        return started._replace(entry=next(iter(self._pinned_by(digest)), started.entry))

    def _pinned_by(self, pin: str) -> list[Entry]:
        return self._by_hash.get(pin) or self._by_id.get(locked_id(pin), [])

    def in_file(self, path: str) -> Iterator[Started]:
        for part in self.files.parts(path):
            for step in part.steps:
                if step.launch and (started := self._started(part, step, step.launch)):
                    yield started

    def _started(self, part: Part, step: Step, launch: Launch) -> Started | None:
        programs = tuple(self.files.programs_in(launch.command, part))
        if launch.verb in ("contain", "shell"):
            return Started(part, step, launch, programs, _level_document(launch), is_sure=True)
        pin = launch.flags.get("expect_hash") or ""
        pinned = self._pinned_by(pin)
        if PREFIXED_HASH.fullmatch(pin) and not pinned:
            self.stale_pins.append((part.path, launch))
        if launch.verb == PIN:
            is_a_record = part.path.endswith(".json") and not says_pinned(step.key)
            if is_a_record or not pinned:
                return None
            programs = (step.variable or step.key,)
        named, is_exact = self._named(launch, part) if len(pinned) != 1 else ([], True)
        # The launcher refuses any policy but the pin's, so the pin decides.
        entries = [own for own in pinned if own in named] or self._nearest(pinned, part) or named
        entry = entries[0] if len({own.hash for own in entries}) == 1 else None
        return Started(part, step, launch, programs, entry, bool(pinned) or is_exact)

    def _nearest(self, entries: list[Entry], part: Part) -> list[Entry]:
        """Of several policies with one id, those that share most folders with the launch."""
        if len(entries) < 2:
            return entries
        paths = ([relative(entry.path, self._root), part.path] for entry in entries)
        shared = [len(posixpath.commonpath(pair)) for pair in paths]
        most = max(shared)
        return [entry for entry, length in zip(entries, shared, strict=True) if length == most]

    def _named(self, launch: Launch, part: Part) -> tuple[list[Entry], bool]:
        found = self.files.find(launch.policy_file, part) if launch.policy_file else Found()
        entries = list(filter(None, map(self._at, found.paths[:2])))
        entries = entries or self._by_key.get(posixpath.basename(launch.policy_file), [])
        fitting = [entry for entry in entries if (entry.kind in DOCUMENT_KINDS) != launch.is_qed]
        return (fitting if len(found.paths) <= 2 else []), found.is_exact

    def _read(self, path: str) -> Entry | None:
        """The policy at a path, even an excluded one."""
        full = full_path(self._root, path)
        if entry := self._by_path.get(full) or self._by_path.get(self._tree.resolve(full) or ""):
            return entry
        data = holds(self._tree, full, self._root) and self._tree.try_read(full, MAX_BYTES)
        return entry_in(data, full) if data else None


def _level_document(launch: Launch) -> Entry | None:
    """The level 5 document that the flags of `contain` or `shell` make."""
    flags = launch.flags
    caps = {name: flags[name] for name in ("memory_mb", "pids") if flags.get(name)}
    if launch.has_unread_flags or not all(map(str.isdecimal, caps.values())):
        return None
    program = posixpath.basename(launch.command[0].text) if launch.command else launch.verb
    start = "/" if flags["workspace"].startswith("$") else "/$PWD"
    contain = {
        "agent": flags["agent"] or program,
        "workspace": posixpath.normpath(posixpath.join(start, flags["workspace"])),
        "sites": flags["sites"],
        "secrets": flags.get("secrets", []),
        "profile": flags["profile"],
        **({"budget": {name: int(value[:16]) for name, value in caps.items()}} if caps else {}),
    }
    return entry_in(json.dumps({"pbp": 1, "level": 5, "contain": contain}).encode())
