"""Telling what a file is, from its name and its content."""

import os
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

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
from sharness_lint.project.tree import Tree, take

_BACKUP_ENDINGS = ("~", ".bak", ".orig", ".swp", ".tmp")


class Recognised(NamedTuple):
    kind: Kind
    file: PolicyFile | None  # unless the kind is "other"
    content: Iterator[bytes]  # all of it, for whoever wants to search it


def recognise(tree: Tree, target: Target) -> Recognised:
    """Read as much of a file as it takes. Raises OSError."""
    chunks = tree.chunks(target.path)
    data = next(chunks, b"")
    if target.by_name or (opens_object(data) and _counts_by_content(tree, target.path)):
        data = take(chunks, MAX_BYTES, data)
        if target.certain or may_be_policy(data):
            file = PolicyFile(data[: MAX_BYTES + 1])
            kind = kind_of(file) if target.by_name else kind_of_whole(file)
            if target.certain and kind != "level":
                kind = "policy"
            if kind != "other":
                return Recognised(kind, file, iter(()))
    return Recognised("other", None, chain((data,), chunks))


def _counts_by_content(tree: Tree, path: str) -> bool:
    """Whether a file that is not called .json may be a policy. An editor's backup is none."""
    if tree.git(os.path.dirname(path)):
        return tree.standing(path) == "tracked"
    return not path.endswith(_BACKUP_ENDINGS)
