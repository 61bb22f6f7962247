"""Telling what a file is, from its name and its content."""

import errno
import os
from collections.abc import Iterable
from itertools import chain

from sharness_lint.formats.v0.detect import (
    Kind,
    kind_of,
    kind_of_whole,
    may_be_policy,
    opens_object,
)
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import is_json, is_lfs_pointer
from sharness_lint.project.trees.quoting import may_quote
from sharness_lint.project.trees.tree import Tree, take

_BACKUP_ENDINGS = ("~", ".bak", ".orig", ".swp", ".tmp")
_REPAYS_IMPORT = 2000  # files


# The kind; the file, if it is one of SHarness's; and if not, its content, for a search.
Recognised = tuple[Kind, PolicyFile | None, Iterable[bytes]]


def reader_for(files: int) -> type[PolicyFile]:
    """The quickest class for a process that has this many files to read."""
    if files < _REPAYS_IMPORT:
        return PolicyFile

    from sharness_lint.formats.v0.bulk import BulkPolicyFile

    return BulkPolicyFile


def recognise(tree: Tree, target: Target, read: type[PolicyFile] = PolicyFile) -> Recognised:
    """Read as much of a file as it takes. Raises OSError."""
    if not (target.by_name or tree.is_at_hand(target.path)):
        raise OSError(errno.EIO, "a partial clone lacks it, and its name says nothing")
    chunks = tree.chunks(target.path)
    data = next(chunks, b"")
    if target.by_name or (opens_object(data) and _counts_by_content(tree, target.path)):
        data = take(chunks, MAX_BYTES, data)
        if target.certain or may_be_policy(data):
            file = read(data[: MAX_BYTES + 1])
            kind = kind_of(file) if target.by_name else kind_of_whole(file)
            if target.certain and kind != "level":
                kind = "policy"
            if kind != "other":
                return kind, file, ()
        if is_json(target.path) and is_lfs_pointer(data):
            return "pointer", None, ()
    return "other", None, chain((data,), chunks)


def is_quotable(tree: Tree, target: Target) -> bool:
    """Whether a report may show a file: one that was named or found as itself, or is ours."""
    root = target.site.project.root
    if target.kind == "link":
        is_the_users_own = target.named and not tree.top(os.path.dirname(target.path))
        return is_the_users_own or may_quote(tree, target.path, root)
    return target.named or not target.certain or may_quote(tree, target.path, root)


def _counts_by_content(tree: Tree, path: str) -> bool:
    """Whether a file that is not called .json may be a policy. An editor's backup is none."""
    if tree.git(os.path.dirname(path)):
        return tree.standing(path) == "tracked"
    return not path.endswith(_BACKUP_ENDINGS)


def name_in(kind: Kind, file: PolicyFile) -> str | None:
    """The id that a file claims, valid or not."""
    if kind == "level":
        from sharness_lint.formats.levels.document import name_of

        return name_of(file)
    return file.claimed_id()
