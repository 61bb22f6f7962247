"""The policies embedded in other files. Imported only when a file mentions a policy."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sharness_lint.core.finding import Fault
from sharness_lint.core.source import blanked
from sharness_lint.engine.inventory.detect import is_manifest
from sharness_lint.formats.detect import mentions_policy
from sharness_lint.formats.embedded.in_yaml import YamlPolicy, read_yaml
from sharness_lint.formats.embedded.literals import PolicyLiteral, policy_literals
from sharness_lint.formats.embedded.shapes import (
    alters_grants,
    has_shape,
    holds_encoded,
    may_hold_policy,
)
from sharness_lint.formats.v0.rules import FILE_TOO_LARGE
from sharness_lint.pins.search import genre_of
from sharness_lint.project.names import LOCK_HEADER, MAX_TEXT_BYTES, is_yaml
from sharness_lint.project.reads import search_text
from sharness_lint.project.trees.tree import Tree

_TOO_LARGE = Fault(
    FILE_TOO_LARGE,
    "the file may hold a policy, but is too large to read (over 16 MiB)",
    "split it, or `exclude` it in the settings",
)


class Rest(NamedTuple):
    """What a file holds besides its YAML policies. None of this is ever locked."""

    literals: Sequence[PolicyLiteral] = ()  # review can compare these
    is_unread: bool = False  # other text in the file is shaped like a policy


@lru_cache(maxsize=1)  # review asks again for each literal of a file
def contents_of(path: str, root: str, text: str) -> tuple[list[YamlPolicy], Rest]:
    is_code = is_yaml(path) or genre_of(path, root, text) == "code"
    if not is_code or text.startswith(LOCK_HEADER.decode()):
        return [], Rest()
    parts, rest = [], text
    if is_manifest(path, text) and len(text) <= MAX_TEXT_BYTES and may_hold_policy(text):
        policies, spans = read_yaml(text)
        parts, rest = list(policies.values()), blanked(text, spans)
    if holds_encoded(rest):
        return parts, Rest(is_unread=True)
    if not has_shape(rest):
        return parts, Rest()
    literals = policy_literals(path, rest)
    code = blanked(rest, (literal.span for literal in literals))
    starts = (literal.span[0] for literal in literals)
    return parts, Rest(literals, has_shape(code) or alters_grants(code, starts))


def faults_of_large(tree: Tree, path: str, root: str) -> list[Fault]:
    """A file that is too large to read whole is an error if it may hold a policy."""

    def is_found(window: bytes) -> bool:
        text = window.decode("latin-1")
        return mentions_policy(window) and (has_shape(text) or holds_encoded(text))

    is_code = is_yaml(path) or genre_of(path, root, "") == "code"
    return [_TOO_LARGE] if is_code and search_text(tree.chunks(path), is_found) else []
