"""`list`: the policies of a tree, and which of them can reach a path or a port."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sharness_lint.core.change import PathOrPort
from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.launches.files import files_of, full_path
from sharness_lint.engine.inventory.launches.started import Launches, launch_files
from sharness_lint.engine.inventory.model import Needs
from sharness_lint.engine.inventory.snapshot import history_at, snapshot
from sharness_lint.engine.options import Choice, Options
from sharness_lint.formats.v0.reach import Reach, has_blind_link
from sharness_lint.launches.faults import is_pinned
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git.revisions import commit_of
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Workspace


class Listed(NamedTuple):
    entry: Entry
    is_locked: bool
    because: list[str]  # the grants that meet the filters
    is_ceiling: bool


class Answer(NamedTuple):
    policies: list[Listed]
    unjudged: list[str]  # the paths of policies that are broken, excluded or of unknown reach
    notes: list[str]
    entries: list[Entry]  # every policy, whatever the filters


def workspace_at(revision: str | None) -> Workspace:
    if revision is None:
        return Workspace()
    git = DiskTree().require_git(os.getcwd(), "--rev")
    return history_at(git, commit_of(git, revision, "revision"))


def query(discovery: Discovery, filters: Sequence[PathOrPort], options: Options) -> Answer:
    options, needs = options._replace(rules=Choice(select=())), Needs(advice=True, excluded=True)
    head = snapshot(discovery, options, needs)
    whole = head.found
    invalid = Counter(whole.policies()) - Counter(e.path for e in (*whole.entries, *whole.copies))
    unread = [*invalid, *whole.excluded, *whole.unread]
    answer = Answer([], unread, whole.notes, whole.entries)
    reaches = [Reach([wanted]) for wanted in filters]
    for project in discovery.projects():
        entries = head.inventories[project.root].entries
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
                is_ceiling = entry.path in head.ceilings
                answer.policies.append(Listed(entry, is_locked, because, is_ceiling))
            elif not (grants := entry.grants()) or has_blind_link(grants):
                answer.unjudged.append(entry.path)
    answer.policies.sort(key=lambda listed: (listed.entry.id, listed.entry.path))
    answer.unjudged.sort()
    return answer


class ListedLaunch(NamedTuple):
    path: str
    line: int
    policy: str | None  # None: we cannot tell
    is_pinned: bool
    runs: str


def launches_of(
    discovery: Discovery, answer: Answer, filters: Sequence[PathOrPort]
) -> tuple[list[ListedLaunch], list[str]]:
    """The launches that may meet the filters, and the ids of the policies that none starts."""
    tree, root = discovery.tree, discovery.root
    files, reaches = files_of(tree, root), [Reach([wanted]) for wanted in filters]
    targets = [target for target in discovery.targets().values() if not target.is_excluded()]
    found = Launches(tree, root, files, answer.entries).in_files(launch_files(tree, root, targets))
    listed = [
        ListedLaunch(
            full_path(root, part.path),
            files.line_of(part, launch.word),
            entry.id if entry else None,
            is_pinned(launch),
            " ".join(word(own.text) for own in launch.command),
        )
        for part, _, launch, _, entry, _ in found
        if not entry or _reasons(entry, reaches) is not None
    ]
    launched = {started.entry for started in found}
    idle = (own for own in answer.policies if not (own.entry in launched or own.is_ceiling))
    return sorted(listed, key=lambda own: own[:2]), [own.entry.id for own in idle]


def _reasons(entry: Entry, filters: Sequence[Reach]) -> list[str] | None:
    """The grants by which a policy meets every filter, or None if any filter fails."""
    if not filters:
        return []
    if not (grants := entry.estimate()):
        return None
    aside = "" if entry.grants() else " (estimated)"
    found = [[grant.text + aside for grant, _ in reach.by(grants)] for reach in filters]
    return list(dict.fromkeys(text for texts in found for text in texts)) if all(found) else None
