"""Completing an inventory in a partial clone, where the lock needs a file that is not at hand."""

from collections.abc import Collection, Iterator

from sharness_lint.core.entry import Key
from sharness_lint.engine.inventory.model import UNSEARCHED, Inventories, Needs, total
from sharness_lint.engine.inventory.take import take_inventory
from sharness_lint.engine.options import Options
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.lock.store import approved_entries
from sharness_lint.project.discovery import Discovery


def take_for_locks(
    discovery: Discovery, options: Options, needs: Needs, locking: Collection[str] | None = None
) -> Inventories:
    """Take the inventory, and see that a partial clone has left no locked policy out of it."""
    found = take_inventory(discovery, options, needs, locking)
    if locking != [] and _fetch_locked_policies(discovery, options, found):
        return take_inventory(discovery, options, needs, locking)
    return found


def _fetch_locked_policies(discovery: Discovery, options: Options, found: Inventories) -> bool:
    """Fetch the missing files if a locked policy may be among them. Returns whether any were."""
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
    """The ids that the changed files had at HEAD. Such a policy was deleted or renamed."""
    from sharness_lint.engine.inventory.snapshot import discover_commit

    git = discovery.tree.repos.git(root)
    if git and (head := git.commit("HEAD")):
        changed, before = discovery.tree.changed_since(head, root), discover_commit(git, head, root)
        for scope in before.scopes:
            scope.targets = {path: t for path, t in scope.targets.items() if path in changed}
        before.tree.downloads.fetch(changed)
        yield from (entry.key for entry in total(take_inventory(before, options)).entries)
