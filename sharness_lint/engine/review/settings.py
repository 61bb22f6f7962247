"""Changes to the settings that decide what is guarded."""

import os
from collections.abc import Iterator

from sharness_lint.core.change import SETTINGS, Change, PolicyReview, Status, both_ways, comparison
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.options import ignored_errors
from sharness_lint.engine.review.guardrails import GuardrailReview
from sharness_lint.project.settings.model import Settings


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
        for line in (line for line in lines if line not in others):
            yield line._replace(text=f"{sign} {line.text}")
    if list(before) != list(after) and set(before) == set(after):
        yield Change("equal", "exclude", "the order of the patterns changed")


def _pin_changes(old: Settings, new: Settings) -> Iterator[Change]:
    """Changes to the ignored errors. Ignoring an error switches a check on pins off."""
    for effect, sign, own, others in both_ways(ignored_errors(old), ignored_errors(new)):
        for rule, pattern in (item for item in own if item not in others):
            where = f" in {word(pattern)}" if pattern else ""
            yield Change(effect, "ignore", f"{sign} ignore {rule.name}{where}")


def _lines(settings: Settings) -> dict[Change, None]:
    """The non-default settings that decide what is guarded, in order."""
    # These are "equal", since a setting's effect on a policy is reported at that policy.
    lines = [Change("equal", "include", f"include {word(glob)}") for glob in settings.include]
    lines += [Change("equal", "exclude", f"exclude {word(glob)}") for glob in settings.exclude]
    if settings.lock is not None:
        lines.append(Change("equal", "lock", f"lock = {str(settings.lock).lower()}"))
    if settings.qed_builtin != Settings().qed_builtin:
        lines.append(Change("equal", "qed-builtin", f"qed-builtin {word(settings.qed_builtin)}"))
    for bundle in settings.bundles:
        text = f"bundle {word(os.path.normpath(bundle.config))}"
        if bundle.policies is None:
            lines.append(Change("equal", "bundles", text))
        else:  # we now read other rule files, and qed may not
            text += f" with [{', '.join(map(word, bundle.policies))}]"
            lines.append(Change("mixed", "bundles", f"{text} (check that qed is started so)"))
    return dict.fromkeys(lines)
