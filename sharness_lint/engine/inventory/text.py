"""The one place that decides whether a file which is no policy is read, and how."""

from sharness_lint.core.finding import Fault
from sharness_lint.core.text import encoding_of
from sharness_lint.formats.detect import mentions_policy
from sharness_lint.formats.v0.rules import FILE_TOO_LARGE
from sharness_lint.project.names import MAX_TEXT_BYTES, is_json, is_yaml
from sharness_lint.project.reads import is_binary, search_text
from sharness_lint.project.trees.tree import Tree

TOO_LARGE = Fault(
    FILE_TOO_LARGE,
    "the file may hold a policy, but is too large to read (over 16 MiB)",
    "split it, or `exclude` it in the settings",
)


def text_at(tree: Tree, path: str) -> str:
    """The start of a file, or nothing if it is binary. Raises OSError."""
    data = tree.read(path, MAX_TEXT_BYTES)
    return "" if is_binary(data) else data.decode(*encoding_of(data))


def is_manifest(path: str, text: str) -> bool:
    """Whether the policies inside a file are read: it is YAML, or JSON for Kubernetes."""
    return is_yaml(path) or (is_json(path) and '"apiVersion"' in text)


def may_hide_policy(tree: Tree, path: str) -> bool:
    """For a file that is too large to read whole. Raises OSError."""
    from sharness_lint.formats.embedded.shapes import has_shape, holds_encoded

    def is_found(window: bytes) -> bool:
        text = window.decode("latin-1")
        return mentions_policy(window) and (has_shape(text) or holds_encoded(text))

    return search_text(tree.chunks(path), is_found)
