"""`review`: the policies as they are, against the locks as they were."""

import os
from collections.abc import Mapping

from sharness_lint.core.change import PolicyReview, gains_first
from sharness_lint.core.entry import Difference, Entry, Key, diff
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.engine.inventory import take_inventory, total
from sharness_lint.engine.options import Options
from sharness_lint.engine.stock import Inventory
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery, Scope
from sharness_lint.project.revisions import open_revision
from sharness_lint.project.tree import Tree
from sharness_lint.project.workspace import LOCK_NAME, Project

Base = Mapping[str, tuple[Tree, Project | str]]  # where each project's old lock is, by its root


def locks_of_revision(tree: Tree, top: Scope, revision: str) -> Base:
    earlier = open_revision(tree, top.project.root, revision)
    locks = (path for path in earlier.files(top.project.root) if path.endswith(os.sep + LOCK_NAME))
    roots = (root for root in map(os.path.dirname, locks) if not top.settings.excludes_folder(root))
    return {root: (earlier, Project(root)) for root in roots}


def review_scopes(
    discovery: Discovery, base: Base, options: Options
) -> tuple[Inventory, list[PolicyReview]]:
    """The inventory, and the reviews. If the inventory has errors, there is no verdict."""
    inventories, reviews = take_inventory(discovery, options), []
    # A project that has moved is compared with the lock that it left behind.
    left_behind: dict[Key, Entry] = {}
    for root in sorted(base.keys() - inventories.keys()):
        left_behind |= _locked(*base[root], [])
    for root, found in inventories.items():
        folder = relative(root, min(inventories))
        locked = _locked(*base[root], found.entries) if root in base else {}
        for key, old, new in diff(locked, found.entries):
            before = old if root in base else left_behind.pop(key, None)
            if not (before and new and before.hash == new.hash):
                review = Difference(key, before, new).review()
                reviews.append(review._replace(project="" if folder == "." else folder))
    reviews += [Difference(key, old, None).review() for key, old in left_behind.items()]
    return total(inventories), gains_first(reviews)


def _locked(tree: Tree, where: Project | str, expected: list[Entry]) -> dict[Key, Entry]:
    try:
        return load_lock(tree, where, expected).entries
    except LockError as error:
        name = relative(where if isinstance(where, str) else where.lock_path)
        problem = f"cannot review against the base's {name}: {error}"
        raise UsageError(f"{problem}; name a sound one with --base or --base-lock") from error
