"""Where each gain stands: its file and its line."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from sharness_lint.core.change import Change, PolicyReview, failing_gains
from sharness_lint.core.finding import Fault, Finding, locate
from sharness_lint.core.source import Lines, Source, Span
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.detect import source_of
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.formats.qed.vocabulary import find_rule
from sharness_lint.formats.v0.risk_rules import GAINS_ACCESS

_HELP = "narrow it, or have whoever approves widenings let it through"
MOST_PLACED = 1000  # reviews given lines: each costs a file scan, and nobody reads more


class Places:
    def __init__(self, head: Snapshot, rule_files: Sequence[str]) -> None:
        """`rule_files` are searched for the place of a changed qed rule."""
        self._tree, self._entry_of, self._rule_files = head.tree, head.entry_of, rule_files
        self._text_of = lru_cache(maxsize=len(rule_files) + 1)(self._read)
        self._room = MOST_PLACED

    def with_lines(self, review: PolicyReview) -> PolicyReview:
        """The review with a file and a line for each risky change that points somewhere."""
        if review.line or not (review.path and review.is_risky and self._room):
            return review
        self._room -= 1
        source, changes = self._source_of(review, review.path), []
        lines = Lines(source.text(), source.line_end)
        for change in review.changes:
            at = None
            if change.is_risky and (change.pointer or change.rule_id) and source.text():
                path, own, span = self._place(review.path, source, review, change)
                at = path, (lines if own is source else Lines(own.text())).line_at(span[0])[0]
            changes.append(change._replace(at=at))
        return review._replace(changes=changes)

    def findings(self, review: PolicyReview, path: str, fail_on: str | None) -> Iterator[Finding]:
        """The gains that fail a gate, for a service to mark in the file at `path`."""
        gains = failing_gains(review, fail_on)
        source = self._source_of(review, path) if gains else Source()
        for gain in gains:
            rule = gain.risks[0].rule if gain.risks else GAINS_ACCESS
            reasons = "".join(f"; {risk.reason}" for risk in gain.risks if risk.reason)
            message = f"{review.noun} {word(review.id)}: {gain.text}{reasons}"
            file, text, span = self._place(path, source, review, gain)
            fault = Fault(rule._replace(severity="error"), message, _HELP, gain.pointer, span=span)
            yield from locate(file, text, [fault])

    def _source_of(self, review: PolicyReview, path: str) -> Source:
        entry = None if review.span else self._entry_of(review)
        return source_of(self._tree, entry) if entry else self._text_of(path)

    def _place(
        self, path: str, source: Source, review: PolicyReview, gain: Change
    ) -> tuple[str, Source, Span]:
        for file in self._rule_files if gain.rule_id else ():
            if span := find_rule(self._text_of(file).text(), gain.rule_id):
                return file, self._text_of(file), span
        return path, source, review.span or source.find(gain.pointer, False)

    def _read(self, path: str) -> Source:
        with suppress(OSError):
            return Source(self._tree.text(path))
        return Source()
