"""Holding a policy under a ceiling."""

import os
from collections.abc import Iterator

from sharness_lint.core.change import Grant
from sharness_lint.core.entry import Table
from sharness_lint.core.paths import is_within
from sharness_lint.core.text import word
from sharness_lint.formats.v0.compare import GRANTED_BY, limit_of
from sharness_lint.formats.v0.coverage import Coverage, covers
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import CAPS, MAX_BYTES, PATH_LISTS, PORTS
from sharness_lint.project.reads import reason
from sharness_lint.project.settings.model import Guardrail
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Workspace


class Ceiling:
    def __init__(self, path: str, entry: PolicyEntry) -> None:
        self.path, self.entry = path, entry
        self.grants = grants = entry.values
        self._entries = {a: [p for own in GRANTED_BY[a] for p in grants[own]] for a in PATH_LISTS}
        self._coverage = {access: Coverage(paths) for access, paths in self._entries.items()}
        self._ports = set() if grants["network"] == "none" else set(grants["network"])

    def exceeded_by(self, grants: Table) -> Iterator[Grant]:
        """Each entry or cap that the ceiling does not cover."""
        for access in PATH_LISTS:
            for index, path in enumerate(grants[access]):
                if not self._coverage[access].covering(path):
                    yield Grant(access, path, ("files", access, index))
        if (ports := grants["network"]) != "none":
            for index, port in enumerate(ports):
                if port not in self._ports:
                    yield Grant("port", port, (*PORTS, index))
            if not ports and self.grants["network"] == "none":
                yield Grant("udp", None, PORTS)
        for cap in CAPS:
            if limit_of(grants, cap) > limit_of(self.grants, cap):
                yield Grant(cap, grants.get(cap), ("process", cap) if cap in grants else ())

    def nearest_fit(self, grant: Grant) -> str:
        """What to write in place of a grant that exceeds the ceiling: always a part of it."""
        nearest = None
        if grant.field in CAPS:
            nearest = f'"{grant.field}": {self.grants[grant.field]}'
        elif grant.field in PATH_LISTS:
            if below := [e for e in self._entries[grant.field] if covers(grant.value, e)]:
                nearest = f"{grant.field} {word(min(below, key=len))}"
            elif self._coverage["read"].covering(grant.value):
                nearest = f"read {word(grant.value)}"
        elif not self._ports:
            nearest = '"network": "none"'
        return f"the nearest that fits is {nearest}" if nearest else "the ceiling has no such grant"


def read_ceiling(workspace: Workspace, guardrail: Guardrail) -> Ceiling | str:
    """A guardrail's ceiling, or why the ceiling cannot be used."""
    tree = DiskTree() if guardrail.is_central else workspace.tree
    path = tree.real(guardrail.ceiling_path)
    if not tree.kind(path):
        return "does not exist, or is not being committed"
    if tree.kind(path) == "folder":
        return "is a folder"
    if not guardrail.is_central and (why := _why_unreviewed(workspace, guardrail, path)):
        return f"{why}, so it can change unreviewed"
    try:
        accepted = PolicyFile(tree.read(path, MAX_BYTES)).accepted()
    except OSError as error:
        return f"cannot be read: {reason(error)}"
    return Ceiling(path, PolicyEntry.of(accepted)) if accepted else "is not a valid policy"


def _why_unreviewed(workspace: Workspace, guardrail: Guardrail, path: str) -> str | None:
    tree, folder = workspace.tree, guardrail.root
    top = tree.repos.top(folder) or workspace.setup_of(folder).project.root
    if not is_within(path, top) or tree.repos.top(os.path.dirname(path)) != tree.repos.top(folder):
        return "lies outside the repository"
    if workspace.setup_below(top, os.path.dirname(path)).settings.excludes(path):
        return "is excluded"
    is_ignored = tree.standing(path) == "ignored" and tree.standing(guardrail.settings) != "ignored"
    return "is ignored by git" if is_ignored else None
