"""`lock`: working out what each lock should say. Nothing else writes policies.lock."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from sharness_lint.core.change import GAINS, PolicyReview
from sharness_lint.core.entry import Difference, Entry, Key, diff
from sharness_lint.core.errors import UsageError
from sharness_lint.core.finding import Fault, Tally
from sharness_lint.core.paths import relative
from sharness_lint.core.text import quoted
from sharness_lint.engine.inventory.detect import source_of
from sharness_lint.engine.inventory.guardrails import guard_of
from sharness_lint.engine.inventory.model import Needs
from sharness_lint.engine.inventory.snapshot import Snapshot, snapshot_for_locks
from sharness_lint.engine.lock.selection import Request, choose
from sharness_lint.engine.options import Options
from sharness_lint.formats.v0.compare import compare_grants
from sharness_lint.guardrails import rules
from sharness_lint.lock import store
from sharness_lint.lock.history import changed_locks
from sharness_lint.lock.read import Lock
from sharness_lint.lock.splice import spliced
from sharness_lint.lock.store import approved_entries, contested, readable_sides
from sharness_lint.lock.text import LockError, render
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.settings.model import Guardrail
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Project, Workspace
from sharness_lint.project.writes import Rewrite

_OTHER_SIDES = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")


class Update(NamedTuple):
    """How one project's lock has to change."""

    project: Project
    entries: list[Entry]  # every entry of the new lock
    old: bytes | None  # the file on disk
    earlier: list[Lock]  # `old`, parsed: one lock, or the sides of a conflict
    differences: list[Difference]
    damage: str = ""
    committed: Lock | None = None  # the lock at HEAD, where the one on disk cannot be trusted
    chosen: Collection[Key] | None = None  # None: the whole project

    @property
    def needed(self) -> bool:
        return bool(self.old is None or self.differences or self.damage)

    def reviews(self) -> list[PolicyReview]:
        """What is being approved."""
        shown = diff(self.committed.entries, self.entries) if self.committed else self.differences
        return [d.review() for d in shown if self.chosen is None or d.key in self.chosen]

    def rewrite(self) -> Rewrite:
        path, data = self.project.lock_path, render(self.entries)
        if self.chosen is not None and self.earlier:
            data = spliced(self.earlier[0], {entry.key: entry for entry in self.entries}) or b""
        if not data:
            problem = "has been laid out by hand, and cannot be changed in part"
            raise UsageError(f"{relative(path)} {problem}; restore it, or lock the whole project")
        return Rewrite(path, self.old, data, self.project.root)


class Plan(NamedTuple):
    head: Snapshot
    updates: list[Update]
    obstacles: Tally  # with errors here, nothing may be written


def plan(discovery: Discovery, request: Request, options: Options) -> Plan:
    tree, updates = discovery.tree, []
    scopes = [scope for scope in discovery.scopes if scope.project.lock_setting is not False]
    needs = Needs(guardrails=True, pins=True, excluded=True)
    inventories = snapshot_for_locks(discovery.narrowed(scopes), options, needs).inventories
    head = Snapshot(discovery, options, inventories)
    keys, obstacles = choose(head, request)
    for scope in scopes:
        project, found = scope.project, inventories[scope.project.root]
        chosen = None if request.covers(project.root) else keys[project.root]
        is_alone = len(scopes) == 1 and not discovery.hook
        wanted = found.policies() or project.lock_setting or is_alone
        head.found.notes += [entry.caveat for entry in found.entries if entry.caveat]
        if chosen is None:
            obstacles.merge(found.tally)
        try:
            if project.has_lock or (wanted if chosen is None else chosen):
                updates.append(_update(tree, project, found.entries, chosen))
        except LockError as error:
            if chosen is None or chosen:
                store.report_unusable(obstacles, tree, project, error, options.commands)
    for update in updates if not obstacles.errors else ():
        _refuse_blind_write(tree, update)
    if not obstacles.errors and discovery.guardrails():
        _report_unapproved_ceilings(obstacles, discovery.workspace, updates)
    return Plan(head, _against_commit(tree, updates), obstacles)


def _refuse_blind_write(tree: Tree, update: Update) -> None:
    path = update.project.lock_path
    if tree.unmerged and any(not difference.new for difference in update.differences):
        unmerged, step = relative(min(tree.unmerged)), "resolve it and `git add` it first"
        raise UsageError(f"{unmerged} is unmerged, and may hold a policy that seems gone; {step}")
    if update.needed and update.old is not None and not DiskTree().kind(path):
        step = "bring it back with `git sparse-checkout add` or `git restore`"
        raise UsageError(f"git has {relative(path)}, but it is not on disk; {step}")


