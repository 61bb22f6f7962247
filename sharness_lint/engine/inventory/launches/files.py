"""A tree's files, as `launches/` reads them."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial

from sharness_lint.core.paths import relative
from sharness_lint.engine.inventory.detect import read_in_batches
from sharness_lint.launches.files import Files
from sharness_lint.launches.model import Part
from sharness_lint.launches.parts import REQUIREMENTS, read_parts
from sharness_lint.pins.search import genre_of
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import is_json, is_yaml
from sharness_lint.project.reads import search_text
from sharness_lint.project.trees.tree import Tree

# Files that start nothing: lists of files or packages, images, pages and styles.
_NO_CODE = re.compile(
    r"(?:/|^)(?:CODEOWNERS|\.\w*ignore)$|\.(?:svg|html?|css|map|lock)$"
    r"|-lock\.(?:json|yaml)$"
)


def full_path(root: str, path: str) -> str:
    return os.path.normpath(os.path.join(root, path))


@lru_cache(maxsize=1)
def parser_for(tree: Tree) -> Callable[[str, str], list[Part]]:
    """The lint and the review of one tree parse each text once."""
    return cache(read_parts)


def files_of(
    tree: Tree,
    root: str,
    text_of: Callable[[str], str | None] | None = None,
    parts_of: Callable[[str, str], list[Part]] | None = None,
) -> Files:
    return Files(
        lambda: (relative(path, root) for path in tree.files(root)),
        text_of or partial(code_at, tree, root),
        lambda path: tree.is_executable(full_path(root, path)),
        parts_of or parser_for(tree),
    )


def code_at(tree: Tree, root: str, path: str) -> str | None:
    """A file's text, or a link's target path. None for prose, a record or a binary file."""
    full = full_path(root, path)
    with suppress(OSError):
        if (kind := tree.kind(full)) == "link":
            return tree.link_text(full)
        if kind != "file" or _NO_CODE.search(path):
            return None
        text = tree.text(full)
        is_data = is_yaml(path) or is_json(path) or REQUIREMENTS.search(path)
        is_code = is_data or genre_of(full, root, text) == "code"
        return text if is_code else None
    return None


def holding(
    tree: Tree, targets: Sequence[Target], is_found: Callable[[bytes], bool]
) -> list[Target]:
    """The text files whose content satisfies `is_found`."""

    def holds(path: str) -> bool:
        with suppress(OSError):  # the inventory counts the file as not searched
            return search_text(tree.chunks(path), is_found)
        return False

    def work(batch: Sequence[Target]) -> list[str]:
        return [target.path for target in batch if holds(target.path)]

    found = {path for batch in read_in_batches(tree, targets, work) for path in batch}
    return [target for target in targets if target.path in found]
