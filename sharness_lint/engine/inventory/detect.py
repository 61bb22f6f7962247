"""Telling what a file is, from its name and its content."""

import errno
import os
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeVar

from sharness_lint.core.entry import Key
from sharness_lint.engine.inventory.model import TEMPLATE
from sharness_lint.formats import DOCUMENT_KINDS, document_type
from sharness_lint.formats.detect import Kind, kind_of, kind_of_whole, may_be_policy, opens_object
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import is_json, is_lfs_pointer
from sharness_lint.project.parallel import map_batches, process_count
from sharness_lint.project.reads import take
from sharness_lint.project.trees.quoting import may_quote
from sharness_lint.project.trees.tree import Tree

_BACKUP_ENDINGS = ("~", ".bak", ".orig", ".swp", ".tmp")
_REPAYS_IMPORT = 2000  # files
LFS = "LFS pointer"  # the kind of a file that Git LFS holds

Result = TypeVar("Result")

# The kind; the file, if it is one of SHarness's; and if not, its content, for a search.
Recognised = tuple[Kind, PolicyFile | None, Iterable[bytes]]


def read_in_batches(
    tree: Tree,
    targets: Sequence[Target],
    work: Callable[[Sequence[Target], type[PolicyFile]], Result],
    progress: Callable[[float], None] | None = None,
) -> list[Result]:
    """Share some files between processes. `work` is given the quickest reader for so many."""
    named, processes = [t.path for t in targets if t.by_name], process_count(len(targets))
    read = PolicyFile
    if len(named) // processes >= _REPAYS_IMPORT:
        from sharness_lint.formats.v0.bulk import BulkPolicyFile

        read = BulkPolicyFile
    tree.downloads.fetch(named)
    if processes > 1:
        tree.repos.release()
    return map_batches(lambda batch: work(batch, read), targets, processes, progress)


def recognise(tree: Tree, target: Target, read: type[PolicyFile] = PolicyFile) -> Recognised:
    """Read as much of a file as it takes. Raises OSError."""
    if not (target.by_name or tree.downloads.is_at_hand(target.path)):
        raise OSError(errno.EIO, "a partial clone lacks it, and its name says nothing")
    chunks = tree.chunks(target.path)
    data = next(chunks, b"")
    if target.by_name or (opens_object(data) and _counts_by_content(tree, target.path)):
        data = take(chunks, MAX_BYTES, data)
        if target.certain or may_be_policy(data):
            file = read(data[: MAX_BYTES + 1])
            kind = kind_of(file) if target.by_name else kind_of_whole(file)
            if target.certain and kind not in DOCUMENT_KINDS:
                kind = "policy"
            if kind != "other":
                return kind, file, ()
        if is_json(target.path) and is_lfs_pointer(data):
            return LFS, None, ()
    return "other", None, chain((data,), chunks)


def claimed_keys(tree: Tree, target: Target) -> list[Key]:
    """The kind and id of each policy in a file, valid or not. Raises OSError."""
    kind, file, _ = recognise(tree, target)
    if not file or kind == TEMPLATE:
        return []
    return [(kind, document_type(kind).claimed_id(file) or "")]


def is_quotable(tree: Tree, target: Target) -> bool:
    """Whether a report may show a file: one that was named or found as itself, or is ours."""
    root = target.site.project.root
    if target.kind == "link":
        is_the_users_own = target.named and not tree.repos.top(os.path.dirname(target.path))
        return is_the_users_own or may_quote(tree, target.path, root)
    return target.named or not target.certain or may_quote(tree, target.path, root)


def _counts_by_content(tree: Tree, path: str) -> bool:
    """Whether a file that is not called .json may be a policy. An editor's backup is none."""
    if tree.repos.git(os.path.dirname(path)):
        return tree.standing(path) == "tracked"
    return not path.endswith(_BACKUP_ENDINGS)
