"""Reading a file that is no policy, and deciding whether to look for policies inside."""

from sharness_lint.core.text import encoding_of
from sharness_lint.project.names import MAX_TEXT_BYTES, is_json, is_yaml
from sharness_lint.project.reads import is_binary
from sharness_lint.project.trees.tree import Tree


def text_at(tree: Tree, path: str) -> str:
    """The start of a file, or nothing if it is binary. Raises OSError."""
    data = tree.read(path, MAX_TEXT_BYTES)
    return "" if is_binary(data) else data.decode(*encoding_of(data))


def is_manifest(path: str, text: str) -> bool:
    """Whether to read the policies inside a file: YAML, or Kubernetes JSON."""
    return is_yaml(path) or (is_json(path) and '"apiVersion"' in text)
