"""Changes to the settings that decide what is guarded."""

import os
from collections.abc import Iterator

from sharness_lint.core.change import SETTINGS, Change, PolicyReview, Status, comparison
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.sides import Side
from sharness_lint.project.settings import Settings


def review_settings(base: Side, head: Side) -> Iterator[PolicyReview]:
    before, after = base.workspace.all_settings(), head.workspace.all_settings()
    for folder in sorted({*before, *after}):
        old, new = before.get(folder), after.get(folder)
        if changes := list(_coverage_changes(old or Settings(), new or Settings())):
            status: Status = "changed" if old and new else "added" if new else "removed"
            path = new.path if new else before[folder].path
            yield PolicyReview(SETTINGS, relative(path), status, *comparison(changes), path=path)


def _coverage_changes(old: Settings, new: Settings) -> Iterator[Change]:
    """They count as equal: whatever a change does to a policy is told at that policy."""
    before, after = _lines(old), _lines(new)
    for sign, lines, others in (("+", after, before), ("-", before, after)):
        for field, text in (line for line in lines if line not in others):
            yield Change("equal", field, f"{sign} {text}")
    if before != after and set(before) == set(after):
        yield Change("equal", "exclude", "the order of the patterns changed")


def _lines(settings: Settings) -> dict[tuple[str, str], None]:
    """The settings of coverage that are not the defaults, in order."""
    lines = [("include", f"include {word(pattern)}") for pattern in settings.include]
    lines += [("exclude", f"exclude {word(pattern)}") for pattern in settings.exclude]
    if settings.lock is not None:
        lines.append(("lock", f"lock = {str(settings.lock).lower()}"))
    if settings.qed_builtin != Settings().qed_builtin:
        lines.append(("qed-builtin", f"qed-builtin {word(settings.qed_builtin)}"))
    for bundle in settings.bundles:
        rules = (
            "" if bundle.policies is None else f" with [{', '.join(map(word, bundle.policies))}]"
        )
        lines.append(("bundles", f"bundle {word(os.path.normpath(bundle.config))}{rules}"))
    return dict.fromkeys(lines)
