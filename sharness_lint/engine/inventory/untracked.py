"""Policies that are on disk, but that a run does not see."""

import os
from collections.abc import Iterator
from contextlib import suppress

from sharness_lint.core.entry import Key
from sharness_lint.core.paths import relative
from sharness_lint.core.text import counted
from sharness_lint.engine.inventory.detect import name_in, recognise
from sharness_lint.project.discovery import Target
from sharness_lint.project.names import CONFIG_NAMES, is_json
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Workspace

ANY_BUNDLE: Key = ("bundle", "")


def strays(workspace: Workspace, folder: str) -> Iterator[tuple[Key, str]]:
    """The id and path of each policy below a folder that git ignores, or that is not staged."""
    disk, seen = DiskTree(), workspace.tree.files(folder)
    for path, kind in disk.everything(folder).items():
        is_config = os.path.basename(path) in CONFIG_NAMES
        if path in seen or kind != "file" or not (is_json(path) or is_config):
            continue
        site = workspace.site_below(folder, os.path.dirname(path))
        if site.settings.excludes(path):
            continue
        if is_config:
            yield ANY_BUNDLE, path
            continue
        with suppress(OSError):
            found, file, _ = recognise(disk, Target(path, site))
            if file and found != "template":
                yield (found, name_in(found, file) or ""), path


def explain_skips(workspace: Workspace, folder: str) -> Iterator[str]:
    """A note on the policies in a named folder that git does not list."""
    if paths := [path for _, path in strays(workspace, folder)]:
        skipped = (
            f"skipped {counted(len(paths), 'policy', 'policies')} such as {relative(paths[0])}"
        )
        yield f"{skipped}, which git ignores or spells in another case; name a file to check it"