def _update(
    tree: Tree, project: Project, entries: list[Entry], chosen: Collection[Key] | None
) -> Update:
    """A project's update, against the lock on disk even in a hook: that file gets replaced."""
    disk = DiskTree()
    holder = disk if disk.kind(project.lock_path) else tree
    old, earlier, damage = None, [], ""
    try:
        if holder.kind(project.lock_path):
            lock = store.load_lock(holder, project, entries)
            old, earlier = lock.data, [lock]
    except LockError as error:
        if error.replaceable is None:
            raise
        old, earlier, damage = error.replaceable, readable_sides(error), str(error)
        # A partial lock can settle a conflict only if every contested id is chosen.
        if chosen is not None and not ((keys := contested(earlier)) and keys <= set(chosen)):
            raise
    locked = earlier[0].entries if earlier else {}
    if chosen is not None:
        entries = with_the_rest(entries, locked, chosen)
    return Update(project, entries, old, earlier, diff(locked, entries), damage, chosen=chosen)


def with_the_rest(
    entries: list[Entry], locked: dict[Key, Entry], chosen: Collection[Key]
) -> list[Entry]:
    """The chosen entries, and the others as they are locked."""
    kept = [entry for key, entry in locked.items() if key not in chosen]
    return [entry for entry in entries if entry.key in chosen] + kept


def _against_commit(tree: Tree, updates: list[Update]) -> list[Update]:
    """The updates, with `committed` set to HEAD's lock wherever a merge touched the lock.

    Git merges the lines of grants and leaves only the hash in conflict. Against the merged lines,
    a widening would look like the same access.
    """
    suspects = [update for update in updates if update.old and update.needed]
    git = tree.repos.git(updates[0].project.root) if suspects else None
    if not git:
        return updates
    expected = {update.project.root: update.entries for update in suspects}
    committed = changed_locks(DiskTree(), git.root, "HEAD", expected)
    is_merging = committed and any(map(git.commit, _OTHER_SIDES))

    def checked(update: Update) -> Update:
        lock = committed.get(update.project.root)
        if lock and update.needed and (update.damage or is_merging or _is_blended(update, lock)):
            return update._replace(committed=lock)
        return update

    return list(map(checked, updates))


def _is_blended(update: Update, committed: Lock) -> bool:
    """Whether a stale entry has HEAD's hash but other grants, as a merge leaves it."""
    pairs = ((old, committed.entries.get(key)) for key, old, _ in update.differences)
    return any(a and b and a.hash == b.hash and not a.same_as(b) for a, b in pairs)


def _report_unapproved_ceilings(
    tally: Tally, workspace: Workspace, updates: Sequence[Update]
) -> None:
    """Report each policy that is being approved, and that its locked ceiling does not cover."""
    guard, tree = guard_of(workspace), workspace.tree
    planned = {u.project.root: {entry.key: entry for entry in u.entries} for u in updates}

    @cache
    def approved(project: Project) -> dict[Key, Entry]:
        return planned[project.root] if project.root in planned else approved_entries(tree, project)

    def leans_on_unapproved(entry: Entry, guardrail: Guardrail) -> bool:
        ceiling = None if guardrail.is_central else guard.ceiling(guardrail)
        project = ceiling and workspace.setup_at(ceiling.path).project
        if not (ceiling and project and project.is_locked):
            return False
        locked = approved(project).get(ceiling.entry.key)
        return is_raised(ceiling.entry, locked) and _exceeds(entry, locked)

    is_raised = cache(_exceeds)
    for entry in (d.new for update in updates for d in update.differences if d.new):
        for guardrail in workspace.setup_at(entry.path).guardrails(entry.path):
            if entry.grants() and leans_on_unapproved(entry, guardrail):
                tally.add(entry.path, [_leaning_fault(entry, guardrail)], source_of(tree, entry))


def _exceeds(entry: Entry, locked: Entry | None) -> bool:
    grants = entry.grants()
    return not (locked and grants) or compare_grants(locked.values, grants).verdict in GAINS


def _leaning_fault(entry: Entry, guardrail: Guardrail) -> Fault:
    ceiling = relative(guardrail.ceiling_path)
    message = f"{quoted(entry.id)} needs the ceiling {ceiling} as it is now, which is not approved"
    help = "its owner has to approve the ceiling first, or narrow this policy"
    return Fault(rules.ABOVE_CEILING, message, help, entry.id_pointer)
