"""The faults of entries that cannot be locked, or that differ from the lock."""

import os
from collections.abc import Iterator, Sequence

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Block, Difference, Entry, Key
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.source import Span
from sharness_lint.core.text import quoted
from sharness_lint.lock import rules

_SUMMARISED_TEXT = 1 << 16
LINKED_OUT = Fault(
    rules.LINKED_POLICY,
    "the policy is a link to a file that the project does not hold",
    "put the file itself here, or `exclude` the link in the settings",
    span=(0, 0),
)
LFS_POINTER = Fault(
    rules.LFS_POINTER,
    "the file is a Git LFS pointer to what may be a policy",
    "run `git lfs pull`, take the file out of LFS, or `exclude` it in the settings",
)


def duplicates(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Fault]]:
    """Each entry whose id an earlier one has, with its fault."""
    first: dict[Key, Entry] = {}
    for entry in entries:
        other = first.setdefault(entry.key, entry)
        if other is not entry:
            message = f"the id {quoted(entry.id)} is also in {relative(other.path)}"
            help = "give each policy its own id, or `exclude` the copy in the settings"
            folders = sorted({os.path.dirname(relative(e.path)) or "." for e in (other, entry)})
            if entry.fragment or other.fragment:
                help = f"if one is rendered from the other, render it again; or {help}"
            elif len(folders) == 2:
                step = "give each folder a sharness-lint.toml with `lock = true`"
                help += f"; to keep both, make {' and '.join(folders)} projects: {step}"
            yield entry, Fault(rules.DUPLICATE_ID, message, help, entry.id_pointer)


def policy_fault(difference: Difference, summary: PolicyReview, steps: str) -> Fault:
    """The fault that belongs at the policy, when it is the policy that moved."""
    (kind, name), old, new = difference
    assert new
    if old and old.is_outdated and old.hash == new.hash:
        rule = rules.POLICY_NOT_LOCKED
        message = "was locked without its settings; `sharness-lint lock` now records them"
    elif old:
        rule, message = rules.POLICY_CHANGED, f"has changed since it was locked: {summary.verdict}"
    else:
        rule, message = rules.POLICY_NOT_LOCKED, "is not in the lock"
    help = f"to approve it, {steps}"
    message = f"{kind} {quoted(name)} {message}"
    return Fault(rule, message, help, new.id_pointer, changes=summary.changes)


def entry_fault(difference: Difference, steps: str, excluded: str | None = None) -> Fault:
    """The fault that belongs in the lock, where `policy_fault` has none."""
    (kind, name), old, new = difference
    if not (old and new):
        why = f"the settings exclude {relative(excluded)}" if excluded else "no file holds it"
        help = f"{'to leave it unguarded' if excluded else 'if it was meant to go'}, {steps}"
        # Listing the grants of a huge entry would take long, and help nobody.
        is_huge = old and len(old.text) > _SUMMARISED_TEXT
        changes = [] if excluded or is_huge else difference.review().changes
        message = f"{kind} {quoted(name)} is locked, but {why}"
        return Fault(rules.LEFTOVER_ENTRY, message, help, difference.key, changes=changes)
    help = f"entries are not edited by hand; {steps}"
    found: Block = old
    wanted: Block = new
    if new.shared and old.reads_as(new):
        if not old.shared:
            message = f"the lock lacks the {new.shared.kind} that {quoted(name)} builds on"
            return Fault(rules.EDITED_ENTRY, message, help, difference.key)
        found, wanted = old.shared, new.shared
    field = _first_difference(found.values, wanted.values)
    spelled = quoted(".".join(field))
    message = f"the lock's {spelled} for {quoted(name)} is not what {relative(new.path)} says"
    return Fault(rules.EDITED_ENTRY, message, help, (*found.key, *field))


def _first_difference(found: object, wanted: object) -> tuple[str, ...]:
    if not (isinstance(found, dict) and isinstance(wanted, dict)):
        return ()
    key = next(key for key in (*found, *wanted) if found.get(key) != wanted.get(key))
    return key, *_first_difference(found.get(key), wanted.get(key))


def invalid_settings(problem: str, span: Span | None = None) -> Fault:
    """For flake8 and editors. A command stops with status 2."""
    return Fault(rules.INVALID_SETTINGS, problem, "correct the settings", span=span)
