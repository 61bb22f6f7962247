"""Examining one file: its role and, if it is a policy, its faults and its entry."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.tally import ERRORS_ONLY, Selection
from sharness_lint.engine.inventory.detect import LFS, is_quotable, recognise
from sharness_lint.engine.inventory.model import (
    MENTIONS_PINS,
    TEMPLATE,
    UNREAD,
    UNSEARCHED,
    Inventory,
    Run,
)
from sharness_lint.formats import document_type
from sharness_lint.formats.detect import Kind
from sharness_lint.formats.document import Examined
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.verify import LFS_POINTER, LINKED_OUT
from sharness_lint.pins.keywords import has_mark
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import YAML_ENDINGS
from sharness_lint.project.reads import reason, search_text
from sharness_lint.project.trees.links import holds

if TYPE_CHECKING:
    from sharness_lint.engine.inventory.guardrails import Guardrails
    from sharness_lint.project.settings.tables import Guardrail


class Examiner:
    def __init__(self, run: Run, guardrails: "Guardrails | None", *, compact: bool) -> None:
        self._run = run
        self._tree = run.tree
        self._guardrails = guardrails
        self._compact = compact

    def examine(self, found: Inventory, target: Target, read: type[PolicyFile]) -> None:
        project = target.site.project
        guardrails = self._guardrails.of(target) if self._guardrails else []
        is_wanted = target.linted or project.root in self._run.locking
        try:
            kind, file, content = recognise(self._tree, target, read)
            if kind == LFS and (project.is_locked or guardrails) and target.locked:
                self._report_pointer(found, target)
            elif not file:
                self._search(found, target, content)
        except OSError as error:
            self._unreadable(found, target, error, is_wanted)
            return
        if not file:
            return
        if kind == TEMPLATE:
            if target.linted and not target.is_excluded():
                found.roles[target.path] = TEMPLATE
        elif target.is_excluded():
            if target.site.settings.excludes(target.path):  # and not only outside this run
                found.excluded[target.path] = kind, document_type(kind).claimed_id(file)
            if guardrails:  # nested settings cannot take it out from under them
                _, faults = self._judge(found, target, kind, file, ERRORS_ONLY, guardrails)
                self._report(found, target, file, faults, ERRORS_ONLY)
        elif is_wanted or guardrails or (self._guardrails and target.site.is_guarded):
            self._check(found, target, kind, file, guardrails)
        else:
            found.roles[target.path] = UNREAD

    def _search(self, found: Inventory, target: Target, content: Iterable[bytes]) -> None:
        is_searched = self._run.needs.pins and self._run.locking and target.is_searched()
        if is_searched and search_text(content, has_mark) and not target.is_excluded():
            found.roles[target.path] = MENTIONS_PINS

    def _report_pointer(self, found: Inventory, target: Target) -> None:
        if target.site.project.root in self._run.locking and not target.excluded:
            found.tally.add(target.path, [LFS_POINTER])
            found.refuse_document(None)

    def _unreadable(self, found: Inventory, target: Target, error: OSError, wanted: bool) -> None:
        leads_to_folder = isinstance(error, IsADirectoryError) and target.kind != "folder"
        if target.is_excluded() or leads_to_folder:
            return
        if not (target.by_name and wanted):
            if target.kind == "file":
                found.roles[target.path] = UNSEARCHED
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
        found.refuse_document(None)

    def _check(
        self,
        found: Inventory,
        target: Target,
        kind: Kind,
        file: PolicyFile,
        rails: "list[Guardrail]",
    ) -> None:
        path, project = target.path, target.site.project
        selection = self._run.selection(target.site.settings, path, target.linted)
        entry, faults = self._judge(found, target, kind, file, selection, rails)
        found.roles[path] = kind if entry else "policy"
        if not path.isascii() and not _is_utf_8(relative(path)):
            help = "rename it; reports and other systems cannot spell this name"
            faults.append(Fault(rules.UNREADABLE_FILE, "the name is not UTF-8", help, span=(0, 0)))
        meets_lock = entry and target.locked and project.root in self._run.locking
        if meets_lock and target.kind == "link" and not holds(self._tree, path, project.root):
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
            found.refuse_document(name := document_type(kind).claimed_id(file))
            if name:
                found.broken[path] = kind, name

    def _report(
        self, found: Inventory, at: Target, file: PolicyFile, faults: list[Fault], shown: Selection
    ) -> None:
        file.quotable = is_quotable(self._tree, at)
        found.tally.add(at.path, faults, file, shown)

    def _judge(
        self,
        found: Inventory,
        target: Target,
        kind: Kind,
        file: PolicyFile,
        selection: Selection,
        guardrails: "list[Guardrail]",
    ) -> Examined:
        """The entry of a valid policy, and the faults that no exception excuses."""
        format, advice = document_type(kind), selection.selected
        is_refusable = target.named and not self._run.needs.named_levels
        if is_refusable and (refusal := format.refusal_when_named(file)):
            return None, [refusal]
        if not (self._guardrails and (guardrails or target.site.is_guarded)):
            return format.examine(file, target.path, advice)
        guard = self._guardrails.guard
        entry, faults = format.examine(file, target.path, advice)
        # An exception is in use even if its rule is not shown.
        if entry and (excepted := guard.advice_to_excuse(target.site, entry.id) - advice):
            faults = format.examine(file, target.path, advice | excepted)[1]
        if entry:
            faults, used, excused = self._guardrails.judge(target, entry, guardrails, faults)
            found.used_exceptions |= used
            found.tally.suppressed += excused
        return entry, faults


def _is_utf_8(name: str) -> bool:
    """Whether a name's bytes are UTF-8, whatever the locale took them for."""
    data = os.fsencode(name)
    return data.decode(errors="replace").encode() == data
