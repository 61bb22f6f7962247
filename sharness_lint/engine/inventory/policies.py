"""Examining one file: its role and, if it is a policy, its faults and its entry."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sharness_lint.core.finding import ERRORS_ONLY, Fault, Selection
from sharness_lint.core.paths import relative
from sharness_lint.core.text import decoded_text
from sharness_lint.engine.inventory.detect import LFS, counts_by_content, is_quotable, recognise
from sharness_lint.engine.inventory.model import (
    MENTIONS_LAUNCH,
    PASSED_OVER,
    UNSEARCHED,
    Inventory,
    Run,
)
from sharness_lint.formats import DOCUMENT_KINDS, document_type
from sharness_lint.formats.detect import Kind, kind_of, mentions_policy
from sharness_lint.formats.document import Examined
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.verify import LFS_POINTER, LINKED_OUT
from sharness_lint.pins.keywords import has_mark
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import MAX_TEXT_BYTES, is_json, is_lock, is_yaml
from sharness_lint.project.reads import reason, search_text
from sharness_lint.project.settings.model import Guardrail
from sharness_lint.project.trees.links import holds

if TYPE_CHECKING:
    from sharness_lint.engine.inventory.guardrails import Guardrails
    from sharness_lint.formats.embedded.in_yaml import YamlPolicy


class Examiner:
    def __init__(self, run: Run, guardrails: "Guardrails | None", *, compact: bool) -> None:
        self._run = run
        self._tree = run.tree
        self._guardrails = guardrails
        self._compact = compact

    def examine(self, found: Inventory, target: Target) -> None:
        project = target.setup.project
        guardrails = self._guardrails.of(target) if self._guardrails else []
        is_wanted = target.linted or project.root in self._run.locking
        try:
            kind, file, content = recognise(self._tree, target)
            if kind == LFS and (project.is_locked or guardrails) and target.locked:
                self._report_pointer(found, target)
            elif not file:
                self._search(found, target, content, guardrails)
        except OSError as error:
            self._unreadable(found, target, error, is_wanted)
            return
        if not file:
            return
        if kind not in DOCUMENT_KINDS:
            if target.linted and not target.is_excluded():
                found.unread.add(target.path)
        elif target.is_excluded():
            self._check_excluded(found, target, kind, file, guardrails)
        elif is_wanted or guardrails or (self._guardrails and target.setup.is_guarded):
            is_valid = self._check(found, target, kind, file, guardrails)
            found.roles[target.path] = kind if is_valid else "policy"
        else:
            found.roles[target.path] = PASSED_OVER

    def _search(
        self, found: Inventory, target: Target, content: Iterable[bytes], rails: list[Guardrail]
    ) -> None:
        """Look for pins and for policies in a file that is no policy itself."""
        needs, path = self._run.needs, target.path
        wants_pins = needs.pins and self._run.locking and target.is_searched()
        may_hold_policy = target.kind == "file" and not is_lock(target.path)  # a lock can be long
        wants_shapes = needs.advice and target.linted and may_hold_policy
        wants_policies = wants_shapes or is_yaml(path) or is_json(path)
        is_found = _has_keyword if wants_policies else has_mark
        if not (wants_pins or wants_policies) or not search_text(content, is_found):
            return
        data = self._tree.read(path, MAX_TEXT_BYTES)
        is_too_large = len(data) > MAX_TEXT_BYTES
        chunks = self._tree.chunks(path) if is_too_large else [data]
        if (
            (wants_pins or wants_shapes)
            and search_text(chunks, has_mark)
            and not target.is_excluded()
        ):
            found.roles[path] = MENTIONS_LAUNCH
        is_mentioned = wants_policies and (is_too_large or search_text([data], mentions_policy))
        if is_mentioned and counts_by_content(self._tree, target):
            self._check_contents(found, target, data, rails)

    def _check_contents(
        self, found: Inventory, target: Target, data: bytes, guardrails: list[Guardrail]
    ) -> None:
        from sharness_lint.engine.inventory.contents import contents_of, faults_of_large

        path, root = target.path, target.setup.project.root
        if len(data) > MAX_TEXT_BYTES:
            if faults := [] if target.is_excluded() else faults_of_large(self._tree, path, root):
                found.tally.add(path, faults)
                found.refuse_document(None)
            return
        parts, rest = contents_of(path, root, decoded_text(data))
        is_excluded = target.is_excluded()
        for part in parts:
            check = self._check_excluded if is_excluded else self._check
            check(found, target, kind_of(part.file), part.file, guardrails, part)
        if parts and not is_excluded:
            found.in_yaml[target.path] = len(parts)
        if (rest.literals or rest.is_unread) and target.linted and not is_excluded:
            found.unread.add(target.path)

    def _check_excluded(
        self,
        found: Inventory,
        target: Target,
        kind: Kind,
        file: PolicyFile,
        guardrails: list[Guardrail],
        part: "YamlPolicy | None" = None,
    ) -> None:
        name = document_type(kind).claimed_id(file)
        if target.setup.settings.excludes(target.path):  # excluded by settings, not by this run
            found.excluded[target.path] = kind, name
        if guardrails:  # a nested `exclude` does not lift a guardrail
            entry, faults = self._judge(found, target, kind, file, ERRORS_ONLY, guardrails, part)
            # A repository's broken test data is no business of the central guardrails.
            if entry or not all(guardrail.is_central for guardrail in guardrails):
                self._report(found, target, part or file, faults, ERRORS_ONLY, name)

    def _report_pointer(self, found: Inventory, target: Target) -> None:
        if target.setup.project.root in self._run.locking and not target.excluded:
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
        elif target.kind == "link" and not self._tree.leads_to(target.path):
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
        guardrails: list[Guardrail],
        part: "YamlPolicy | None" = None,
    ) -> bool:
        """Check a file, or a `part` of a YAML file, and say whether it is valid."""
        path, project = target.path, target.setup.project
        selection = self._run.selection(target.setup.settings, path, target.linted)
        entry, faults = self._judge(found, target, kind, file, selection, guardrails, part)
        is_valid, name = bool(entry), entry.id if entry else document_type(kind).claimed_id(file)
        if not path.isascii() and not _is_utf_8(relative(path)):
            help = "rename it; reports and other systems cannot spell this name"
            faults.append(Fault(rules.UNREADABLE_FILE, "the name is not UTF-8", help, span=(0, 0)))
        meets_lock = entry and target.locked and project.root in self._run.locking
        if meets_lock and target.kind == "link" and not holds(self._tree, path, project.root):
            found.tally.add(path, [LINKED_OUT])
            entry = None
        if faults:
            self._report(found, target, part or file, faults, selection, name)
        if not (entry or part) and target.named and is_yaml(path):
            found.notes.append(f"{relative(path)}: read as JSON, since no qed.yaml lists it")
        if entry and target.locked:
            entry.fragment = part.fragment if part else ()
            found.entries.append(entry)
            if self._compact:
                entry.compact()
        elif target.locked:
            found.refuse_document(name)
            if name:
                found.broken[path] = kind, name
        return is_valid

    def _report(
        self,
        found: Inventory,
        target: Target,
        source: "PolicyFile | YamlPolicy",
        faults: list[Fault],
        shown: Selection,
        name: str | None,
    ) -> None:
        source.quotable = is_quotable(self._tree, target)
        placed = faults if isinstance(source, PolicyFile) else list(map(source.placed, faults))
        found.tally.add(target.path, placed, source, shown, name or "")

    def _judge(
        self,
        found: Inventory,
        target: Target,
        kind: Kind,
        file: PolicyFile,
        selection: Selection,
        guardrails: list[Guardrail],
        part: "YamlPolicy | None",
    ) -> Examined:
        """The entry of a valid policy, and the faults that no exception excuses."""
        format, advice = document_type(kind), selection.selected
        if not (self._guardrails and (guardrails or target.setup.is_guarded)):
            return format.examine(file, target.path, advice)
        entry, faults = format.examine(file, target.path, advice)
        # Look for excepted advice too: an exception is in use even if its rule is not selected.
        guard = self._guardrails.guard
        if entry and (excepted := guard.advice_to_excuse(target.setup, entry.id) - advice):
            faults = format.examine(file, target.path, advice | excepted)[1]
        if entry:
            entry.fragment = part.fragment if part else ()
            faults = self._guardrails.judge(found, target, entry, guardrails, faults)
        return entry, faults


def _has_keyword(data: bytes) -> bool:
    return has_mark(data) or mentions_policy(data)


def _is_utf_8(name: str) -> bool:
    """Whether a name's bytes are UTF-8, whatever the locale took them for."""
    data = os.fsencode(name)
    return data.decode(errors="replace").encode() == data
