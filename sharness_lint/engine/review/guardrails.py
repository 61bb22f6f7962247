"""What a change does to the guardrails. Imported only when a side has one, or an exception."""

from collections.abc import Iterator, Sequence

from sharness_lint.core.change import Change
from sharness_lint.core.entry import Entry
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
        yield from exception_changes(old.exceptions, new.exceptions)

    def of_policy(self, olds: Sequence[Entry], new: Entry) -> list[Change]:
        """The guardrails that a policy has left. A loosened one is told at its settings."""
        changes: list[Change] = []
        for old in (old for old in olds if old.path and new.kind in DOCUMENT_KINDS):
            held_by = old.path != new.path and self._base.site(old.path).guardrails(old.path)
            if held_by:
                changes += escapes(limits(self._guards[self._base], held_by), self._limits(new))
        return list(dict.fromkeys(changes))

    def _limits(self, entry: Entry) -> list[Limit]:
        return limits(self._guards[self._head], self._head.site(entry.path).guardrails(entry.path))
