"""Reviews with no disk and no git: two dictionaries of files in, and rules and lines out."""

import errno
import os

from sharness_lint.core.errors import GitError
from sharness_lint.core.paths import is_within, relative, upward
from sharness_lint.engine.inventory.model import Needs
from sharness_lint.engine.inventory.snapshot import snapshot
from sharness_lint.engine.options import Options
from sharness_lint.engine.review.base_and_head import Trees
from sharness_lint.engine.review.run import review_trees
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.text import render
from sharness_lint.project.discovery import discover
from sharness_lint.project.git.command import Git
from sharness_lint.project.git.repositories import Repositories
from sharness_lint.project.trees.tree import Downloads, Tree
from sharness_lint.project.workspace import Workspace

ROOT = os.path.abspath("/memory")


class _Git(Git):
    def run(self, *arguments):
        raise GitError("there is no git")


class MemoryTree(Tree):
    """Every file is tracked and executable."""

    def __init__(self, files):
        self.repos, self.downloads = Repositories(only=_Git(ROOT)), Downloads()
        self.data = {os.path.normpath(f"{ROOT}/{name}"): t.encode() for name, t in files.items()}
        self._folders = {up for path in self.data for up in upward(os.path.dirname(path))}

    def files(self, folder):
        return {path: "file" for path in self.data if is_within(path, folder)}

    def walk(self, folder):
        return iter(self.files(folder).items())

    def kind(self, path):
        return "file" if path in self.data else "folder" if path in self._folders else None

    def link_text(self, link):
        raise OSError(errno.EINVAL, "not a link")

    def chunks(self, path):
        if path not in self.data:
            raise OSError(errno.ENOENT, "no such file")
        return iter([self.data[path]])

    def standing(self, path):
        return "tracked"

    def is_executable(self, path):
        return True

    def is_on_disk(self, path):
        return False

    def changed_since(self, commit, folder, only=()):
        raise NotImplementedError


def _side(files, needs):
    side = discover(Workspace(MemoryTree(files)), ROOT)
    return snapshot(side, Options(), needs)


def hash_of(policy):
    return PolicyEntry.of(PolicyFile(policy.encode()).accepted()).hash


def locked(files):
    entries = _side({"policies.lock": "", **files}, Needs()).found.entries
    return {**files, "policies.lock": render(entries).decode()}


def findings(files):
    """The rule, path, line and message of each finding."""
    found = _side(files, Needs(advice=True, guardrails=True, pins=True)).found.tally.findings()
    return [(f.rule.name, relative(f.path, ROOT), f.line, f.message) for f in found]


def reviews(old, new):
    old, new = locked(old), locked(new)
    head = _side(new, Needs(guardrails=True, excluded=True, pins=True))
    base = discover(Workspace(MemoryTree(old), is_history=True), ROOT)
    before, after = base.tree.data, head.tree.data
    changed = {path for path in before | after if before.get(path) != after.get(path)}
    found, told, *_ = review_trees(Trees(base, head.discovery, base.workspace, changed), head)
    assert not found.tally.errors, found.tally.findings()
    return told


def risks(old, new):
    """Each rule that makes the change risky, with its place. A status stands in for no rule."""
    return sorted(
        {
            f"{rule} {relative(review.path, ROOT)}" + (f":{review.line}" if review.line else "")
            for review in reviews(old, new)
            for change in review.changes
            if change.is_risky
            for rule in change.rules or [review.status]
        }
    )
