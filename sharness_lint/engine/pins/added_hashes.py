"""The hashes that a change adds, and that the locks retired before it began.

Two pull requests can cross: one pins today's hash while the other changes the policy.
"""

from collections.abc import Iterable
from contextlib import suppress

from sharness_lint.core.entry import Key
from sharness_lint.lock.history import once_locked
from sharness_lint.pins.text import digits_of, hashes_in
from sharness_lint.project.git.history import EVERY_BRANCH
from sharness_lint.project.names import LOCK_NAME, MAX_TEXT_BYTES
from sharness_lint.project.trees.git import RevisionTree
from sharness_lint.project.trees.tree import Tree


def retired_and_added(
    tree: Tree,
    folder: str,
    base: str,
    changed: Iterable[str],
    current: Iterable[str],
    *,
    is_moving: bool,
) -> list[tuple[str, Key, str]]:
    """The root, id and hash of each. `current` has the hashes that the policies have now."""
    git = tree.repos.git(folder)
    files = (p for p in changed if tree.kind(p) == "file" and not p.endswith(LOCK_NAME))
    found = {path: hashes for path in files if (hashes := _hashes(tree, path))}
    unknown = set().union(*found.values()).difference(map(digits_of, current)) if found else set()
    if not (unknown and git and git.commit(base)):
        return []
    before = RevisionTree(git, base)
    added = {digits for p, hashes in found.items() for digits in hashes - _hashes(before, p)}
    # A rebase or a cherry-pick can bring a pin whose lock it has left behind.
    tip = EVERY_BRANCH if is_moving else base
    return list(once_locked(git, tip, unknown & added)) if unknown & added else []


def _hashes(tree: Tree, path: str) -> set[str]:
    with suppress(OSError):
        return hashes_in(tree.read(path, MAX_TEXT_BYTES)) if tree.kind(path) == "file" else set()
    return set()
