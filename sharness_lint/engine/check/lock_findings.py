"""Reporting each difference between a lock and its policies, at the file that is to blame."""

import os
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Difference, Entry, Key
from sharness_lint.core.finding import SHOWN_PER_FILE, Fault, Selection, Tally
from sharness_lint.core.paths import is_within, relative
from sharness_lint.core.text import quoted
from sharness_lint.engine.check.drift import drifted
from sharness_lint.engine.inventory.detect import source_of, untracked_policies
from sharness_lint.engine.inventory.model import Inventories, Inventory, total
from sharness_lint.engine.options import Options
from sharness_lint.engine.pins.earlier_locks import EarlierLocks
from sharness_lint.engine.remedy import Remedy
from sharness_lint.engine.review.against_lock import AgainstLock
from sharness_lint.guardrails.rules import NOT_THIS_COMMIT
from sharness_lint.lock import rules, verify
from sharness_lint.lock.commands import Commands
from sharness_lint.lock.read import Lock
from sharness_lint.project.discovery import Discovery, Scope
from sharness_lint.project.parallel import map_batches

_DRIFT = Selection(frozenset([rules.EARLIER_DRIFT.code]))


def report_differences(
    discovery: Discovery,
    inventories: Inventories,
    locks: dict[str, Lock],
    differences: dict[str, list[Difference]],
    earlier: EarlierLocks | None,
    options: Options,
    remedy: Remedy,
) -> set[tuple[str, Key]]:
    """Report where each lock differs from its policies. Returns the differences that are drift."""
    scopes = {scope.project.root: scope for scope in discovery.scopes}
    is_commit = discovery.hook == "commit"
    drift = drifted(discovery, inventories, differences, options) if is_commit else set()
    weigh = AgainstLock(discovery, total(inventories)).weighed
    for root, found in differences.items():
        own = inventories[root]
        stale = StaleLock(discovery, scopes[root], own, earlier, options.commands, remedy, weigh)
        stale.report(locks[root], found, {d.key for d in found if (root, d.key) in drift})
    return drift


class StaleLock:
    def __init__(
        self,
        discovery: Discovery,
        scope: Scope,
        found: Inventory,
        earlier: EarlierLocks | None,
        commands: Commands,
        remedy: Remedy,
        weigh: Callable[[PolicyReview], PolicyReview],
    ) -> None:
        self._weigh = weigh
        self._discovery = discovery
        self._tree = discovery.tree
        self._scope = scope
        self._root = scope.project.root
        self._found = found
        self._earlier = earlier
        self._commands = commands
        self._remedy = remedy

    def report(self, lock: Lock, differences: Sequence[Difference], drift: Collection[Key]) -> None:
        tally, in_lock = self._found.tally, []
        inside = [s for s in self._discovery.scopes if is_within(s.project.root, self._root)]
        is_everything = (
            self._scope.whole and len(inside) == 1 and not (drift or self._found.refused)
        )
        # An untracked policy seems to be gone, and wants `git add`, not an approval.
        own = (
            d.key
            for d in differences
            if d.key not in drift and (d.new or not self._left_out(d.key))
        )
        self._remedy.plan(self._root, own, is_everything=is_everything)
        leftovers: list[Difference] = []
        at_policies: list[Difference] = []
        for difference in differences:
            key, _, entry = difference
            if key in drift:
                (at_policies if entry else leftovers).append(difference)
            elif not entry:
                leftovers.append(difference)
            elif difference.is_only_edited():
                in_lock.append(verify.entry_fault(difference, self._steps(difference)))
            elif self._earlier and self._earlier.approved(self._root, entry):
                in_lock.append(self._edited(difference, entry))
            else:
                at_policies.append(difference)
        leftovers.sort(key=lambda difference: difference.key in drift)
        for difference in leftovers[:SHOWN_PER_FILE]:
            in_lock.append((_drift if difference.key in drift else self._leftover)(difference))
        tally.add(self._scope.project.lock_path, in_lock, lock.source, _DRIFT)
        tally.errors += sum(d.key not in drift for d in leftovers[SHOWN_PER_FILE:])

        def work(batch: Sequence[Difference]) -> Tally:
            part = Tally()
            for difference in batch:
                assert difference.new
                entry, review = difference.new, self._weigh(difference.review())
                if difference.key in drift:
                    fault = _drift(difference)._replace(changes=review.changes)
                else:
                    fault = verify.policy_fault(difference, review, self._steps(difference))
                part.add(entry.path, [fault], source_of(self._tree, entry), _DRIFT, entry.id)
            return part

        self._tree.repos.release()
        for part in map_batches(work, at_policies):
            tally.merge(part)

    def _steps(self, difference: Difference) -> str:
        key, old, entry = difference
        target = entry and self._scope.targets.get(entry.path)
        is_reached = not self._scope.whole or (target and target.named)
        if entry and is_reached and not old and self._tree.standing(entry.path) == "ignored":
            command = self._commands.stage(self._tree, [entry.path])
            return f"first run `{command}`, since git ignores it"
        path = entry.path if entry and not entry.fragment else None  # YAML may hold others too
        return self._remedy.to_approve(self._scope.project, key, path)

    def _edited(self, difference: Difference, entry: Entry) -> Fault:
        """The fault for an edited lock: the policy still matches an earlier committed lock."""
        name, where = quoted(entry.id), relative(entry.path)
        help = f"restore the lock, or {self._steps(difference)}"
        if difference.old:
            message = f"the lock's entry for {name} has changed, but {where} has not"
            return Fault(rules.EDITED_ENTRY, message, help, (*entry.key, "hash"))
        message = f"the lock has lost its entry for {name}, though {where} is as it was approved"
        return Fault(rules.EDITED_ENTRY, message, help)

    def _leftover(self, difference: Difference) -> Fault:
        kind, name = difference.key
        locked, steps = f"{kind} {quoted(name)} is locked", self._steps(difference)
        if path := self._left_out(difference.key):
            state = "ignored by git" if self._tree.standing(path) == "ignored" else "untracked"
            message = f"{locked}, but {relative(path)} is {state}"
            help = f"run `{self._commands.stage(self._tree, [path])}`"
            return Fault(rules.LEFTOVER_ENTRY, message, help, difference.key)
        return verify.entry_fault(difference, steps, self._found.excluded_as(difference.key))

    def _left_out(self, key: Key) -> str | None:
        return self._untracked.get(key) or self._untracked.get((key[0], None))

    @cached_property
    def _untracked(self) -> dict[tuple[str, str | None], str]:
        workspace, root = self._discovery.workspace, self._root
        found = untracked_policies(workspace, root) if self._tree.repos.git(root) else ()
        return {
            (kind, name): path
            for kind, name, path in found
            if workspace.setup_below(root, os.path.dirname(path)).project.root == root
        }


def _drift(difference: Difference) -> Fault:
    (kind, name), old, new = difference
    state = (
        "differs from the lock" if old and new else "is not in the lock" if new else "has no file"
    )
    message = f"{kind} {quoted(name)} {state}, as it did before this commit"
    pointer = new.id_pointer if new else difference.key
    return Fault(rules.EARLIER_DRIFT, message, NOT_THIS_COMMIT, pointer)
