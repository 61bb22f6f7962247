"""`list`: the policies of a tree, and which of them can reach a path or a port."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.paths import relative
from sharness_lint.engine.inventory.model import Needs, total
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.engine.review.uncommitted import ceiling_paths
from sharness_lint.engine.rules import Choice
from sharness_lint.formats.v0.reach import Reach, has_blind_link
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git.revisions import commit_of
from sharness_lint.project.settings.model import PathOrPort
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.workspace import Workspace


class Listed(NamedTuple):
    entry: Entry
    is_locked: bool
    because: list[str]  # the entries that answer the filters
    is_ceiling: bool


class Answer(NamedTuple):
    policies: list[Listed]
    unjudged: list[str]  # the paths of the broken, the excluded, and those that no filter can read
    notes: list[str]


def workspace_at(revision: str | None) -> Workspace:
    if revision is None:
        return Workspace(DiskTree())
    git = DiskTree().require_git(os.getcwd(), "--rev")
    return Workspace(RevisionTree(git, commit_of(git, revision, "revision")), is_history=True)


def query(discovery: Discovery, filters: Sequence[PathOrPort], options: Options) -> Answer:
    inventories = take_inventory(
        discovery, options._replace(rules=Choice(select=())), Needs(advice=True, excluded=True)
    )
    whole = total(inventories)
    invalid = Counter(whole.policies()) - Counter(e.path for e in (*whole.entries, *whole.copies))
    unread = [*invalid, *whole.excluded, *whole.unread]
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
