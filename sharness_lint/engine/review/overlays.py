"""Helm values that set a part of a policy which another values file holds whole."""

import os
import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Entry
from sharness_lint.core.paths import is_within, relative
from sharness_lint.core.source import Pointer
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.sides import Sides
from sharness_lint.engine.review.texts import TextFile, text_of
from sharness_lint.engine.review.unguarded import unread
from sharness_lint.formats.embedded.in_yaml import is_policy
from sharness_lint.formats.embedded.yaml_nodes import Node, UnreadableError, compose, member
from sharness_lint.formats.v0.values import PATH_LISTS
from sharness_lint.project.names import YAML_ENDINGS, is_chart_default

_GRANTING_KEYS = ("files", "network", "process", "level", "contain", "blanks")
_ALTERING_FUNCTION = re.compile(
    r"\b(?:(?:must)?(?:[mM]erge|[aA]ppend)\w*|set|unset|omit|pick|replace)\b"
)
_KEYS_OF_VALUES = "values|valuesObject|valuesInline"  # as Argo CD, Flux and Kustomize have them


def overlay_reviews(
    sides: Sides, olds: Sequence[TextFile], news: Sequence[TextFile]
) -> Iterator[PolicyReview]:
    """What Helm merges the two into is a policy that nobody has approved."""
    head, defaults_before, defaults = sides.head, _defaults(sides.base), _defaults(sides.head)
    before, after = ({file.path: file for file in files} for files in (olds, news))
    if any(path in after for path, _ in defaults):  # what an untouched file leaves out has changed
        untouched = (text_of(sides, head, path) for path in head.in_yaml if path not in after)
        same = {file.path: file for file in untouched if file}
        before, after = before | same, after | same
    for path, file in after.items():
        for place, entry in defaults.items() if not file.is_excluded else ():
            new = _overrides(head, entry, file)
            earlier = defaults_before.get(place, entry)
            if new and not (path in before and new == _overrides(head, earlier, before[path])):
                policy = f"{word(entry.id)} of {word(relative(entry.path))}"
                yield unread(
                    path, f"Helm merges it with {policy}; write a whole policy, with every list"
                )
                break


def _defaults(side: Snapshot) -> dict[tuple[str, Pointer], Entry]:
    """The policies in the charts' own values, by their places."""
    entries = (e for path, own in side.in_yaml.items() if is_chart_default(path) for e in own)
    return {(entry.path, entry.fragment): entry for entry in entries if entry.fragment[1:]}


def _overrides(head: Snapshot, entry: Entry, file: TextFile) -> list[list[str]]:
    """The words with which a file alters a chart's policy."""
    if file.path == entry.path or not file.has_any([str(entry.fragment[-1])]):
        return []
    return [*map(str.split, _by_dotted_name(entry, file)), *_by_values(head, entry, file)]


def _by_dotted_name(entry: Entry, file: TextFile) -> Iterator[str]:
    """With `--set`, with a parameter of Argo CD, or in one of the chart's templates."""
    chart, keys = os.path.dirname(entry.path), re.escape(".".join(map(str, entry.fragment[1:])))
    grant = rf"(?:{re.escape(os.path.basename(chart))}\.)?{keys}\.(?:{'|'.join(_GRANTING_KEYS)})\b"
    yield from re.findall(
        rf"""(?:--set\S*[ =]|name: |,)["']?({grant}\S*(?:\s+value:.*)?)""", file.code
    )
    if is_within(file.path, chart):
        tags = re.findall(rf"\{{\{{[^}}]*\.Values\.{keys}(?!\w)[^}}]*", file.code)
        yield from filter(_ALTERING_FUNCTION.search, tags)


def _by_values(head: Snapshot, entry: Entry, file: TextFile) -> Iterator[list[str]]:
    chart = os.path.dirname(entry.path)
    name = re.escape(os.path.basename(chart))
    if not file.path.endswith((*YAML_ENDINGS, ".json")):
        return
    folder = os.path.dirname(file.path)
    if folder == chart or not head.tree.kind(os.path.join(folder, "Chart.yaml")):
        yield from _grants_over(entry, file.text, is_values=file.is_helm_values)
    else:  # another chart reaches this one under a key, which may be an alias
        name = r"[\w-]+"
    nested = rf"(?m)^(?=([ -]*)(?:{_KEYS_OF_VALUES}|{name}):[ |>-]*(.*\n(?:\1 .*\n|\s*\n)*))"
    for _, block in re.findall(nested, file.text + "\n"):
        yield from _grants_over(entry, dedent(block), is_values=True)


def _grants_over(entry: Entry, text: str, *, is_values: bool) -> list[list[str]]:
    keys = [str(key) for key in entry.fragment[1:]]
    try:
        node = compose(text, 0) if keys[-1] in text else None
    except UnreadableError:  # so any of its words may be one
        may_grant = is_values and any(f"{key}:" in text for key in _GRANTING_KEYS)
        return [text.split()] if may_grant else []
    if not node:
        return []
    for key in keys:
        node = member(node, key)
    if is_policy(node):  # it is reviewed as it is written, but Helm fills in what it leaves out
        return _left_out(node, entry) if is_values and node.kind == "mapping" else []
    # Elsewhere than in a file of values, `level` is too common a word.
    given = (member(node, key) for key in _GRANTING_KEYS if is_values or key != "level")
    return [text[value.start : value.end].split() for value in given if value.end]


def _left_out(override: Node, default: Entry) -> list[list[str]]:
    """The lists of paths that a policy lacks, and so takes from the default."""
    given, grants = member(override, "files"), default.grants() or {}
    inherited = (key for key in PATH_LISTS if grants.get(key) and not member(given, key).end)
    return [[key, *grants[key]] for key in inherited]
