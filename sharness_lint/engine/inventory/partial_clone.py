"""Completing an inventory in a partial clone, where the lock needs a file that is not at hand."""

from collections.abc import Iterator

from sharness_lint.core.entry import Key
from sharness_lint.engine.inventory.model import UNSEARCHED, Inventories
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.options import Options
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.lock.store import approved_entries
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.workspace import Workspace


def fetch_locked_policies(discovery: Discovery, options: Options, found: Inventories) -> bool:
    """Fetch the missing files if a locked policy may lie among them, and say whether it did."""
    tree, wanted = discovery.tree, []
    for scope in (s for s in discovery.scopes if s.whole and s.project.is_locked):
        own = found[scope.project.root]
        unfetched = [path for path in own.paths(UNSEARCHED) if not tree.downloads.is_at_hand(path)]
        locked = approved_entries(tree, scope.project, own.entries) if unfetched else {}
        lost = locked.keys() - {entry.key for entry in own.entries}
        lost = {key for key in lost if key[0] in DOCUMENT_KINDS and not own.may_be_refused(key)}
        if lost and lost.difference(_just_changed(discovery, scope.project.root, options)):
            wanted += unfetched
    tree.downloads.fetch(wanted)
    return bool(wanted)


def _just_changed(discovery: Discovery, root: str, options: Options) -> Iterator[Key]:
    """The ids that the changed files had at HEAD: those are not lost, but deleted or renamed."""
    git = discovery.tree.repos.git(root)
    if git and (head := git.commit("HEAD")):
        changed = discovery.tree.changed_since(head, root)
        before = Snapshot.below(Workspace(RevisionTree(git, head), is_history=True), [root])
        before.take_only(changed, options)
        yield from (entry.key for entry in before.found.entries)
