"""Helm values that set a part of a policy which another values file holds whole."""

import os
from collections.abc import Iterator, Sequence

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Entry
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.texts import TextFile
from sharness_lint.engine.review.unguarded import unread
from sharness_lint.formats.embedded.yaml_nodes import UnreadableError, compose, member
from sharness_lint.project.names import YAML_ENDINGS

_GRANTING_KEYS = ("files", "network", "process", "level", "contain", "blanks")


def overlay_reviews(
    head: Snapshot, olds: Sequence[TextFile], news: Sequence[TextFile]
) -> Iterator[PolicyReview]:
    """What Helm merges the two into is a policy that nobody has approved."""
    charts = [
        entry
        for path, entries in head.in_yaml.items()
        if os.path.basename(path) in ("values.yaml", "values.yml")
        for entry in entries
    ]
    before = {file.path: file for file in olds}
    overlays = (f for f in news if f.path.endswith(YAML_ENDINGS) and not f.is_excluded)
    for file in overlays if charts else ():
        whole = {entry.fragment for entry in head.in_yaml.get(file.path, ())}
        # A chart's own values override nothing of another chart.
        is_of_a_chart = head.tree.kind(os.path.join(os.path.dirname(file.path), "Chart.yaml"))
        for entry in (entry for entry in charts if entry.fragment not in whole):
            if is_of_a_chart and os.path.dirname(entry.path) != os.path.dirname(file.path):
                continue
            old = _grants_over(entry, before[file.path]) if file.path in before else []
            if (new := _grants_over(entry, file)) and new != old:
                policy = f"{word(entry.id)} of {word(relative(entry.path))}"
                yield unread(file.path, f"it overrides a part of {policy}; write a whole policy")
                break


def _grants_over(entry: Entry, file: TextFile) -> list[list[str]]:
    """The words of the grants that a file has at the place of a policy."""
    text, keys = file.text, [str(key) for key in entry.fragment[1:]]
    try:
        node = compose(text, 0) if keys and keys[-1] in text else None
    except UnreadableError:  # so any of its words may be one
        may_grant = file.is_helm_values and any(f"{key}:" in text for key in _GRANTING_KEYS)
        return [text.split()] if may_grant else []
    if not node:
        return []
    for key in keys:
        node = member(node, key)
    # Elsewhere than in a file of values, `level` is too common a word.
    given = (member(node, key) for key in _GRANTING_KEYS if file.is_helm_values or key != "level")
    return [text[value.start : value.end].split() for value in given if value.end]
