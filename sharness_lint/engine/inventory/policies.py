"""Examining one file: its role and, if it is a policy, its faults and its entry."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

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
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.document import Examined
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.verify import LFS_POINTER, LINKED_OUT
from sharness_lint.pins.keywords import has_mark
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import MAX_TEXT_BYTES, is_json, is_lock, is_yaml
from sharness_lint.project.reads import reason, search_text
from sharness_lint.project.trees.links import holds

if TYPE_CHECKING:
    from sharness_lint.engine.inventory.guardrails import Guardrails
    from sharness_lint.formats.embedded.in_yaml import YamlPolicy


InYaml: TypeAlias = "YamlPolicy | None"  # None: the policy is the whole file


class Examiner:
    def __init__(
        self, run: Run, guardrails: "Guardrails | None", found: Inventory, target: Target
    ) -> None:
        self._run, self._tree, self._found, self._target = run, run.tree, found, target
        self._rails = guardrails.of(target) if guardrails else []
        is_guarded = guardrails and (self._rails or target.setup.is_guarded)
        self._guardrails = guardrails if is_guarded else None
        self._is_locking = target.setup.project.root in run.locking

    def examine(self) -> None:
        found, target = self._found, self._target
        is_wanted = target.linted or self._is_locking
        try:
            kind, file, content = recognise(self._tree, target)
            if kind == LFS and (target.setup.project.is_locked or self._rails) and target.locked:
                if self._is_locking and not target.excluded:
                    self._refuse([LFS_POINTER])
            elif not file:
                self._search(content)
        except OSError as error:
            self._unreadable(error, is_wanted)
            return
        if not file:
            return
        if kind not in DOCUMENT_KINDS:
            if target.linted and not target.is_excluded():
                found.unread.add(target.path)
        elif target.is_excluded():
            self._check_excluded(kind, file)
        elif is_wanted or self._guardrails:
            found.roles[target.path] = kind if self._check(kind, file) else "policy"
        else:
            found.roles[target.path] = PASSED_OVER

    def _search(self, content: Iterable[bytes]) -> None:
        """Look for pins and for policies in a file that is no policy itself."""
        needs, target, path = self._run.needs, self._target, self._target.path
        wants_pins = needs.pins and self._run.locking and target.is_searched()
        may_hold_policy = target.kind == "file" and not is_lock(path)  # a lock can be long
        wants_shapes = needs.advice and target.linted and may_hold_policy
        wants_policies = wants_shapes or is_yaml(path) or is_json(path)
        is_found = _has_keyword if wants_policies else has_mark
        if not (wants_pins or wants_policies) or not search_text(content, is_found):
            return
        data = self._tree.read(path, MAX_TEXT_BYTES)
        is_too_large = len(data) > MAX_TEXT_BYTES
        chunks = self._tree.chunks(path) if is_too_large else [data]
        is_marked = (wants_pins or wants_shapes) and search_text(chunks, has_mark)
        if is_marked and not target.is_excluded():
            self._found.roles[path] = MENTIONS_LAUNCH
        is_mentioned = wants_policies and (is_too_large or search_text([data], mentions_policy))
        if is_mentioned and counts_by_content(self._tree, target):
            self._check_contents(data)

    def _check_contents(self, data: bytes) -> None:
        from sharness_lint.engine.inventory.contents import contents_of, faults_of_large

        path, root = self._target.path, self._target.setup.project.root
        is_excluded = self._target.is_excluded()
        if len(data) > MAX_TEXT_BYTES:
            if faults := [] if is_excluded else faults_of_large(self._tree, path, root):
                self._refuse(faults)
            return
        parts, rest = contents_of(path, root, decoded_text(data))
        check = self._check_excluded if is_excluded else self._check
        for part in parts:
            check(kind_of(part.file), part.file, part)
        if parts and not is_excluded:
            self._found.in_yaml[path] = len(parts)
        if (rest.literals or rest.is_unread) and self._target.linted and not is_excluded:
            self._found.unread.add(path)

    def _check_excluded(self, kind: Kind, file: PolicyFile, part: InYaml = None) -> None:
        name, path = document_type(kind).claimed_id(file), self._target.path
        if self._target.setup.settings.excludes(path):  # excluded by settings, not by this run
            self._found.excluded[path] = kind, name
        if self._rails:  # a nested `exclude` does not lift a guardrail
            entry, faults = self._judge(kind, file, ERRORS_ONLY.selected, part)
            # A repository's broken test data is no business of the central guardrails.
            if entry or not all(guardrail.is_central for guardrail in self._rails):
                self._report(part or file, faults, ERRORS_ONLY, name)

    def _refuse(self, faults: list[Fault]) -> None:
        """Report a file that was not read, so its id is unknown and any lock entry may be its."""
        self._found.tally.add(self._target.path, faults)
        self._found.refuse_document(None)

    def _unreadable(self, error: OSError, is_wanted: bool) -> None:
        path, _, kind, *_ = target = self._target
        if target.is_excluded() or (isinstance(error, IsADirectoryError) and kind != "folder"):
            return
        if not (target.by_name and is_wanted):
            if kind == "file":
                self._found.roles[path] = UNSEARCHED
            return
        if kind == "folder":
            message = "cannot list the folder"
        elif kind == "link" and not self._tree.leads_to(path):
            message = "cannot follow the link: it leads to no file"
        else:
            message = f"cannot read the file: {reason(error)}"
        help = "make it readable, or `exclude` it in the settings"
        self._refuse([Fault(rules.UNREADABLE_FILE, message, help)])
        self._found.roles[path] = "policy"

    def _check(self, kind: Kind, file: PolicyFile, part: InYaml = None) -> bool:
        """Check a file, or a `part` of a YAML file, and say whether it is valid."""
        found, target, path = self._found, self._target, self._target.path
        selection = self._run.selection(target.setup.settings, path, target.linted)
        entry, faults = self._judge(kind, file, selection.selected, part)
        is_valid, name = bool(entry), entry.id if entry else document_type(kind).claimed_id(file)
        if not path.isascii() and not _is_utf_8(relative(path)):
            help = "rename it; reports and other systems cannot spell this name"
            faults.append(Fault(rules.UNREADABLE_FILE, "the name is not UTF-8", help, span=(0, 0)))
        is_locked_link = entry and target.locked and self._is_locking and target.kind == "link"
        if is_locked_link and not holds(self._tree, path, target.setup.project.root):
            found.tally.add(path, [LINKED_OUT])
            entry = None
        if faults:
            self._report(part or file, faults, selection, name)
        if not (entry or part) and target.named and is_yaml(path):
            found.notes.append(f"{relative(path)}: read as JSON, since no qed.yaml lists it")
        if entry and target.locked:
            found.entries.append(entry)
        elif target.locked:
            found.refuse_document(name)
            if name:
                found.broken[path] = kind, name
        return is_valid

    def _report(
        self, file: "PolicyFile | YamlPolicy", faults: list[Fault], shown: Selection, id: str | None
    ) -> None:
        file.quotable = is_quotable(self._tree, self._target)
        placed = faults if isinstance(file, PolicyFile) else list(map(file.placed, faults))
        self._found.tally.add(self._target.path, placed, file, shown, id or "")

    def _judge(
        self, kind: Kind, file: PolicyFile, advice: frozenset[str], part: InYaml
    ) -> Examined:
        """The entry of a valid policy, and the faults that no exception excuses."""
        format, target = document_type(kind), self._target
        entry, faults = format.examine(file, target.path, advice)
        if entry and part:
            entry.fragment = part.fragment
        if not (entry and self._guardrails):
            return entry, faults
        # Look for excepted advice too: an exception is in use even if its rule is not selected.
        if excepted := self._guardrails.guard.advice_to_excuse(target.setup, entry.id) - advice:
            faults = format.examine(file, target.path, advice | excepted)[1]
        return entry, self._guardrails.judge(self._found, target, entry, faults)


def _has_keyword(data: bytes) -> bool:
    return has_mark(data) or mentions_policy(data)


def _is_utf_8(name: str) -> bool:
    """Whether a name's bytes are UTF-8, whatever the locale took them for."""
    data = os.fsencode(name)
    return data.decode(errors="replace").encode() == data
