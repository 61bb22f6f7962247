"""Holding policies against their lock entries."""

from collections.abc import Collection, Iterator, Sequence

from sharness_lint.changes import PolicyReview
from sharness_lint.findings import Fault
from sharness_lint.lock import rules
from sharness_lint.lock.entries import Difference, Entry, Key
from sharness_lint.lock.format import Lock
from sharness_lint.project.paths import relative
from sharness_lint.project.workspace import Project
from sharness_lint.text import quoted


def differences(lock: Lock | None, entries: Sequence[Entry]) -> list[Difference]:
    """Every id for which the lock does not say exactly what the policies do, in order."""
    verbatim, tables = (lock.verbatim, lock.tables) if lock else ({}, {})
    current = {entry.key: entry for entry in entries if entry.key not in verbatim}
    found = []
    for key in sorted({*current, *tables}):
        old, new = tables.get(key), current.get(key)
        if not (old and new and old["hash"] == new.hash and old == new.table()):
            found.append(Difference(key, old, new))
    return found


def unlockable(project: Project, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Fault]]:
    """What keeps valid policies from being locked together."""
    first: dict[Key, Entry] = {}
    links = project.tree.links
    for entry in entries:
        other = first.setdefault(entry.key, entry)
        if other is not entry:
            message = f"the id {quoted(entry.id)} is also in {relative(other.path)}"
            help = "give each policy its own id, or `exclude` the copy or link in the settings"
            yield entry, Fault(rules.DUPLICATE_ID, message, help, _id_pointer(entry))
        if entry.path in links and not project.tree.leads_within(entry.path, project.root):
            message = "the policy is a link to a file that the project does not hold"
            help = "put the file itself here, or `exclude` the link in the settings"
            yield entry, Fault(rules.LINKED_POLICY, message, help, span=(0, 0))


def policy_fault(difference: Difference, steps: str) -> Fault | None:
    """The fault that belongs at the policy, if it is the policy that moved."""
    (kind, name), old, new = difference
    if not new or (old and old["hash"] == new.hash):
        return None
    summary = _review(difference)
    if old:
        rule, message = rules.POLICY_CHANGED, f"has changed since it was locked: {summary.verdict}"
    else:
        rule, message = rules.POLICY_NOT_LOCKED, "is not in the lock"
    help = f"to approve it, {steps}"
    message = f"{kind} {quoted(name)} {message}"
    return Fault(rule, message, help, _id_pointer(new), changes=summary.changes)


def entry_fault(difference: Difference, steps: str) -> Fault:
    """The fault that belongs in the lock, where `policy_fault` has none."""
    (kind, name), old, new = difference
    if not (old and new):
        message = f"{kind} {quoted(name)} is locked, but no file holds it"
        help = f"if it was meant to go, {steps}"
        return Fault(
            rules.LEFTOVER_ENTRY, message, help, difference.key, changes=_review(difference).changes
        )
    wanted = new.table()
    field = next(field for field in (*old, *wanted) if old.get(field) != wanted.get(field))
    message = f'the lock\'s "{field}" for {quoted(name)} is not what {relative(new.path)} says'
    help = f"entries are not edited by hand; {steps}"
    return Fault(rules.EDITED_ENTRY, message, help, (kind, name, field))


def may_be_refused(key: Key, refused: Collection[tuple[str, str | None]]) -> bool:
    """Whether the entry may belong to a file that is already reported as broken."""
    return key in refused or (key[0], None) in refused


def _review(difference: Difference) -> PolicyReview:
    from sharness_lint.lock.review import review  # a clean run never needs it

    return review(difference)


def _id_pointer(entry: Entry) -> tuple[str]:
    return ("id",) if entry.kind == "policy" else ("instance_id",)
