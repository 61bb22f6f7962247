"""What a change does to the guardrails. Imported only when a side has one, or an exception."""

from collections.abc import Iterator, Sequence

from sharness_lint.core.change import Change, PolicyReview, as_ceiling
from sharness_lint.core.entry import Difference, Entry
from sharness_lint.engine.inventory.guardrails import guard_of
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.guardrails.compare import (
    Limit,
    escapes,
    exception_changes,
    exclusion_changes,
    guardrail_changes,
    limits,
    routine_changes,
)
from sharness_lint.project.settings.model import Settings


class GuardrailReview:
    def __init__(self, base: Snapshot, head: Snapshot) -> None:
        self._base, self._head = base, head
        self._guards = {side: guard_of(side.workspace) for side in (base, head)}

    def of_settings(self, old: Settings, new: Settings) -> Iterator[Change]:
        before = limits(self._guards[self._base], old.guardrails)
        after = limits(self._guards[self._head], new.guardrails)
        yield from guardrail_changes(before, after)
        yield from exclusion_changes(old, new)
        yield from exception_changes(old, new)
        yield from routine_changes(old.routine, new.routine)

    def of_policy(self, olds: Sequence[Entry], new: Entry) -> list[Change]:
        """The guardrails that a policy has left. A loosened one is told at its settings."""
        changes: list[Change] = []
        for old in (old for old in olds if old.path and new.kind in DOCUMENT_KINDS):
            held_by = old.path != new.path and self._base.site(old.path).guardrails(old.path)
            if held_by:
                changes += escapes(limits(self._guards[self._base], held_by), self._limits(new))
        return list(dict.fromkeys(changes))

    def with_ceilings(self, reviews: list[PolicyReview]) -> list[PolicyReview]:
        """The reviews with each ceiling shown as one, and any policy that has ceased to be one."""
        before, after = (ceilings_in_use(side) for side in (self._base, self._head))
        marked = [as_ceiling(review) if review.path in after else review for review in reviews]
        homes = {entry.key for path, entry in self._head.by_path.items() if path in after}
        freed = {
            self._base.by_path[path].key for path in before & self._base.by_path.keys()
        } - homes
        for entry in (entry for entry in self._head.found.entries if entry.key in freed):
            lead = Change("equal", "guardrail", "it was a ceiling, and is now an ordinary policy")
            grants = Difference(entry.key, None, entry).review()
            marked = [review for review in marked if review.path != entry.path]
            marked.append(grants._replace(status="changed", changes=[lead, *grants.changes]))
        return marked

    def _limits(self, entry: Entry) -> list[Limit]:
        return limits(self._guards[self._head], self._head.site(entry.path).guardrails(entry.path))


def ceilings_in_use(side: Snapshot) -> set[str]:
    return guard_of(side.workspace).ceilings_over(side.by_path, side.site)
