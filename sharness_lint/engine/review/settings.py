"""Changes to the settings that decide what is guarded."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from sharness_lint.core.change import (
    SETTINGS,
    Change,
    PolicyReview,
    Status,
    Verdict,
    both_ways,
    comparison,
)
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.options import ignored_errors
from sharness_lint.engine.review.guardrails import GuardrailReview
from sharness_lint.project.settings.model import Settings


class _Line(NamedTuple):
    field: str
    text: str
    effect: Verdict = "equal"  # a setting's effect on a policy is reported at that policy


def review_settings(
    base: Snapshot, head: Snapshot, guardrails: GuardrailReview
) -> Iterator[PolicyReview]:
    for old, new in _pairs(base, head):
        before, after = old or Settings(), new or Settings()
        changes = list(_coverage_changes(before, after))
        # A folder with no settings file inherits the settings above.
        path = after.path or before.path
        held, holds = old or base.setup_of(path).settings, new or head.setup_of(path).settings
        changes += _pin_changes(held, holds)
        changes += guardrails.of_settings(before, after)
        if changes:
            status: Status = "changed" if old and new else "added" if new else "removed"
            yield PolicyReview(SETTINGS, relative(path), status, *comparison(changes), path=path)


def _pairs(base: Snapshot, head: Snapshot) -> Iterator[tuple[Settings | None, Settings | None]]:
    """The old and new settings of each folder, followed through a move of the whole folder."""
    before, after = base.workspace.all_settings(), head.workspace.all_settings()
    arrived = {folder: new for folder, new in sorted(after.items()) if folder not in before}
    for folder, old in sorted(before.items()):
        moved = (to for to in arrived if arrived[to].text == old.text and not base.tree.kind(to))
        home = folder if folder in after or head.tree.kind(folder) else next(moved, folder)
        arrived.pop(home, None)
        yield old, after.get(home)
    yield from ((None, new) for new in arrived.values())


def _coverage_changes(old: Settings, new: Settings) -> Iterator[Change]:
    before, after = _lines(old), _lines(new)
    for _, sign, lines, others in both_ways(before, after):
        for field, text, effect in (line for line in lines if line not in others):
            yield Change(effect, field, f"{sign} {text}")
    if list(before) != list(after) and set(before) == set(after):
        yield Change("equal", "exclude", "the order of the patterns changed")


def _pin_changes(old: Settings, new: Settings) -> Iterator[Change]:
    """Changes to the ignored errors. Ignoring an error switches a check on pins off."""
    for effect, sign, own, others in both_ways(ignored_errors(old), ignored_errors(new)):
        for rule, pattern in (item for item in own if item not in others):
            where = f" in {word(pattern)}" if pattern else ""
            yield Change(effect, "ignore", f"{sign} ignore {rule.name}{where}")


def _lines(settings: Settings) -> dict[_Line, None]:
    """The non-default settings that decide what is guarded, in order."""
    lines = [_Line("include", f"include {word(pattern)}") for pattern in settings.include]
    lines += [_Line("exclude", f"exclude {word(pattern)}") for pattern in settings.exclude]
    if settings.lock is not None:
        lines.append(_Line("lock", f"lock = {str(settings.lock).lower()}"))
    if settings.qed_builtin != Settings().qed_builtin:
        lines.append(_Line("qed-builtin", f"qed-builtin {word(settings.qed_builtin)}"))
    for bundle in settings.bundles:
        text = f"bundle {word(os.path.normpath(bundle.config))}"
        if bundle.policies is None:
            lines.append(_Line("bundles", text))
        else:  # we now read other rule files, and qed may not
            text += f" with [{', '.join(map(word, bundle.policies))}]"
            lines.append(_Line("bundles", f"{text} (check that qed is started so)", "mixed"))
    return dict.fromkeys(lines)
