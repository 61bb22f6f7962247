"""Which policy a launch starts, on one side of a change."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from sharness_lint.core.entry import Entry
from sharness_lint.core.paths import common_ending
from sharness_lint.core.source import Span
from sharness_lint.core.text import short_hash
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.paths import entry_at
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.formats import DOCUMENT_KINDS, document_type
from sharness_lint.formats.detect import kind_of
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.pins.launch import PINNED, Launch, Program, by_default
from sharness_lint.pins.text import digits_of
from sharness_lint.project.trees.links import holds

IS_EXCLUDED, NOT_LOCKED = "is excluded", "is not locked"
NOT_FOUND = "cannot be found in the repository"
LONGEST_SHOWN = 200  # characters of a name or a command
_EXACT = 1000  # the closeness of a path that counts from the launcher's folder or the project's


class Started(NamedTuple):
    path: str  # of the file with the launch
    line: int
    launch: Launch
    entry: Entry | None = None  # None: it cannot be told
    flaw: str = ""  # why no review vouches for that policy
    closeness: int = 0  # how many names of the policy's path the launch spells
    calls: "Started | None" = None  # the launch in the script that this line calls
    steers: "Started | None" = None  # the launch for which this line chooses the file

    @property
    def name(self) -> str:
        if self.entry:
            return self.entry.id
        launch = self.launch
        written = " ".join((launch.locked_id or launch.policy or short_hash(launch.digits)).split())
        plain = written if "{" in written else written.rstrip("}]")  # the end of a list
        return (
            plain.strip("\"'")[:LONGEST_SHOWN]
            or f"no {'config' if launch.program == 'qed' else 'policy'}"
        )

    @property
    def identity(self) -> Hashable:
        if self.entry:
            return self.entry.key
        launch = self.launch
        return re.sub(r"""[{}"']""", "", launch.policy), launch.pin, launch.digits, launch.locked_id

    def moved_to(self, file: TextFile, span: Span, **details: Any) -> "Started":
        """The same launch, as a line elsewhere brings it about. `details` are fields of Launch."""
        launch = self.launch._replace(span=span, **details)
        return self._replace(path=file.path, line=file.line_at(span[0]), launch=launch)

    @property
    def names_a_folder_too(self) -> bool:
        """Whether more than its file's name ties it to its policy."""
        return self.closeness > 1

    @property
    def is_unpinned(self) -> bool:
        """A hash that is looked up in the lock can follow the same variable as the path."""
        follows_the_path = self.launch.locked_id and self.launch.has_variable
        is_pinned = self.launch.pin == PINNED and not follows_the_path
        return self.launch.program == "launcher" and not is_pinned

    @property
    def is_steerable(self) -> bool:
        """Whether other lines can decide its policy: neither a pin nor an exact path fixes it."""
        return self.is_unpinned and (self.closeness != _EXACT or self.launch.has_variable)


