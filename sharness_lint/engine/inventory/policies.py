"""Examining one file: its role and, if it is a policy, its faults and its entry."""

import os
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from sharness_lint.core.entry import Entry
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.tally import ERRORS_ONLY, Selection
from sharness_lint.engine.inventory.detect import is_quotable, name_in, recognise
from sharness_lint.engine.inventory.model import Inventory
from sharness_lint.engine.options import Options
from sharness_lint.engine.rules import Selectors
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.detect import Kind
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.verify import LFS_POINTER, LINKED_OUT
from sharness_lint.pins.marks import has_mark
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import YAML_ENDINGS
from sharness_lint.project.reads import reason, search_text
from sharness_lint.project.settings.model import Guardrail
from sharness_lint.project.trees.tree import Tree

if TYPE_CHECKING:
    from sharness_lint.engine.inventory.guardrails import Guardrails


class Examiner:
    def __init__(
        self,
        tree: Tree,
        options: Options,
        selectors: Selectors,
        locking: Collection[str],
        guarding: "Guardrails | None",
        *,
        compact: bool,
        read: type[PolicyFile],
    ) -> None:
        self._tree = tree
        self._options = options
        self._selectors = selectors
        self._locking = locking  # the roots of the projects whose entries meet a lock
        self._guarding = guarding
        self._compact = compact
        self._read = read

    def examine(self, found: Inventory, target: Target) -> None:
        guardrails = self._guarding.guardrails(target) if self._guarding else []
        is_wanted = target.linted or target.site.project.root in self._locking
        try:
            kind, file, content = recognise(self._tree, target, self._read)
            if (
                kind == "pointer"
                and (target.site.project.is_locked or guardrails)
                and target.locked
            ):
                self._report_pointer(found, target)
            elif not file:
                self._search(found, target, content)
        except OSError as error:
            self._unreadable(found, target, error, is_wanted)
            return
        if not file:
            return
        if kind == "template":
            if target.linted and not target.is_excluded():
                found.roles[target.path] = "template"
        elif target.is_excluded():
            if target.site.settings.excludes(target.path):  # and not only outside this run
                found.excluded[target.path] = kind, name_in(kind, file)
            if guardrails:  # nested settings cannot take it out from under them
                _, faults = self._judge(found, target, kind, file, ERRORS_ONLY, guardrails)
                self._report(found, target, file, faults, ERRORS_ONLY)
        elif is_wanted or guardrails or (self._guarding and target.site.is_guarded):
            self._check(found, target, kind, file, guardrails)
        else:
            found.roles[target.path] = "unread policy"

    def _search(self, found: Inventory, target: Target, content: Iterable[bytes]) -> None:
        is_searched = self._options.pins and self._locking and target.is_searched()
        if is_searched and search_text(content, has_mark) and not target.is_excluded():
            found.roles[target.path] = "mentions pins"

    def _report_pointer(self, found: Inventory, target: Target) -> None:
        if target.site.project.root in self._locking and not target.excluded:
            found.tally.add(target.path, [LFS_POINTER])
            found.refused |= {("policy", None), ("level", None)}

    def _unreadable(self, found: Inventory, target: Target, error: OSError, wanted: bool) -> None:
        if target.is_excluded() or (
            isinstance(error, IsADirectoryError) and target.kind != "folder"
        ):
            return
        if not (target.by_name and wanted):
            if target.kind == "file":
                found.roles[target.path] = "unsearched"
            return
        if target.kind == "folder":
            message = "cannot list the folder"
        elif target.kind == "link" and not self._tree.kind(self._tree.resolve(target.path) or ""):
            message = "cannot follow the link: it leads to no file"
        else:
            message = f"cannot read the file: {reason(error)}"
        help = "make it readable, or `exclude` it in the settings"
        found.tally.add(target.path, [Fault(rules.UNREADABLE_FILE, message, help)])
        found.roles[target.path] = "policy"
        found.refused |= {("policy", None), ("level", None)}

    def _check(
        self,
        found: Inventory,
        target: Target,
        kind: Kind,
        file: PolicyFile,
        guardrails: Sequence[Guardrail],
    ) -> None:
        path, project, settings = target.path, target.site.project, target.site.settings
        advised = target.linted and self._options.advice
        selection = self._selectors.of(settings).selection(path) if advised else ERRORS_ONLY
        entry, faults = self._judge(found, target, kind, file, selection, guardrails)
        found.roles[path] = "level document" if kind == "level" and entry else "policy"
        if not path.isascii() and not _is_utf_8(relative(path)):
            help = "rename it; reports and other systems cannot spell this name"
            faults.append(Fault(rules.UNREADABLE_FILE, "the name is not UTF-8", help, span=(0, 0)))
        meets_lock = entry and target.locked and project.root in self._locking
        if meets_lock and target.kind == "link" and not self._tree.holds(path, project.root):
            found.tally.add(path, [LINKED_OUT])
            entry = None
        if faults:
            self._report(found, target, file, faults, selection)
        if not entry and target.named and path.endswith(YAML_ENDINGS):
            found.notes.append(f"{relative(path)}: read as JSON, since no qed.yaml lists it")
        if entry and target.locked:
            found.entries.append(entry)
            if self._compact:
                entry.compact()
        elif target.locked:
            name = name_in(kind, file)  # of a broken file, not even the kind is sure
            found.refused |= {("policy", name), ("level", name)}
            if name:
                found.broken[path] = kind, name

    def _report(
        self,
        found: Inventory,
        target: Target,
        file: PolicyFile,
        faults: list[Fault],
        selection: Selection,
    ) -> None:
        file.quotable = is_quotable(self._tree, target)
        found.tally.add(target.path, faults, file, selection)

    def _judge(
        self,
        found: Inventory,
        target: Target,
        kind: Kind,
        file: PolicyFile,
        selection: Selection,
        guardrails: Sequence[Guardrail],
    ) -> tuple[Entry | None, list[Fault]]:
        """The entry of a valid policy, and the faults that no exception excuses."""
        guard = self._guarding and (guardrails or target.site.is_guarded) and self._guarding.guard
        entry: Entry | None
        if kind == "level":
            from sharness_lint.formats.levels.document import read_document, refusal

            if target.named and not self._options.named_levels:
                return None, [refusal(file)]
            entry, faults = read_document(file, target.path)
        else:
            accepted, advice = file.accepted(), selection.selected
            entry = PolicyEntry.of(accepted, target.path) if accepted else None
            if guard and entry:  # an exception is in use even if its rule is not shown
                advice |= guard.advice_to_excuse(target.site, entry.id)
            faults = file.faults(accepted, advice)
        if guard and entry:
            faults, used, excused = guard.judge(target.site, entry, guardrails, faults)
            found.used_exceptions |= used
            found.tally.suppressed += excused
        return entry, faults


def _is_utf_8(name: str) -> bool:
    """Whether a name's bytes are UTF-8, whatever the locale took them for."""
    data = os.fsencode(name)
    return data.decode(errors="replace").encode() == data
