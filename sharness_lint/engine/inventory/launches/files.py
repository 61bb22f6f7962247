"""A tree's files as `launches/` reads them, and the warnings about the launches there."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial

from sharness_lint.core.paths import relative
from sharness_lint.core.source import Source
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, Run
from sharness_lint.launches.faults import faults_of
from sharness_lint.launches.files import Files
from sharness_lint.launches.model import Part
from sharness_lint.launches.parts import REQUIREMENTS, read_parts
from sharness_lint.pins.search import genre_of
from sharness_lint.project.names import is_json, is_yaml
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


def lint_launches(run: Run) -> None:
    root = run.tree.repos.top_or_self(run.discovery.root)
    files = files_of(run.tree, root)
    for scope in run.discovery.scopes:
        found = run.found[scope.project.root]
        targets = (scope.targets.get(path) for path in found.paths(MENTIONS_LAUNCH))
        for target in (target for target in targets if target and target.linted):
            path = relative(target.path, root)
            if faults := [fault for part in files.parts(path) for fault in faults_of(part, files)]:
                selection = run.selection(target.setup.settings, target.path, is_linted=True)
                found.tally.add(target.path, faults, Source(files.text_of(path) or ""), selection)
