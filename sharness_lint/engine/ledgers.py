"""Gathering the hashes that each project has, and had, for the sake of its pins."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from sharness_lint.core.entry import Entry, Key
from sharness_lint.engine.catalogue import Selectors
from sharness_lint.engine.inventory import Inventories
from sharness_lint.engine.options import Options
from sharness_lint.engine.stock import Inventory
from sharness_lint.lock.history import changed_locks
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import Lock, LockError
from sharness_lint.pins.ledger import Ledger
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git_trees import IndexTree

if TYPE_CHECKING:
    from sharness_lint.engine.approve import Update


def check_pins(
    found: Inventory,
    discovery: Discovery,
    inventories: Inventories,
    locks: Mapping[str, Lock],
    options: Options,
) -> None:
    """Report each pin that the locks lack, or that the next `lock` would strand."""
    expected = {root: inventories[root].entries for root in locks}
    committed = _committed(discovery, expected, options)
    if not (committed or found.tally.errors or found.paths("mentions pins")):
        return  # no hash has been retired, and nothing else looks like a pin

    from sharness_lint.engine.repin import stale_files

    ledgers = []
    for root, lock in locks.items():
        locked = lock.hashes()
        current = locked | _hashes(expected[root])
        approved = {key: digest for key, digest in locked.items() if current[key] == digest}
        ledgers.append(Ledger(root, approved, current, list(locked.items())))
    selectors = Selectors(options.choice)
    for file in stale_files(discovery, found, _with_earlier(ledgers, committed), {}):
        file.report(found.tally, selectors)


def ledgers_after(
    discovery: Discovery, updates: "Sequence[Update]", options: Options, *, with_staged: bool
) -> list[Ledger]:
    """The ledgers as they will be once the locks are written."""
    expected = {update.project.root: update.entries for update in updates}
    earlier = _committed(discovery, expected, options)
    earlier += [(update.project.root, lock) for update in updates for lock in update.earlier]
    if with_staged and updates and (git := discovery.tree.git(updates[0].project.root)):
        index = IndexTree(git)
        for update in (update for update in updates if index.kind(update.project.lock_path)):
            with suppress(LockError):
                earlier.append(
                    (update.project.root, load_lock(index, update.project, update.entries))
                )
    hashes = {root: _hashes(entries) for root, entries in expected.items()}
    return _with_earlier([Ledger(root, own, own) for root, own in hashes.items()], earlier)


def _hashes(entries: Iterable[Entry]) -> dict[Key, str]:
    return {entry.key: entry.hash for entry in entries}


def _committed(
    discovery: Discovery, expected: Mapping[str, Sequence[Entry]], options: Options
) -> list[tuple[str, Lock]]:
    """The locks at HEAD and at the base that differ from today's, each with its project's root."""
    roots = [scope.project.root for scope in discovery.scopes if scope.whole]
    unused = {scope.project.root for scope in discovery.scopes} - expected.keys()
    found = []
    for revision in filter(None, ("HEAD", options.base)) if roots else ():
        for root, lock in changed_locks(discovery.tree, roots[0], revision, expected).items():
            site = discovery.workspace.site_below(roots[0], root)
            is_gone = root not in unused and not site.settings.excludes_folder(root)
            if root in expected or is_gone:
                found.append((root, lock))
    return found


def _with_earlier(ledgers: list[Ledger], earlier: list[tuple[str, Lock]]) -> list[Ledger]:
    by_root = {ledger.root: ledger for ledger in ledgers}
    for root, lock in earlier:
        # The policies of a lock that is gone may live on in another project.
        ledger = by_root.get(root) or Ledger(root, {}, _unique_hashes(ledgers))
        by_root[root] = ledger._replace(earlier=[*ledger.earlier, *lock.hashes().items()])
    return list(by_root.values())


def _unique_hashes(ledgers: list[Ledger]) -> dict[Key, str]:
    hashes: dict[Key, str | None] = {}
    for key, digest in (item for ledger in ledgers for item in ledger.current.items()):
        hashes[key] = digest if hashes.get(key, digest) == digest else None
    return {key: digest for key, digest in hashes.items() if digest}
