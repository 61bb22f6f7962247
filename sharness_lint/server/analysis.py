"""Running the engine on one buffer, with the other buffers laid over the disk."""

import codecs
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from sharness_lint.core.entry import Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.core.finding import Fault, Finding, Tally
from sharness_lint.core.source import BOM
from sharness_lint.core.text import quoted
from sharness_lint.engine.check.run import check
from sharness_lint.engine.inventory.model import RULE_FILE
from sharness_lint.engine.inventory.snapshot import snapshot
from sharness_lint.engine.options import Options, Selector
from sharness_lint.formats import KINDS
from sharness_lint.formats.detect import kind_of, may_be_policy, opens_object
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile, fixed
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.lock import rules
from sharness_lint.lock.commands import Commands
from sharness_lint.lock.read import Lock
from sharness_lint.lock.store import LockMemory, load_lock
from sharness_lint.lock.text import MAX_LOCK_BYTES
from sharness_lint.lock.verify import invalid_settings
from sharness_lint.project.discovery import Discovery, is_config
from sharness_lint.project.names import CONFIG_NAMES, LOCK_NAME, MARKER_NAMES, is_json, is_yaml
from sharness_lint.project.paths import work_near
from sharness_lint.project.settings.model import Settings
from sharness_lint.project.settings.positions import SettingsText
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import OverlayTree, Tree
from sharness_lint.project.workspace import Project, Setup, Workspace
from sharness_lint.server.documents import Document, Positions

_LOCKS = LockMemory()
_NO_USABLE_LOCK = (rules.DAMAGED_LOCK, rules.NEWER_LOCK, rules.FOREIGN_LOCK, rules.MISSING_LOCK)


class _EditorCommands(Commands):
    def then_stage(self, tree: Tree, project: Project) -> str:
        return ""  # spelling it would run git on each keystroke


def editor_options(qed_builtin: str | None) -> Options:
    return Options(qed_builtin=qed_builtin, commands=_EditorCommands(), lock_memory=_LOCKS)


def real_path(path: str) -> str:
    """The one name of a file, whichever links the editor took to it."""
    with suppress(OSError):
        return DiskTree().resolve(path) or path
    return path


def is_marker(path: str) -> bool:
    """Whether a file is a lock or settings. Those count only as they are saved."""
    return os.path.basename(path) in MARKER_NAMES


