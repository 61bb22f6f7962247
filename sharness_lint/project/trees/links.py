"""What a link leads to."""

import os
from collections.abc import Iterator

from sharness_lint.core.paths import is_within
from sharness_lint.project.trees.tree import Tree


def holds(tree: Tree, path: str, folder: str) -> bool:
    """Whether a path leads to one of the repository's own files, inside the folder."""
    real = tree.resolve(path)
    return bool(
        real
        and is_within(real, tree.resolve(folder) or folder)
        and tree.kind(real) == "file"
        and tree.repos.top(os.path.dirname(real)) == tree.repos.top(folder)
        and tree.standing(real) != "ignored"
    )


def files_through(tree: Tree, link: str, top: str) -> Iterator[tuple[str, str]]:
    """Each file below `top` that a link leads to: its path through the link, and its own."""
    pending, seen = [(link, link)], {link}
    while pending:
        route, step = pending.pop()
        real = tree.resolve(step)
        if not (real and is_within(real, top)):
            continue
        if tree.kind(real) == "file":
            yield route, real
        for path, kind in tree.files(real).items() if tree.kind(real) == "folder" else ():
            if kind == "file":
                yield route + path[len(real) :], path
            elif kind == "link" and path not in seen:
                seen.add(path)
                pending.append((route + path[len(real) :], path))
