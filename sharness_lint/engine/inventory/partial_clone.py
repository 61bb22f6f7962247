"""Completing an inventory in a partial clone, where the lock needs a file that is not at hand."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from sharness_lint.core.entry import Key
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.inventory.take import Inventories, take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery, Scope
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.workspace import Workspace


def completed(
    discovery: Discovery, options: Options, for_lock: Callable[[Scope], bool], found: Inventories
) -> Inventories:
    """The inventories again, if a locked policy may lie among the files that were not fetched."""
    tree, wanted = discovery.tree, []
    for scope in (s for s in discovery.scopes if s.whole and s.project.is_locked):
        own = found[scope.project.root]
        unfetched = [path for path in own.paths("unsearched") if not tree.is_at_hand(path)]
        with suppress(LockError):
            locked = load_lock(tree, scope.project, own.entries).entries if unfetched else {}
            lost = locked.keys() - {entry.key for entry in own.entries}
            lost = {key for key in lost if key[0] != "bundle" and not own.may_be_refused(key)}
            if lost and lost.difference(_just_changed(discovery, scope.project.root, options)):
                wanted += unfetched
    if not wanted:
        return found
    tree.fetch(wanted)
    return take_inventory(discovery, options, for_lock)


def _just_changed(discovery: Discovery, root: str, options: Options) -> Iterator[Key]:
    """The ids that the changed files had at HEAD: those are not lost, but deleted or renamed."""
    git = discovery.tree.git(root)
    if git and (head := git.commit("HEAD")):
        changed = discovery.tree.changed_since(head, root)
        before = Snapshot.below(Workspace(RevisionTree(git, head), is_history=True), [root])
        before.take_only(changed, options)
        yield from (entry.key for entry in before.found.entries)
