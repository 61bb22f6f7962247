"""`review`: what a change grants, against a lock or against a base revision."""

from collections.abc import Iterator
from typing import NamedTuple

from sharness_lint.core.change import Change, PolicyReview, Status, comparison, gains_first
from sharness_lint.core.entry import Difference, Entry, diff
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.baselines import Baselines, locked_entries
from sharness_lint.engine.inventory import take_inventory, total
from sharness_lint.engine.options import Options
from sharness_lint.engine.pairing import Pairing, Placed
from sharness_lint.engine.review_settings import review_settings
from sharness_lint.engine.routes import disturbed_routes, entry_at
from sharness_lint.engine.sides import Side
from sharness_lint.engine.stock import Inventory
from sharness_lint.engine.unguarded import EXCLUDED, Lookout, unguarded, with_exclusions
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git_trees import RevisionTree
from sharness_lint.project.tree import Tree
from sharness_lint.project.workspace import Workspace

_NO_LOCK = "there is no lock to compare with, so every policy is new"


class Review(NamedTuple):
    found: Inventory  # of the new side. If it has errors, there is no verdict
    reviews: list[PolicyReview]


def against_locks(discovery: Discovery, options: Options, named_lock: str | None = None) -> Review:
    """The policies against the locks on disk, or against one that the user named."""
    inventories = take_inventory(discovery, options._replace(advice=False, sees_excluded=True))
    found, top, reviews = total(inventories), min(inventories), []
    projects = [scope.project for scope in discovery.scopes]
    for project in projects:
        own, where = inventories[project.root], named_lock or (project.is_locked and project)
        locked = locked_entries(discovery.tree, where, own.entries) if where else {}
        for difference in diff(locked, own.entries):
            if not difference.is_only_edited():
                reviews.append(_placed(difference.review(), difference.new, project.root, top))
    if not (named_lock or any(project.is_locked for project in projects)):
        found.notes.append(_NO_LOCK)
    return Review(found, gains_first(with_exclusions(reviews, found)))


def against_base(tree: Tree, earlier: RevisionTree, folder: str, options: Options) -> Review:
    """A tree against a revision, for the project that a folder belongs to on either side."""
    options = options._replace(advice=False)
    new, old = Workspace(tree), Workspace(earlier, is_history=True)
    try:
        old_root = old.site(folder).project.root
        top = min(old_root, new_root := new.site(folder).project.root, key=len)
        base = Side(old, [top, old_root])
    except UsageError as error:
        new.site(folder)  # the head's own fault is not the base's
        raise UsageError(f"cannot read the base's settings: {error}") from error
    head = Side(new, [top, new_root])
    head.take(options._replace(sees_excluded=True))
    if head.found.tally.errors:
        return Review(head.found, [])
    changed = tree.changed_since(earlier.commit, top)
    base.take(options._replace(progress=None), head, changed)
    if all(not p.has_lock and p.lock_setting is not False for p in base.projects.values()):
        head.found.notes.append(_NO_LOCK)
    reviews = [*_Reviewer(base, head, changed).reviews(), *review_settings(base, head)]
    return Review(head.found, gains_first(reviews))


def _placed(review: PolicyReview, entry: Entry | None, root: str, top: str) -> PolicyReview:
    project = relative(root, top) if root.startswith(top) and root != top else ""
    return review._replace(project=project, path=review.path or (entry.path if entry else ""))


class _Reviewer:
    """Pairs the two sides by id, and then asks of each old path what it gives now."""

    def __init__(self, base: Side, head: Side, changed: set[str]) -> None:
        self._base, self._head = base, head
        self._baselines = Baselines(base)
        self._lookout = Lookout(base, head, changed)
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
            yield _placed(Difference(entry.key, None, entry).review(), entry, root, self._head.top)
        present = {entry.key for entry in self._head.found.entries}
        for old in self._baselines.leftovers():
            if old.entry.key not in present:
                yield from self._removed(old)
        for path in set(self._lookout.newly_excluded()) - self._unguarded:
            kind, name = self._head.found.excluded[path]
            yield unguarded(kind, name or relative(path), path, EXCLUDED)

    def _changed(self, olds: list[Placed], new: Placed) -> Iterator[PolicyReview]:
        path = new.entry.path
        if not self._head.projects[new.root].is_locked and self._was_locked(olds, path):
            review = unguarded(*new.entry.key, path, "no lock covers it")
            gains = self._baselines.compare(olds, new.entry).changes
            yield self._at(new, review._replace(changes=[*review.changes, *gains]))
        elif not all(map(self._baselines.approves, olds)):
            self._added[new.entry] = new
        elif (compared := self._baselines.compare(olds, new.entry)).changes:
            yield self._at(new, PolicyReview(*new.entry.key, "changed", *compared))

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
        if not now and (why := self._lookout.why_hidden(route, old.entry)):
            self._gone.pop(old.entry, None)
            self._unguarded.add(route)
            yield self._at(old, unguarded(*old.entry.key, route, why))
        elif now and now not in self._added and old.entry not in self._partners[now]:
            yield self._succession("replaced", route, old, now)

    def _succession(self, status: Status, route: str, old: Placed, now: Entry) -> PolicyReview:
        new = Placed(self._head.project_of(now).root, now)
        before, after = old.entry.id, new.entry.id
        text = f"id {word(before)} -> {word(after)}"
        if before == after:
            text = f"it gave {word(relative(old.entry.path))}, now {word(relative(new.entry.path))}"
        changes = self._baselines.compare([old], new.entry).changes
        changes = [
            change for change in changes if (change.effect, change.field) != ("equal", "other")
        ]
        changes.insert(0, Change("equal", "id", text, before, after, new.entry.id_pointer))
        return self._at(new, PolicyReview(*new.entry.key, status, *comparison(changes), path=route))

    def _removed(self, old: Placed) -> Iterator[PolicyReview]:
        if hideout := self._lookout.hideout(old.entry):
            self._unguarded.add(hideout)
            why = f"{word(relative(hideout))} still holds it, where it is not read as a policy"
            is_excluded = hideout in self._head.found.excluded
            yield self._at(
                old, unguarded(*old.entry.key, hideout, EXCLUDED if is_excluded else why)
            )
            return
        review = Difference(old.entry.key, old.entry, None).review()
        if self._baselines.approves(old) or review.verdict != "narrower":
            yield self._at(old, review)

    def _at(self, placed: Placed, review: PolicyReview) -> PolicyReview:
        return _placed(review, placed.entry, placed.root, self._head.top)
