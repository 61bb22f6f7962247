"""The gains that fail a gate, as findings at their own lines."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

from sharness_lint.core.change import Change, PolicyReview, failing_gains
from sharness_lint.core.finding import Fault, Finding, locate
from sharness_lint.core.source import Source
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.detect import source_of
from sharness_lint.engine.inventory.model import RULE_FILE
from sharness_lint.engine.inventory.text import text_at
from sharness_lint.engine.review.sides import Sides
from sharness_lint.formats.qed.vocabulary import find_rule
from sharness_lint.formats.v0 import risk_rules
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Project

_HELP = "narrow it, or have whoever approves widenings let it through"


def marked_gains(
    sides: Sides, reviews: Sequence[PolicyReview], fail_on: str | None
) -> Iterator[Finding]:
    """Those in changed files come first, since a service shows only a few."""
    tree, in_order = sides.head.tree, sorted(reviews, key=lambda r: r.path not in sides.changed)
    rule_files = sorted(sides.changed.intersection(sides.head.found.paths(RULE_FILE)))
    rule_text = cache(partial(_text_of, tree))  # each changed rule searches them all
    for review in in_order:
        if not (gains := failing_gains(review, fail_on)):
            continue
        entry = sides.head.entry_of(review)
        path = review.path or Project(os.path.join(sides.head.top, review.project)).lock_path
        source = source_of(tree, entry) if entry and not review.span else _text_of(tree, path)
        for gain in gains:
            fault = _fault(review, gain)
            texts = ((file, rule_text(file)) for file in rule_files if gain.rule_id)
            stated = ((f, s, span) for f, s in texts if (span := find_rule(s.text(), gain.rule_id)))
            file, text, span = next(stated, (path, source, review.span))
            yield from locate(file, text, [fault._replace(span=span)])


def _fault(review: PolicyReview, gain: Change) -> Fault:
    rule = gain.risks[0].rule if gain.risks else risk_rules.GAINS_ACCESS
    reasons = "".join(f"; {risk.reason}" for risk in gain.risks if risk.reason)
    message = f"{review.noun} {word(review.id)}: {gain.text}{reasons}"
    return Fault(rule._replace(severity="error"), message, _HELP, gain.pointer)


def _text_of(tree: Tree, path: str) -> Source:
    with suppress(OSError):
        return Source(text_at(tree, path))
    return Source()
