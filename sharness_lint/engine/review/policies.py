"""Reviewing the policies of a change: each against what it descends from."""

from collections.abc import Iterator

from sharness_lint.core.change import Change, Comparison, PolicyReview, Status, comparison
from sharness_lint.core.entry import Difference, Entry, described
from sharness_lint.core.paths import is_within, relative
from sharness_lint.core.text import word
from sharness_lint.engine.review.base_and_head import BaseAndHead
from sharness_lint.engine.review.baselines import Baselines, Pairing, Placed
from sharness_lint.engine.review.guardrails import GuardrailReview
from sharness_lint.engine.review.unguarded import (
    EXCLUDED,
    HiddenPolicies,
    disturbed_routes,
    entry_at,
    unguarded,
)
from sharness_lint.formats import are_comparable


def in_project(review: PolicyReview, root: str, top: str) -> PolicyReview:
    is_nested = is_within(root, top) and root != top
    return review._replace(project=relative(root, top)) if is_nested else review


class PolicyReviewer:
    """Pairs the two sides' policies by id, then checks what each old path leads to now."""

    def __init__(self, sides: BaseAndHead, guardrails: GuardrailReview) -> None:
        base, head, latest, changed = sides
        self._guardrails = guardrails
        self._base, self._head, self._latest = base, head, latest.tree
        self._baselines = Baselines(base)
        self._hidden = HiddenPolicies(base, head, changed)
        news = [Placed(root, e) for root, own in head.inventories.items() for e in own.entries]
        self._pairing = Pairing(self._baselines.policies, news)
        self._partners = {new.entry: [o.entry for o in olds] for olds, new in self._pairing.pairs}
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
            yield in_project(Difference(entry.key, None, entry).review(), root, self._head.top)
        present = {entry.key for entry in self._head.found.entries}
        for old in self._baselines.leftovers:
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
        elif (
            not all(map(self._baselines.approves, olds))
            or self._is_revived(olds, path)
            or self._is_promoted_with_risk(olds, new)
        ):
            self._added[new.entry] = new
        elif (compared := self._compare(olds, new.entry)).changes:
            yield self._told(PolicyReview(*new.entry.key, "changed", *compared), olds[0], new)

    def _compare(self, olds: list[Placed], new: Entry) -> Comparison:
        compared = self._baselines.compare(olds, new)
        escapes = self._guardrails.of_policy([old.entry for old in olds], new)
        return comparison([*escapes, *compared.changes]) if escapes else compared

    def _is_revived(self, olds: list[Placed], path: str) -> bool:
        """Whether the change moves a file that the base has since deleted: a merge revives it."""
        moved = [old.entry.path for old in olds if old.entry.path not in ("", path)]
        return len(moved) == len(olds) and not all(map(self._latest.kind, moved))

    def _is_promoted_with_risk(self, olds: list[Placed], new: Placed) -> bool:
        """Whether a risky policy moves to a sibling project, as from dev to prod."""
        if any(is_within(old.root, new.root) or is_within(new.root, old.root) for old in olds):
            return False
        return new.root in self._base.projects and any(c.risks for c in new.entry.listing().changes)

    def _was_locked(self, olds: list[Placed], path: str) -> bool:
        projects = [self._base.projects[old.root] for old in olds]
        return any(p.is_locked for p in projects) and self._base.setup_of(path).project.is_locked

    def _renamed(self, route: str, old: Placed, now: Entry | None) -> Iterator[PolicyReview]:
        is_renamed = now in self._added and old.entry in self._gone
        if now and is_renamed and self._baselines.approves(old) and are_comparable(now, old.entry):
            del self._added[now], self._gone[old.entry]
            self._partners[now] = [old.entry]
            yield self._succession("renamed", route, old, now)

    def _followed(self, route: str, old: Placed, now: Entry | None) -> Iterator[PolicyReview]:
        """The review of a path that led to `old`, and now leads to another policy or none."""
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
        if old.entry.kind != now.kind:
            text = f"{old.entry.noun} {word(before)} -> {now.noun} {word(after)}"
        elif before == after:
            text = f"it gave {word(relative(old.entry.path))}, now {word(relative(new.entry.path))}"
        changes = [c for c in self._compare([old], new.entry).changes if not c.is_remark]
        if not any(change.field == "id" for change in changes):
            changes.insert(0, Change("equal", "id", text, before, after, new.entry.id_pointer))
        review = PolicyReview(*new.entry.key, status, *comparison(changes), path=route)
        return self._told(review, old, new)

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
        return in_project(review, (new or old).root, self._head.top)
