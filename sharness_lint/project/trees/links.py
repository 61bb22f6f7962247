"""What a link leads to, and whether a report may quote that.

A link, `include` or a bundle's `policies` can name any file on the machine, and a CI log must show
nothing that the change under review could not have shown by itself.
"""

import os
from collections.abc import Iterator

from sharness_lint.core.paths import is_within
from sharness_lint.project.names import CONFIG_NAMES, MARKER_NAMES
from sharness_lint.project.trees.tree import Tree

_OUR_WORDS = (b"pbp", b"rule_id", b"instance_id", b"default_verdict", b"controls:", b"[policy.")
_LOOKED_AT = 1 << 20


def holds(tree: Tree, path: str, folder: str) -> bool:
    """Whether a path leads to one of the repository's own files, inside the folder."""
    real = tree.resolve(path)
    return bool(
        real
        and is_within(real, tree.real(folder))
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


def may_quote(tree: Tree, path: str, root: str) -> bool:
    """Whether the file that a path leads to is the repository's, or without one the project's."""
    top = tree.repos.top(root)
    if not holds(tree, path, top or root):
        return False
    real = tree.real(path)
    if not top or tree.standing(real) == "tracked":
        return True
    # The change may have dropped it from .gitignore, so it has to look like a new file of ours.
    if os.path.basename(real) in (*CONFIG_NAMES, *MARKER_NAMES):
        return True
    data = tree.try_read(real, _LOOKED_AT) or b""
    return any(word in data for word in _OUR_WORDS)
