"""Helm values that override a chart's policy. We do not merge values: Helm does."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from sharness_lint.core.change import PolicyReview
from sharness_lint.core.entry import Entry
from sharness_lint.core.paths import relative, upward
from sharness_lint.core.text import word
from sharness_lint.engine.inventory.launches.files import code_at
from sharness_lint.engine.inventory.snapshot import Snapshot
from sharness_lint.engine.review.base_and_head import BaseAndHead
from sharness_lint.engine.review.unguarded import unread
from sharness_lint.formats.embedded.in_yaml import is_policy
from sharness_lint.formats.embedded.yaml_nodes import (
    Node,
    UnreadableError,
    compose,
    documents_in,
    member,
)
from sharness_lint.formats.v0.values import PATH_LISTS

_GRANTING_KEYS = ("files", "network", "process", "level", "contain", "blanks")
Override = tuple[str, ...]  # its words


class ChartPolicies:
    """The policies in the charts' own values, by their last key."""

    def __init__(self, side: Snapshot) -> None:
        self._side = side
        self.by_key: dict[str, list[Entry]] = defaultdict(list)
        for path, entries in side.in_yaml.items():
            folder, name = os.path.split(path)
            if name in ("values.yaml", "values.yml") and self._chart_of(path) == folder:
                for entry in (entry for entry in entries if entry.fragment[1:]):
                    self.by_key[str(entry.fragment[-1])].append(entry)

    def _chart_of(self, path: str) -> str | None:
        folders = upward(os.path.dirname(path), self._side.top)
        return next(
            (f for f in folders if self._side.tree.kind(os.path.join(f, "Chart.yaml"))), None
        )

    def under(self, path: str, key: object) -> list[Entry]:
        """The policies that a file may override at a key: in the file's chart, or else in any."""
        entries = self.by_key.get(str(key), [])
        chart = self._chart_of(path) if entries else None
        own = [entry for entry in entries if os.path.dirname(entry.path) == chart]
        return [entry for entry in own or entries if entry.path != path]

    def overrides_in(self, path: str) -> dict[Override, Entry]:
        """Each override of only a part of a policy, with that policy."""
        text = code_at(self._side.tree, self._side.top, path) or ""
        found: dict[Override, Entry] = {}
        for key in (key for key in self.by_key if key in text):
            for default in self.under(path, key)[:1]:
                granting = "|".join(_GRANTING_KEYS)
                dotted = rf"(?<!\.Values)[ ='\",.]{re.escape(key)}\.(?:{granting})\b\S*"
                flags = re.findall(dotted, text) if re.search(r"--set|parameters:", text) else []
                is_data = path.endswith((".yaml", ".yml", ".json"))
                nodes = _values_at(key, text) if is_data else ()
                lacks = (words for node in nodes for words in _lacks(node, default))
                found |= dict.fromkeys([*zip(flags), *lacks], default)
        return found


def partial_overrides(sides: BaseAndHead) -> Iterator[PolicyReview]:
    """Reviews of new partial overrides: Helm would merge them into an unapproved policy."""
    base, head = ChartPolicies(sides.base), ChartPolicies(sides.head)
    # An untouched override inherits what its chart's policy gains.
    paths = {*sides.changed, *sides.head.in_yaml} if head.by_key else set()
    gone = (path for path in paths if not sides.head.tree.kind(path))
    moved = {words for path in gone for words in base.overrides_in(path)}
    for path in sorted(paths):
        # Helm takes values from anywhere, so a file outside the project counts too.
        overrides = head.overrides_in(path) if sides.counts(sides.head, path) else {}
        if overrides and (new := overrides.keys() - base.overrides_in(path).keys() - moved):
            entry = overrides[min(new)]
            policy = f"policy {word(entry.id)} in {word(relative(entry.path))}"
            step = "override the whole policy, and repeat each of its lists"
            yield unread(path, f"Helm may merge it with {policy}; {step}")


def _values_at(key: str, text: str) -> Iterator[Node]:
    """The values of a key at any depth, even inside Argo CD's `values` string."""
    for _, document in documents_in(text):
        with suppress(UnreadableError):
            pending, seen = list(filter(None, [compose(document, 0)])), set()
            while pending:
                if (node := pending.pop()) not in seen:
                    seen.add(node)
                    pending += node.items
                    for name, value in node.members():
                        yield from [value] if name.text == key else ()
                        yield from _values_at(key, value.text) if name.text == "values" else ()


def _lacks(node: Node, default: Entry) -> Iterator[Override]:
    """The grants that make a mapping a partial override: given alone, or inherited."""
    if node.kind != "mapping":
        return
    if not is_policy(node):
        given = ((key, member(node, key)) for key in _GRANTING_KEYS)
        yield from ((key, *_texts(value)) for key, value in given if value.end)
        return
    grants, files = default.grants() or {}, member(node, "files")
    inherited = (key for key in PATH_LISTS if not member(files, key).end)
    yield from ((key, path) for key in inherited for path in grants.get(key, ()))


def _texts(node: Node, depth: int = 4) -> list[str]:
    items = node.items[:200] if depth else ()
    return [node.text, *(text for item in items for text in _texts(item, depth - 1))]
