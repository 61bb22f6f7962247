"""Policies that are on disk, but that git ignores or that are not staged."""

import os
from collections.abc import Iterator
from contextlib import suppress

from sharness_lint.core.paths import relative
from sharness_lint.core.text import counted
from sharness_lint.engine.inventory.detect import claimed_keys
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import CONFIG_NAMES, is_json, is_yaml
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Workspace


def untracked_policies(workspace: Workspace, folder: str) -> Iterator[tuple[str, str | None, str]]:
    """The kind, id and path of each untracked policy below a folder. A bundle's id is None."""
    disk, seen = DiskTree(), workspace.tree.files(folder)
    for path, kind in disk.everything(folder).items():
        is_config = os.path.basename(path) in CONFIG_NAMES
        if path in seen or kind != "file" or not (is_json(path) or is_yaml(path)):
            continue
        setup = workspace.setup_below(folder, os.path.dirname(path))
        if setup.settings.excludes(path):
            continue
        if is_config:
            yield "bundle", None, path
            continue
        with suppress(OSError):
            yield from (
                (*key, path)
                for key in claimed_keys(disk, Target(path, setup, by_name=is_json(path)))
            )


def explain_skips(workspace: Workspace, folder: str) -> Iterator[str]:
    """A note on the policies in a named folder that git does not list."""
    if paths := [path for _, _, path in untracked_policies(workspace, folder)]:
        some = f"{counted(len(paths), 'policy', 'policies')} such as {relative(paths[0])}"
        why = "which git ignores or spells in another case"
        yield f"skipped {some}, {why}; name a file to check it"