class Policies:
    def __init__(self, side: Snapshot, ceilings: Container[str]) -> None:
        self._side, self._ceilings = side, ceilings
        self._read: dict[str, Entry | None] = {}

    @cached_property
    def by_digits(self) -> dict[str, Entry]:
        entries = self._side.found.entries
        return {digits_of(digest): entry for entry in entries for _, digest in entry.hashes()}

    @cached_property
    def _by_id(self) -> dict[str, list[Entry]]:
        found = defaultdict(list)
        for entry in self._side.found.entries:
            found[entry.id].append(entry)
        return found

    @cached_property
    def has_bundles(self) -> bool:
        return any(entry.kind not in DOCUMENT_KINDS for entry in self._side.found.entries)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._side.tree.files(self._side.top):
            found[os.path.basename(path)].append(path)
        return found

    def started(self, file: TextFile, launch: Launch) -> Started | None:
        """None if it turns out to be another program's flag."""
        candidates = (self._in_folder(file.path, name, launch) for name in launch.files()[:8])
        closeness, named = next((found for found in candidates if found[1]), (0, []))
        pinned = [self.by_digits[launch.digits]] if launch.digits in self.by_digits else []
        locked = self._by_id.get(by_default(launch.locked_id), [])
        pinned += [e for e in locked if self._side.project_of(e).root == file.root] or locked
        if not (named or launch.is_certain):
            return None
        line = file.line_at(launch.span[0])
        # Best is a policy that both the path and the pin name; then a clear path; then the pin.
        agreed = [entry for entry in named if any(entry.hash == own.hash for own in pinned)]
        entries = agreed or (named if len({entry.hash for entry in named}) == 1 else pinned)
        if not entries or len({entry.hash for entry in entries}) > 1:
            return Started(file.path, line, launch, None, NOT_FOUND)
        flaw = self._flaw(entries[0])
        # `check` holds a pin to its policy only where the two stand side by side.
        is_checkable = launch.is_pin_indirect and launch.pin == PINNED and not flaw
        if is_checkable and named and not agreed and entries[0].kind == PolicyEntry.kind:
            flaw = "is not the policy that its pin names"
        return Started(file.path, line, launch, entries[0], flaw, closeness)

    def files_ending_like(self, written: str) -> list[str]:
        """The files whose paths end most like a written one."""
        written = written.replace("/", os.sep)
        paths = self._by_name.get(os.path.basename(written), [])
        best = max((common_ending(path, written) for path in paths), default=0)
        return [path for path in paths if common_ending(path, written) == best]

    def _flaw(self, entry: Entry) -> str:
        site = self._side.site(entry.path)
        if entry not in self._side.entries_in(entry.path):
            return IS_EXCLUDED if site.settings.excludes(entry.path) else NOT_LOCKED
        if entry.path in self._ceilings:
            return "is a ceiling"
        return "" if self._side.project_of(entry).is_locked else NOT_LOCKED

    def _in_folder(self, launcher: str, written: str, launch: Launch) -> tuple[int, list[Entry]]:
        """The policies that a path may name. Those in the launch's working folder come first."""
        if launch.folder and not written.startswith("/"):
            joined = posixpath.normpath(f"{launch.folder}/{written}")
            closeness, entries = self._named(launcher, joined, launch.program)
            if closeness > posixpath.normpath(written).count("/") + 1:
                return closeness, entries
        return self._named(launcher, written, launch.program)

    def _named(self, launcher: str, written: str, program: Program) -> tuple[int, list[Entry]]:
        """The policies whose paths end most like a written one, and how many names they share."""
        if program == "qed" and not self.has_bundles:  # as for most programs' --config
            return 0, []
        side, written = self._side, written.replace("\\", "/").replace("/", os.sep)
        starts = dict.fromkeys(
            [os.path.dirname(launcher), side.site(launcher).project.root, side.top]
        )
        exact = (os.path.normpath(os.path.join(start, written)) for start in starts)
        name = os.path.basename(written)
        found = [(_EXACT, e) for p in exact if not os.path.isabs(written) and (e := self._at(p))]
        found += [
            (common_ending(p, written), e)
            for p in self._by_name.get(name, ())
            if (e := self._at(p))
        ]
        found += [
            (1, e) for entries in side.in_yaml.values() for e in entries if e.fragment[-1] == name
        ]
        wants_document = program != "qed"  # qed takes a bundle
        found = [(n, e) for n, e in found if (e.kind in DOCUMENT_KINDS) == wants_document]
        best = max((closeness for closeness, _ in found), default=0)
        return best, [entry for closeness, entry in found if closeness == best]

    def _at(self, path: str) -> Entry | None:
        """The policy at a path, even one that the inventory leaves out."""
        if path not in self._read:
            tree, self._read[path] = self._side.tree, entry_at(self._side, path)
            if not self._read[path] and holds(tree, path, tree.repos.top(path) or self._side.top):
                with suppress(OSError):
                    file = PolicyFile(tree.read(path, MAX_BYTES))
                    if (kind := kind_of(file)) in DOCUMENT_KINDS:
                        self._read[path] = document_type(kind).examine(file, path, frozenset())[0]
        return self._read[path]
