"""`list`: the policies of a tree, and which of them can reach a path or a port."""

from collections.abc import Sequence
from typing import NamedTuple

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.paths import relative
from sharness_lint.engine.inventory.model import Needs, total
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.engine.review.uncommitted import ceiling_paths
from sharness_lint.formats.v0.reach import Reach, has_blind_link
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery

Filter = tuple[str, str | int]  # an access and a path, or "port" and a number


class Listed(NamedTuple):
    entry: Entry
    is_locked: bool
    because: list[str]  # the entries that answer the filters
    is_ceiling: bool


class Answer(NamedTuple):
    policies: list[Listed]
    unjudged: list[str]  # the paths of the broken, the excluded, and those that no filter can read
    notes: list[str]


def query(discovery: Discovery, filters: Sequence[Filter], options: Options) -> Answer:
    inventories = take_inventory(discovery, options, Needs(excluded=True))
    whole = total(inventories)
    valid = {entry.path for entry in whole.entries}
    unread = [path for path in (*whole.policies(), *whole.excluded) if path not in valid]
    answer, ceilings = Answer([], unread, whole.notes), ceiling_paths(discovery, whole.entries)
    reaches = [Reach([wanted]) for wanted in filters]
    for project in (scope.project for scope in discovery.scopes):
        entries = inventories[project.root].entries
        locked: dict[Key, Entry] = {}
        try:
            if project.is_locked:
                locked = load_lock(discovery.tree, project, entries).entries
        except LockError as error:
            answer.notes.append(f"{relative(project.lock_path)}: {error}")
        for entry in entries:
            because = _reasons(entry, reaches)
            if because is not None:
                is_locked = entry.key in locked and entry.same_as(locked[entry.key])
                answer.policies.append(Listed(entry, is_locked, because, entry.path in ceilings))
            elif not (grants := entry.grants()) or has_blind_link(grants):
                answer.unjudged.append(entry.path)
    answer.policies.sort(key=lambda listed: (listed.entry.id, listed.entry.path))
    answer.unjudged.sort()
    return answer


def _reasons(entry: Entry, filters: Sequence[Reach]) -> list[str] | None:
    """The entries by which a policy meets every filter, or None if it fails one."""
    if not filters:
        return []
    if not (grants := entry.estimate()):
        return None
    aside = "" if entry.grants() else " (estimated)"
    found = [[grant.text + aside for grant, _ in reach.by(grants)] for reach in filters]
    return list(dict.fromkeys(text for texts in found for text in texts)) if all(found) else None