class Analysis:
    """The check of one buffer. Settings and locks are read anew, in case they changed."""

    def __init__(
        self,
        document: Document,
        buffers: Iterable[Document],
        folders: Sequence[str],
        options: Options,
        encoding: str,
    ) -> None:
        self.document = document
        self.key = real_path(document.path) if document.path else document.uri
        self.findings: list[Finding] = []
        self.entries: list[Entry] = []
        self.files: set[str] = set()  # those that were checked along with it
        self.is_policy = self.is_config = self.is_rule_file = False
        self._options, self._encoding = options, encoding
        self._disk = DiskTree()
        self._setup: Setup | None = None
        self._path = document.path or ""
        self._buffers = {real_path(d.path): d for d in buffers if d.path and not is_marker(d.path)}
        self._saved = (document.path and self._disk.try_read(self.key, MAX_BYTES)) or b""
        hides_bom = self._saved.startswith(codecs.BOM_UTF8) and not document.text.startswith(BOM)
        self.positions = Positions(document.text, encoding, hides_bom)
        self._data = codecs.BOM_UTF8 + document.data if hides_bom else document.data
        self.file = PolicyFile(self._data)
        try:
            if not document.path:
                self._check_untitled()
            elif not is_marker(document.path):
                work_near(self.key, folders)
                self._check_in_project()
            elif not document.path.endswith(LOCK_NAME):
                self._check_settings()
        finally:
            self._disk.repos.release()

    def positions_in(self, path: str) -> Positions:
        if path == self.key:
            return self.positions
        if path in self._buffers:
            return Positions(self._buffers[path].text, self._encoding)
        data = self._disk.try_read(path, MAX_LOCK_BYTES if is_marker(path) else MAX_BYTES) or b""
        text = data.decode(errors="surrogateescape")
        return Positions(text.removeprefix(BOM), self._encoding, text.startswith(BOM))

    def key_of(self, path: str) -> str:
        return real_path(path) if self.document.path else path

    def may_become_policy(self) -> bool:
        """Whether the command would check this buffer if it held a policy."""
        if not self.document.path:
            return True
        settings = self._setup.settings if self._setup else None
        if not settings or settings.excludes(self._path):
            return False
        return is_json(self._path) or settings.includes(self._path)

    def formatted(self) -> str | None:
        """What `--fix` would write, or None if it would leave the text alone."""
        from sharness_lint.engine.fix import rewrites

        if not self.is_policy:
            return None
        if not self._setup:
            new = fixed(self.file, Settings().style, unsafe=False)
            return new.decode() if new else None
        try:
            made = rewrites(self._discover(self._setup))
        finally:
            self._disk.repos.release()
        return next((r.new.decode() for r in made if real_path(r.path) == self.key), None)

    def lock_for(self, name: str) -> Lock | None:
        """The lock in force here, with at least the entry of one id. Raises LockError."""
        if not (self._setup and self._setup.project.is_locked):
            return None
        return load_lock(self._disk, self._setup.project, only={name}, memory=_LOCKS)

    def _looks_like_policy(self) -> bool:
        return may_be_policy(self._data) and kind_of(self.file) == "policy"

    def _check_untitled(self) -> None:
        self.is_policy = opens_object(self._data) and self._looks_like_policy()
        if self.is_policy:
            selection = Selector(Settings(), self._options.rules).selection(self.key)
            entry, faults = PolicyEntry.examine(self.file, self.key, selection.selected)
            self._show(self.key, faults, self.file, selection)
            self.entries = [entry] if entry else []

    def _check_settings(self) -> None:
        from sharness_lint.engine.check.settings import settings_faults

        text = self.document.text.removeprefix(BOM)
        faults = settings_faults(OverlayTree(self._disk, {self.key: self._data}), self.key, text)
        self._show(self.key, faults, SettingsText(self.key, text))

    def _show(self, path: str, faults: list[Fault], *details: Any) -> None:
        tally = Tally()
        tally.add(path, faults, *details)
        self.findings += tally.findings()

    def _discover(self, setup: Setup) -> Discovery:
        # Any other buffer may be a file of its bundle, or a guardrail's ceiling.
        unsaved = {path: buffer.data for path, buffer in self._buffers.items()}
        discovery = Discovery(Workspace(OverlayTree(self._disk, unsaved | {self.key: self._data})))
        discovery.add_if_ours(self._path, setup)
        return discovery

    def _check_in_project(self) -> None:
        try:
            workspace = Workspace(self._disk)
            folder, name = os.path.split(self._path)
            self._path = path = os.path.join(real_path(folder), name)
            self._setup = setup = workspace.setup_as_walked(os.path.dirname(path))
            if setup.settings.excludes(path) and not setup.guardrails(path):
                return
            discovery, is_unsaved = self._discover(setup), self._data != self._saved
            found = check(discovery, self._options, is_unsaved=is_unsaved).found
        except UsageError as error:
            self._setup = None
            self._report_settings(error)
            return
        roles = {real_path(path): role for path, role in found.roles.items()}
        role = roles.get(self.key)
        is_ours = role in (*KINDS, RULE_FILE) or self.key in map(real_path, found.in_yaml)
        findings = found.tally.findings()
        if is_ours or any(real_path(finding.path) == self.key for finding in findings):
            self.findings, self.entries = findings, found.entries
            self.files = {self.key, *roles, *(real_path(finding.path) for finding in findings)}
            self.is_config = is_ours and is_config(setup, path)
            self.is_rule_file = role == RULE_FILE
            self.is_policy = role == "policy" and not self.is_config
            if self.is_policy:
                self._echo(setup.project.lock_path)
        elif self._data != self._saved:
            self._report_vanished(setup)

    def _report_vanished(self, setup: Setup) -> None:
        """Report a buffer that is no policy or config any more, though its saved file is locked."""
        was_ours = is_config(setup, self._path) or may_be_policy(self._saved)
        if not (setup.project.is_locked and was_ours):
            return
        discovery = Discovery(Workspace(self._disk))
        discovery.add_if_ours(self._path, setup)
        help = "undo the edit; if it is meant to go, approve that with `sharness-lint lock`"
        for entry in snapshot(discovery, self._options).found.entries:
            if real_path(entry.path) == self.key:
                message = f"this text no longer holds the {entry.kind} {quoted(entry.id)}"
                self._show(self._path, [Fault(rules.LEFTOVER_ENTRY, message, help)])

    def _echo(self, lock: str) -> None:
        """Tell the lock's own faults here too: without it no gain is marked, which looks clean."""
        for finding in [f for f in self.findings if f.path == lock and f.rule in _NO_USABLE_LOCK]:
            message = f"this policy cannot be held against the lock: {finding.message}"
            self._show(self._path, [Fault(finding.rule, message, finding.help)])

    def _report_settings(self, error: UsageError) -> None:
        """With no settings to go by, only a buffer that is plainly ours hears of it."""
        if is_yaml(self._path):
            is_ours = os.path.basename(self._path) in CONFIG_NAMES or b"rule_id" in self._data
        else:
            is_ours = is_json(self._path) and self._looks_like_policy()
        if is_ours:
            self._show(self.key, [invalid_settings(str(error))])
