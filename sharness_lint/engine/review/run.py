"""`review`: what a change grants, against a lock or against a base revision."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from sharness_lint.core.change import (
    Change,
    Comparison,
    PolicyReview,
    Status,
    comparison,
    gains_first,
)
from sharness_lint.core.entry import Difference, Entry, described, diff
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.model import Inventory, Needs, total
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.engine.review.baselines import Baselines, locked_entries
from sharness_lint.engine.review.pairing import Pairing, Placed
from sharness_lint.engine.review.paths import disturbed_routes, entry_at
from sharness_lint.engine.review.routine import Routine
from sharness_lint.engine.review.settings import review_settings
from sharness_lint.engine.review.uncommitted import Uncommitted
from sharness_lint.engine.review.unguarded import (
    EXCLUDED,
    HiddenPolicies,
    unguarded,
)
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git.revisions import commit_of, find_base, lacks_history
from sharness_lint.project.paths import came_through_link
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Workspace

if TYPE_CHECKING:
    from sharness_lint.engine.review.guardrails import GuardrailReview

_NEEDS = Needs(guardrails=True, excluded=True)
_SHALLOW = (
    "this shallow clone does not show where the change left its base, so what the base has changed "
    "since then is listed too, in reverse; `git fetch --unshallow` mends that"
)
_NO_LOCK = "there is no lock to compare with, so every policy is new"


class Review(NamedTuple):
    found: Inventory  # of the new side. If it has errors, there is no verdict
    reviews: list[PolicyReview]


def against_locks(discovery: Discovery, options: Options, named_lock: str | None = None) -> Review:
    """The policies against the locks on disk, or against one that the user named."""
    inventories = take_inventory(discovery, options, _NEEDS)
    found, top, reviews = total(inventories), min(inventories), []
    projects = [scope.project for scope in discovery.scopes]
    for project in projects:
        own, where = inventories[project.root], named_lock or (project.is_locked and project)
        locked = locked_entries(discovery.tree, where, own.entries) if where else {}
        for difference in diff(locked, own.entries):
            if not difference.is_only_edited():
                reviews.append(_placed(difference.review(), project.root, top))
    if not (named_lock or any(project.is_locked for project in projects)):
        found.notes.append(_NO_LOCK)
    return Review(found, Uncommitted(discovery, found).finished(reviews, found))


def against_revision(revision: str, head: str | None, options: Options) -> Review:
    """The disk, or the revision `head`, against a base, for the project of the working folder."""
    disk, here = DiskTree(), os.getcwd()
    git = disk.require_git(here, "--base")
    head = None if head is None else commit_of(git, head, "head")
    base = find_base(git, revision, head)
    earlier = RevisionTree(git, base.start)
    latest = earlier if base.tip == base.start else RevisionTree(git, base.tip)
    # Reached through a link, this folder may have been another one at the base.
    folder = git.root if came_through_link(git.root) else here
    result = _against_tree(
        RevisionTree(git, head) if head else disk, earlier, latest, folder, options
    )
    if result.reviews and lacks_history(git, base, head):
        result.found.notes.append(_SHALLOW)
    return result


def _against_tree(
    tree: Tree, earlier: RevisionTree, latest: Tree, folder: str, options: Options
) -> Review:
    """A tree against a revision, for the project that a folder belongs to on either side.

    `earlier` is where the change left its base, and `latest` is that base as it is now.
    """
    new, old = Workspace(tree), Workspace(earlier, is_history=True)
    try:
        old_root = old.site(folder).project.root
        top = min(old_root, new_root := new.site(folder).project.root, key=len)
        base = Snapshot.below(old, [top, old_root])
    except UsageError as error:
        new.site(folder)  # the head's own fault is not the base's
        raise UsageError(f"cannot read the base's settings: {error}") from error
    head = Snapshot.below(new, [top, new_root])
    changed = tree.changed_since(earlier.commit, top)
    for side in (tree, earlier):
        side.downloads.fetch(changed)
    head.adopt(take_inventory(head.discovery, options, _NEEDS))
    if head.found.tally.errors:
        return Review(head.found, [])
    base.take_changed(options, head, changed)
    if all(not p.has_lock and p.lock_setting is not False for p in base.projects.values()):
        head.found.notes.append(_NO_LOCK)
    guardrails = None
    layers = (settings for side in (old, new) for settings in side.all_settings().values())
    if any(layer.guardrails or layer.exceptions or layer.routine for layer in layers):
        from sharness_lint.engine.review.guardrails import GuardrailReview

        guardrails = GuardrailReview(base, head)
    reviewer = _Reviewer(base, head, latest, changed, guardrails)
    reviews = list(reviewer.reviews())
    if guardrails:
        reviews = list(map(Routine(old).reweighed, guardrails.with_ceilings(reviews)))
    return Review(head.found, gains_first([*reviews, *review_settings(base, head, guardrails)]))


def _placed(review: PolicyReview, root: str, top: str) -> PolicyReview:
    is_nested = root.startswith(top) and root != top
    return review._replace(project=relative(root, top)) if is_nested else review


class _Reviewer:
    """Pairs the two sides by id, and then asks of each old path what it gives now."""

    def __init__(
        self,
        base: Snapshot,
        head: Snapshot,
        latest: Tree,
        changed: set[str],
        guardrails: "GuardrailReview | None",
    ) -> None:
        self._guardrails = guardrails
        self._base, self._head, self._latest = base, head, latest
        self._baselines = Baselines(base)
        self._hidden = HiddenPolicies(base, head, changed)
        news = [
            Placed(r, entry) for r, found in head.inventories.items() for entry in found.entries
        ]
        self._pairing = Pairing(list(self._baselines.policies()), news)
        self._partners = {
            new.entry: [old.entry for old in olds] for olds, new in self._pairing.pairs
        }
        # What neither the pairing nor a path has accounted for yet.
        self._gone = {old.entry: old for old in self._pairing.gone}
        self._added = {new.entry: new for new in self._pairing.added}
        self._unguarded: set[str] = set()  # the paths that have been reported

    def reviews(self) -> Iterator[PolicyReview]:
        for olds, new in self._pairing.pairs:
            yield from self._changed(olds, new)
        routes = [
            (route, Placed(self._base.project_of(entry).root, entry), entry_at(self._head, route))
            for route, entry in dict(disturbed_routes(self._base, self._head)).items()
        ]
        for step in (self._renamed, self._followed):
            for route, old, now in routes:
                yield from step(route, old, now)
        for old in self._gone.values():
            yield from self._removed(old)
        for root, entry in self._added.values():
            yield _placed(Difference(entry.key, None, entry).review(), root, self._head.top)
        present = {entry.key for entry in self._head.found.entries}
        for old in self._baselines.leftovers():
            if old.entry.key not in present:
                yield from self._removed(old)
        for path in set(self._hidden.newly_excluded()) - self._unguarded:
            kind, name = self._head.found.excluded[path]
            yield unguarded(kind, name or relative(path), path, EXCLUDED)

    def _changed(self, olds: list[Placed], new: Placed) -> Iterator[PolicyReview]:
        path = new.entry.path
        if not self._head.projects[new.root].is_locked and self._was_locked(olds, path):
            review = unguarded(*new.entry.key, path, "no lock covers it")
            gains = self._baselines.compare(olds, new.entry).changes
            yield self._told(review._replace(changes=[*review.changes, *gains]), olds[0], new)
        elif not all(map(self._baselines.approves, olds)) or self._is_revived(olds, path):
            self._added[new.entry] = new
        elif (compared := self._compare(olds, new.entry)).changes:
            yield self._told(PolicyReview(*new.entry.key, "changed", *compared), olds[0], new)

    def _compare(self, olds: list[Placed], new: Entry) -> Comparison:
        compared = self._baselines.compare(olds, new)
        escapes = self._guardrails and self._guardrails.of_policy([old.entry for old in olds], new)
        return comparison([*escapes, *compared.changes]) if escapes else compared

    def _is_revived(self, olds: list[Placed], path: str) -> bool:
        """Whether the change moves a file that its base has since deleted: it would merge back."""
        moved = [old.entry.path for old in olds if old.entry.path not in ("", path)]
        return len(moved) == len(olds) and not all(map(self._latest.kind, moved))

    def _was_locked(self, olds: list[Placed], path: str) -> bool:
        projects = [self._base.projects[old.root] for old in olds]
        return any(p.is_locked for p in projects) and self._base.site(path).project.is_locked

    def _renamed(self, route: str, old: Placed, now: Entry | None) -> Iterator[PolicyReview]:
        is_renamed = (
            now in self._added and old.entry in self._gone and self._baselines.approves(old)
        )
        if now and is_renamed and now.kind == old.entry.kind:
            del self._added[now], self._gone[old.entry]
            self._partners[now] = [old.entry]
            yield self._succession("renamed", route, old, now)

    def _followed(self, route: str, old: Placed, now: Entry | None) -> Iterator[PolicyReview]:
        """What there is to say of a path that gave `old`, and gives another policy or none."""
        if not now and (why := self._hidden.why_hidden(route, old.entry)):
            self._gone.pop(old.entry, None)
            self._unguarded.add(route)
            yield self._told(unguarded(*old.entry.key, route, why), old)
        elif now and now not in self._added and old.entry not in self._partners[now]:
            yield self._succession("replaced", route, old, now)

    def _succession(self, status: Status, route: str, old: Placed, now: Entry) -> PolicyReview:
        new = Placed(self._head.project_of(now).root, now)
        before, after = old.entry.id, new.entry.id
        text = f"{now.id_noun} {word(before)} -> {word(after)}"
        if before == after:
            text = f"it gave {word(relative(old.entry.path))}, now {word(relative(new.entry.path))}"
        changes = [c for c in self._compare([old], new.entry).changes if not c.is_remark]
        if not any(change.field == "id" for change in changes):
            changes.insert(0, Change("equal", "id", text, before, after, new.entry.id_pointer))
        return self._told(
            PolicyReview(*new.entry.key, status, *comparison(changes), path=route), old, new
        )

    def _removed(self, old: Placed) -> Iterator[PolicyReview]:
        if hiding_place := self._hidden.hiding_place(old.entry):
            self._unguarded.add(hiding_place)
            why = f"{word(relative(hiding_place))} still holds it, where it is not read as a policy"
            is_excluded = hiding_place in self._head.found.excluded
            review = unguarded(*old.entry.key, hiding_place, EXCLUDED if is_excluded else why)
            yield self._told(review, old)
            return
        review = Difference(old.entry.key, old.entry, None).review()
        if self._baselines.approves(old) or review.verdict != "narrower":
            yield self._told(review, old)

    def _told(self, review: PolicyReview, old: Placed, new: Placed | None = None) -> PolicyReview:
        review = described(review, old.entry, new.entry if new else None)
        return _placed(review, (new or old).root, self._head.top)
