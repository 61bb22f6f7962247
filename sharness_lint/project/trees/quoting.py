"""Which files a report may quote.

A link, `include` or a bundle's `policies` can name any file on the machine, and a CI log must show
nothing that the change under review could not have shown by itself.
"""

import os
from contextlib import suppress

from sharness_lint.project.names import CONFIG_NAMES, MARKER_NAMES
from sharness_lint.project.trees.links import holds
from sharness_lint.project.trees.tree import Tree

_OUR_WORDS = (b"pbp", b"rule_id", b"instance_id", b"default_verdict", b"controls:", b"[policy.")
_LOOKED_AT = 1 << 20


def may_quote(tree: Tree, path: str, root: str) -> bool:
    """Whether the file that a path leads to is the repository's, or without one the project's."""
    top = tree.repos.top(root)
    if not holds(tree, path, top or root):
        return False
    real = tree.resolve(path) or path
    if not top or tree.standing(real) == "tracked":
        return True
    # The change may have dropped it from .gitignore, so it has to look like a new file of ours.
    if os.path.basename(real) in (*CONFIG_NAMES, *MARKER_NAMES):
        return True
    with suppress(OSError):
        data = tree.read(real, _LOOKED_AT)
        return any(word in data for word in _OUR_WORDS)
    return False
