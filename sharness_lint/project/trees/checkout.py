"""What git lists in a checkout, held against what the disk has."""

import os
import re
from functools import cache
from typing import TYPE_CHECKING

from sharness_lint.core.paths import is_within, upward
from sharness_lint.project.git.command import Git
from sharness_lint.project.git.records import (
    NEVER_COMPARED,
    ORDINARY,
    SKIPS_WORKTREE,
    UNTRACKED,
    index_lines,
    index_record,
)
from sharness_lint.project.reads import kind_on_disk
from sharness_lint.project.trees.tree import Listing

if TYPE_CHECKING:
    from sharness_lint.project.trees.disk import DiskTree


def list_checkout(disk: "DiskTree", git: Git, folder: str) -> Listing:
    """The tracked and the new files below a folder. `disk` is told of each that is unusual."""
    options = ("-z", "-v", "--stage", "--others", "--exclude-standard")
    output = git.run("ls-files", *options, "--", git.pathspec(folder))
    lines = output.fields()
    unusual = [line for line in lines if not line.startswith(ORDINARY)]
    untracked = git.paths([line[2:] for line in unusual if line[0] == UNTRACKED])
    paths = git.paths([line.partition("\t")[2] for line in lines if line[0] != UNTRACKED])
    disk.untracked.update(untracked)
    # The disk decides: git lists a file until its deletion is staged.
    listed = disk.kinds_of([*paths, *untracked], git.root)
    if records := index_lines(git, [line for line in unusual if line[0] != UNTRACKED]):
        from sharness_lint.project.git.objects import GitObjects

        disk.downloads.append(objects := GitObjects(git, listed, {}))
        makes_links = cache(git.makes_links)
        for path, line in records.items():
            tag, kind, blob = index_record(line)
            on_disk = disk.kinds.get(path)
            if tag in NEVER_COMPARED and on_disk and path not in disk.stored:
                disk.unwatched.add(path)
            if (
                kind == "link"
                and on_disk in ("file", "link")
                and kind_on_disk(path) == "file"
                and not makes_links()
            ):
                disk.text_links.add(path)
                disk.kinds[path] = listed[path] = kind
            elif kind == "submodule" and on_disk in ("folder", None):
                disk.kinds[path] = listed[path] = kind
            elif tag in SKIPS_WORKTREE and (not on_disk or path in disk.stored):
                disk.kinds[path] = listed[path] = kind
                disk.stored[path], objects.blobs[path] = objects, blob
                disk.stored_folders.update(upward(os.path.dirname(path), git.root))
    closed = git.paths(re.findall(r"could not open directory '(.*)/'", output.complaints))
    listed |= {path: "folder" for path in closed if is_within(path, folder)}
    # Git lists a repository inside its own with a final slash.
    listed |= {path[:-1]: "submodule" for path in untracked if path.endswith(os.sep)}
    listed.pop(folder, None)  # a link to a folder is listed as itself
    return listed
