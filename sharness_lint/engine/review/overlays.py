"""Helm values that set a part of a policy which another values file holds whole."""

import os
import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Entry
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.engine.review.unguarded import unread
from sharness_lint.formats.embedded.in_yaml import is_policy
from sharness_lint.formats.embedded.yaml_nodes import Node, UnreadableError, compose, member
from sharness_lint.formats.v0.values import PATH_LISTS
from sharness_lint.project.names import YAML_ENDINGS, is_chart_default

_GRANTING_KEYS = ("files", "network", "process", "level", "contain", "blanks")
_KEYS_OF_VALUES = "values|valuesObject|valuesInline"  # as Argo CD, Flux and Kustomize have them


def overlay_reviews(
    head: Snapshot, olds: Sequence[TextFile], news: Sequence[TextFile]
) -> Iterator[PolicyReview]:
    """What Helm merges the two into is a policy that nobody has approved."""
    charts = [
        entry
        for path, entries in head.in_yaml.items()
        if is_chart_default(path)
        for entry in entries
        if entry.fragment[1:]
    ]
    before = {file.path: file for file in olds}
    for file in (file for file in news if not file.is_excluded):
        for entry in (entry for entry in charts if file.has_any([str(entry.fragment[-1])])):
            old = list(_overrides(head, entry, before[file.path])) if file.path in before else []
            if (new := list(_overrides(head, entry, file))) and new != old:
                policy = f"{word(entry.id)} of {word(relative(entry.path))}"
                yield unread(
                    file.path,
                    f"Helm merges it with {policy}; write a whole policy, with every list",
                )
                break


def _overrides(head: Snapshot, entry: Entry, file: TextFile) -> Iterator[list[str]]:
    """The words of each grant that a file sets at the place of a policy."""
    keys, chart = [str(key) for key in entry.fragment[1:]], os.path.dirname(entry.path)
    name = re.escape(os.path.basename(chart))
    # As `--set` takes it. Argo CD gives the value on the next line.
    dotted = rf"(?:{name}\.)?{re.escape('.'.join(keys))}\.(?:{'|'.join(_GRANTING_KEYS)})\b"
    setting = rf"""(?:--set\S*[ =]|name: |,)["']?({dotted}\S*(?:\s+value:.*)?)"""
    yield from map(str.split, re.findall(setting, file.code))
    if not file.path.endswith((*YAML_ENDINGS, ".json")) or file.path == entry.path:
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
