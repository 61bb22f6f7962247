"""From a command line, or a commit, to the files of each project that need a look."""

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sharness_lint.errors import UsageError
from sharness_lint.project.paths import absolute, is_within, upward
from sharness_lint.project.settings import OWN_FILE, SHARED_FILE
from sharness_lint.project.tree import IndexTree
from sharness_lint.project.workspace import LOCK_NAME, Project, Workspace

YAML_ENDINGS = (".yaml", ".yml")
_BUNDLE_CONFIG = os.sep + "qed.yaml"
_MARKERS = tuple(os.sep + name for name in (LOCK_NAME, OWN_FILE, SHARED_FILE))


class Target(NamedTuple):
    path: str
    certain: bool = False  # a policy whatever it holds
    linted: bool = True  # False: read only because the lock covers it
    locked: bool = True  # False: the lock does not cover it


class Scope:
    """One project's share of a run."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.targets: dict[str, Target] = {}
        self.bundles: dict[str, Target] = {}  # by the path of qed.yaml
        self.changed: set[str] = set()  # a bundle with one of these among its files is linted
        self.whole = False  # whether every file of the project is among the targets
        self.deleted_locks: list[str] = []  # by this commit, here or in a folder below

    def add(self, target: Target) -> None:
        """A file that is named and also found in a folder stays as it was named."""
        targets = self.bundles if target.path.endswith(_BUNDLE_CONFIG) else self.targets
        earlier = targets.get(target.path)
        if not earlier or (target.linted and not earlier.certain):
            targets[target.path] = target


class Discovery:
    def __init__(self, workspace: Workspace | None = None) -> None:
        self.workspace = workspace or Workspace()
        self._scopes: dict[str, Scope] = {}

    def scopes(self) -> list[Scope]:
        return [self._scopes[root] for root in sorted(self._scopes)]

    def add_argument(self, argument: str) -> None:
        path = absolute(argument)
        if not os.path.lexists(argument):
            raise UsageError(f"{argument}: no such file or folder")
        if os.path.isdir(path):
            self.add_folder(path)
            self._add_bundles_above(path)
        elif os.path.basename(path) == LOCK_NAME:
            self.add_folder(os.path.dirname(path))
        else:
            self.add_file(path)

    def add_project(self, argument: str) -> None:
        """The whole project that a folder belongs to."""
        if not os.path.isdir(argument):
            raise UsageError(f"{argument}: no such folder")
        self.add_folder(self.workspace.project(absolute(argument)).root)

    def add_file(self, path: str, content: bytes | None = None) -> None:
        """A named file is a policy, and is checked even if it is excluded."""
        project = self.workspace.project(os.path.dirname(path))
        if content is not None:
            project.tree.given[path] = content
        elif os.path.islink(path):
            project.tree.links.add(path)
        locked = not project.settings.excludes(path)
        self._scope(project).add(Target(path, certain=True, locked=locked))
        if path.endswith(YAML_ENDINGS) and not path.endswith(_BUNDLE_CONFIG):
            self._add_bundles_above(path)

    def _add_bundles_above(self, path: str) -> None:
        """A rule file, or a folder of them, can be checked only as a part of its bundle."""
        project = self.workspace.project(path if os.path.isdir(path) else os.path.dirname(path))
        scope = self._scope(project)
        scope.changed.add(path)
        for folder in list(upward(path, project.root))[1:]:
            config = folder.rstrip(os.sep) + _BUNDLE_CONFIG
            if project.tree.holds(config) and not project.settings.excludes(config):
                scope.add(Target(config, linted=False))

    def add_folder(self, folder: str, linted: Collection[str] | None = None) -> None:
        tree = self.workspace.tree(folder)
        files = tree.files(folder)
        top = self.workspace.project(folder)
        projects = {top, *self._owners(top, [p for p in files if p.endswith(_MARKERS)]).values()}
        if not any(project.settings.include for project in projects):
            files = [path for path in files if _is_candidate(path)]
        owners = self._owners(top, files)
        for project in {*projects, *owners.values()}:
            self._scope(project).whole |= is_within(project.root, folder)
        for path, project in owners.items():
            self._consider(project, path, linted is None or path in linted, locked=True)
        for path, project in self._owners(top, tree.closed_folders).items():
            if not project.settings.excludes_folder(path):
                self._scope(project).add(Target(path, certain=True))

    def _consider(self, project: Project, path: str, linted: bool, locked: bool) -> None:
        included = project.settings.includes(path) and not path.endswith(_MARKERS)
        if (included or _is_candidate(path)) and not project.settings.excludes(path):
            self._scope(project).add(Target(path, included, linted, locked))

    def _owners(self, top: Project, paths: Iterable[str]) -> dict[str, Project]:
        owners, last_folder, owner = {}, "", top
        for path in paths:
            folder = path[: path.rindex(os.sep) + 1]
            if folder != last_folder:
                last_folder, owner = folder, self.workspace.owner(top, os.path.dirname(path))
            owners[path] = owner
        return owners

    def _scope(self, project: Project) -> Scope:
        if project.root not in self._scopes:
            self._scopes[project.root] = Scope(project)
        return self._scopes[project.root]

    def add_commit(
        self, tree: IndexTree, handed: Collection[str], deleted: Collection[str]
    ) -> None:
        """Every project in the index. Only the files that the hook was handed are linted."""
        top = self.workspace.project(tree.git.root)
        self.add_folder(top.root, linted=handed)
        # `pre-commit run --files` can hand over a file that is not in the index.
        strays = [path for path in handed if not tree.holds(path) and is_within(path, top.root)]
        for path, project in self._owners(top, strays).items():
            self._consider(project, path, linted=True, locked=False)
        locks = [path for path in deleted if os.path.basename(path) == LOCK_NAME]
        for path, project in self._owners(top, locks).items():
            if not project.settings.excludes_folder(os.path.dirname(path)):
                self._scope(project).deleted_locks.append(path)
        changed = {*handed, *deleted}
        for scope in self._scopes.values():
            scope.changed = changed


def _is_candidate(path: str) -> bool:
    return is_json(path) or path.endswith(_BUNDLE_CONFIG)


def is_json(path: str) -> bool:
    return path[-5:].lower() == ".json"
