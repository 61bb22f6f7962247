"""Reporting each difference between a lock and its policies, at the file that is to blame."""

import os
from collections.abc import Sequence
from functools import cached_property

from sharness_lint.core.entry import Difference, Entry, Key
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.tally import SHOWN_PER_FILE
from sharness_lint.core.text import quoted
from sharness_lint.engine.inventory import source_of
from sharness_lint.engine.past import Past
from sharness_lint.engine.stock import Inventory
from sharness_lint.engine.strays import ANY_BUNDLE, strays
from sharness_lint.lock import rules, store, verify
from sharness_lint.lock.text import Lock
from sharness_lint.project.discovery import Scope
from sharness_lint.project.workspace import Workspace

_SUMMARISED_TEXT = 1 << 16  # the grants of a longer leftover entry are not listed in its finding


class StaleLock:
    def __init__(self, workspace: Workspace, scope: Scope, found: Inventory, past: Past) -> None:
        self._workspace = workspace
        self._tree = workspace.tree
        self._scope = scope
        self._found = found
        self._past = past
        self._steps = store.update_steps(self._tree, scope.project)

    def report(self, lock: Lock, differences: Sequence[Difference]) -> None:
        tally, in_lock, leftovers = self._found.tally, [], []
        for difference in differences:
            entry = difference.new
            if not entry:
                if self._scope.whole and not self._found.may_be_refused(difference.key):
                    leftovers.append(difference)
            elif difference.is_only_edited():
                in_lock.append(verify.entry_fault(difference, self._steps))
            elif self._past.approved(self._scope.project.root, entry):
                in_lock.append(self._edited(difference, entry))
            elif fault := verify.policy_fault(difference, self._steps_for(entry)):
                tally.add(entry.path, [fault], source_of(self._tree, entry))
        in_lock += map(self._leftover, leftovers[:SHOWN_PER_FILE])
        tally.add(self._scope.project.lock_path, in_lock, lock.source)
        tally.errors += len(leftovers[SHOWN_PER_FILE:])

    def _steps_for(self, entry: Entry) -> str:
        """How to approve a policy. `lock` would not find one that git ignores."""
        target = self._scope.targets.get(entry.path)
        is_reached = not self._scope.whole or (target and target.named)
        if is_reached and self._tree.standing(entry.path) == "ignored":
            command = store.staging_command(self._tree, [entry.path])
            return f"first run `{command}`, since git ignores it"
        return self._steps

    def _edited(self, difference: Difference, entry: Entry) -> Fault:
        """The fault when the policy is still the one that was committed as approved."""
        name, where = quoted(entry.id), relative(entry.path)
        message = f"the lock has lost its entry for {name}, though {where} is as it was approved"
        if difference.old:
            message = f"the lock's hash for {name} has changed, but {where} has not"
        help = f"restore the lock, or {self._steps}"
        return Fault(
            rules.EDITED_ENTRY, message, help, (*entry.key, "hash") if difference.old else ()
        )

    def _leftover(self, difference: Difference) -> Fault:
        (kind, name), old, _ = difference
        locked = f"{kind} {quoted(name)} is locked"
        if path := self._strays.get(difference.key if kind != "bundle" else ANY_BUNDLE):
            state = "ignored by git" if self._tree.standing(path) == "ignored" else "untracked"
            message = f"{locked}, but {relative(path)} is {state}"
            help = f"run `{store.staging_command(self._tree, [path])}`"
            return Fault(rules.LEFTOVER_ENTRY, message, help, difference.key)
        if old and len(old.text) > _SUMMARISED_TEXT:
            help = f"if it was meant to go, {self._steps}"
            return Fault(rules.LEFTOVER_ENTRY, f"{locked}, but no file holds it", help, old.key)
        return verify.entry_fault(difference, self._steps, self._found.excluded_as(difference.key))

    @cached_property
    def _strays(self) -> dict[Key, str]:
        root = self._scope.project.root
        if not self._tree.git(root):
            return {}
        found = strays(self._workspace, root)
        return {key: path for key, path in found if self._root_of(path) == root}

    def _root_of(self, path: str) -> str:
        root = self._scope.project.root
        return self._workspace.site_below(root, os.path.dirname(path)).project.root
