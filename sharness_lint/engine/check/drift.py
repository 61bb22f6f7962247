"""Drift: a difference between a policy and the lock that was there before this commit."""

from collections.abc import Mapping, Sequence

from sharness_lint.core.entry import Difference, Key, are_same
from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory.model import Inventories
from sharness_lint.engine.inventory.snapshot import Snapshot, discover_commit
from sharness_lint.engine.options import Options
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery


def drifted(
    discovery: Discovery,
    inventories: Inventories,
    differences: Mapping[str, Sequence[Difference]],
    options: Options,
) -> set[tuple[str, Key]]:
    """The root and key of each difference whose policy and entry are both unchanged since HEAD."""
    now = Snapshot(discovery, inventories)
    git = now.tree.repos.git(now.top)
    commit = git and git.commit("HEAD")
    if not (git and commit):
        return set()
    try:
        committed = discover_commit(git, commit, now.top)
    except UsageError:  # this commit mends the settings
        return set()
    head = now.earlier(committed, now.tree.changed_since(commit, now.top), options)
    found = set()
    for root in differences.keys() & head.projects.keys():
        project, own = head.projects[root], head.inventories[root]
        try:
            locked = load_lock(head.tree, project, own.entries).entries if project.has_lock else {}
        except LockError:
            continue
        policies = {entry.key: entry for entry in own.entries}
        for key, old, new in differences[root]:
            if (
                project.lock_setting is not False
                and are_same(old, locked.get(key))
                and are_same(new, policies.get(key))
            ):
                found.add((root, key))
    return found
