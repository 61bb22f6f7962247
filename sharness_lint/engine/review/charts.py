"""Which Helm chart a file gives values to."""

import os
import re
from collections import defaultdict

from sharness_lint.core.entry import Entry
from sharness_lint.core.paths import relative, upward
from sharness_lint.core.source import Pointer
from sharness_lint.engine.inventory.detect import read_text
from sharness_lint.engine.inventory.snapshot import Snapshot


class Charts:
    def __init__(self, side: Snapshot) -> None:
        self._side = side
        # The policies in the charts' own values, by their keys there.
        self.defaults: dict[Pointer, list[Entry]] = defaultdict(list)
        for path in filter(self.is_default, side.in_yaml):
            for entry in (entry for entry in side.in_yaml[path] if entry.fragment[1:]):
                self.defaults[entry.fragment[1:]].append(entry)

    def is_default(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return name in ("values.yaml", "values.yml") and self.chart_of(path) == folder

    def chart_of(self, path: str) -> str | None:
        """The folder of the nearest chart above a file."""
        folders = upward(os.path.dirname(path), self._side.top)
        return next(
            (f for f in folders if self._side.tree.kind(os.path.join(f, "Chart.yaml"))), None
        )

    def aliases_in(self, path: str) -> dict[str, str]:
        """For the chart of a file: the key of each dependency's values, by that one's folder."""
        chart = self.chart_of(path)
        text = read_text(self._side.tree, os.path.join(chart, "Chart.yaml")) if chart else ""
        found = {}
        for item in re.split(r"(?m)^ *- |\{", text.partition("dependencies:")[2])[1:]:
            keys = dict(re.findall(r"""\b(name|alias|repository): *["']?([\w.:/-]+)""", item))
            name, source = keys.get("name", ""), keys.get("repository", "")
            folder = source.rstrip("/").rpartition("/")[2] if source.startswith("file:") else name
            found[folder] = keys.get("alias", name)
        return found

    def defaults_under(self, path: str, keys: Pointer) -> list[Entry]:
        """Those that a file of values may override at some keys.

        Outside any chart it may be for each one, unless its path has the name of one.
        """
        entries = [entry for entry in self.defaults.get(keys, ()) if entry.path != path]
        if chart := self.chart_of(path) if entries else None:
            return [entry for entry in entries if os.path.dirname(entry.path) == chart]
        return [entry for entry in entries if _is_named_in(relative(path), entry)] or entries


def chart_name(default: Entry) -> str:
    return os.path.basename(os.path.dirname(default.path))


def _is_named_in(text: str, default: Entry) -> bool:
    """Whether a text has the name of a default's chart."""
    return re.search(rf"(?<![^\W_]){re.escape(chart_name(default))}(?![^\W_])", text) is not None
