"""Reporting each difference between a lock and its policies, at the file that is to blame."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from sharness_lint.core.entry import Difference, Entry, Key, are_same
from sharness_lint.core.errors import UsageError
from sharness_lint.core.finding import SHOWN_PER_FILE, Fault, Selection, Tally
from sharness_lint.core.paths import is_within, relative
from sharness_lint.core.text import quoted
from sharness_lint.engine.inventory.detect import source_of, untracked_policies
from sharness_lint.engine.inventory.snapshot import Snapshot, history_at
from sharness_lint.engine.pins.earlier_locks import EarlierLocks
from sharness_lint.engine.remedy import Remedy
from sharness_lint.engine.review.against_lock import AgainstLock
from sharness_lint.engine.review.places import MOST_PLACED
from sharness_lint.guardrails.rules import NOT_THIS_COMMIT
from sharness_lint.lock import rules, verify
from sharness_lint.lock.read import Lock
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Scope, discover
from sharness_lint.project.parallel import map_batches

_DRIFT = Selection(frozenset([rules.EARLIER_DRIFT.code]))


def report_differences(
    head: Snapshot,
    locks: dict[str, Lock],
    differences: dict[str, list[Difference]],
    earlier: EarlierLocks | None,
    remedy: Remedy,
) -> set[tuple[str, Key]]:
    """Report where each lock differs from its policies. Returns the differences that are drift."""
    drift = set(_drifted(head, differences)) if head.discovery.hook == "commit" else set()
    weigher = AgainstLock(head)
    for scope in head.discovery.scopes:
        if found := differences.get(root := scope.project.root):
            own = {d.key for d in found if (root, d.key) in drift}
            _StaleLock(weigher, scope, earlier, remedy).report(locks[root], found, own)
    return drift


def _drifted(now: Snapshot, differences: dict[str, list[Difference]]) -> Iterator[tuple[str, Key]]:
    """The root and key of each difference whose policy and entry are both unchanged since HEAD."""
    git = now.tree.repos.git(now.top)
    if not (git and (commit := git.commit("HEAD"))):
        return
    try:
        committed = discover(history_at(git, commit), now.top)
    except UsageError:  # this commit mends the settings
        return
    before = now.earlier(committed, now.tree.changed_since(commit, now.top))
    for root, project in before.projects.items():
        if root not in differences or project.lock_setting is False:
            continue
        policies = {entry.key: entry for entry in before.inventories[root].entries}
        with suppress(LockError):
            lock = load_lock(before.tree, project, policies.values()) if project.has_lock else None
            locked = lock.entries if lock else {}
            for key, old, new in differences[root]:
                if are_same(old, locked.get(key)) and are_same(new, policies.get(key)):
                    yield root, key


class _StaleLock:
    def __init__(
        self, weigher: AgainstLock, scope: Scope, earlier: EarlierLocks | None, remedy: Remedy
    ) -> None:
        self._head, self._tree, self._weigher = weigher.head, weigher.head.tree, weigher
        self._scope, self._root = scope, scope.project.root
        self._found = self._head.inventories[self._root]
        self._earlier, self._remedy = earlier, remedy

    def report(self, lock: Lock, differences: Sequence[Difference], drift: Collection[Key]) -> None:
        tally, in_lock = self._head.found.tally, []
        is_alone = sum(is_within(root, self._root) for root in self._head.projects) == 1
        is_everything = self._scope.whole and is_alone and not (drift or self._found.refused)
        # An untracked policy seems to be gone, and wants `git add`, not an approval.
        own = (d for d in differences if d.key not in drift)
        approvable = (d.key for d in own if d.new or not self._left_out(d.key))
        self._remedy.plan(self._root, approvable, is_everything=is_everything)
        leftovers: list[Difference] = []
        at_policies: list[Difference] = []
        for difference in differences:
            key, _, entry = difference
            if not entry:
                leftovers.append(difference)
            elif key in drift:
                at_policies.append(difference)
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

        # Chosen here, or the output would depend on which process took which batch.
        placed = {difference.key for difference in at_policies[:MOST_PLACED]}

        def work(batch: Sequence[Difference]) -> Tally:
            part = Tally()
            for difference in batch:
                assert difference.new
                entry, review = difference.new, self._weigher.weighed(difference.review())
                if difference.key in placed:
                    review = self._weigher.places.with_lines(review)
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
            command = self._head.options.commands.stage(self._tree, [entry.path])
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
            help = f"run `{self._head.options.commands.stage(self._tree, [path])}`"
            return Fault(rules.LEFTOVER_ENTRY, message, help, difference.key)
        return verify.entry_fault(difference, steps, self._found.excluded_as(difference.key))

    def _left_out(self, key: Key) -> str | None:
        return self._untracked.get(key) or self._untracked.get((key[0], None))

    @cached_property
    def _untracked(self) -> dict[tuple[str, str | None], str]:
        workspace, root = self._head.workspace, self._root
        found = untracked_policies(workspace, root) if self._tree.repos.git(root) else ()
        return {
            (kind, name): path
            for kind, name, path in found
            if workspace.setup_below(root, os.path.dirname(path)).project.root == root
        }


def _drift(difference: Difference) -> Fault:
    (kind, name), old, new = difference
    state = "has no file" if not new else "differs from the lock" if old else "is not in the lock"
    message = f"{kind} {quoted(name)} {state}, as it did before this commit"
    pointer = new.id_pointer if new else difference.key
    return Fault(rules.EARLIER_DRIFT, message, NOT_THIS_COMMIT, pointer)
