"""From a command line, or a commit, to the files of each project that need a look."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import as_prefix, is_within, upward
from sharness_lint.project.paths import absolute, exists
from sharness_lint.project.settings import OWN_FILE, SHARED_FILE
from sharness_lint.project.tree import FileKind
from sharness_lint.project.workspace import LOCK_NAME, Site, Workspace

YAML_ENDINGS = (".yaml", ".yml")
CONFIG_NAMES = ("qed.yaml", "qed.yml")
_CONFIG_ENDINGS = tuple(os.sep + name for name in CONFIG_NAMES)
_MARKERS = tuple(os.sep + name for name in (LOCK_NAME, OWN_FILE, SHARED_FILE))


class Target(NamedTuple):
    """A file to look at."""

    path: str
    site: Site
    kind: FileKind = "file"
    certain: bool = False  # a policy whatever it holds
    linted: bool = True  # False: read only because the lock covers it
    locked: bool = True  # False: the lock does not cover it


class Scope:
    """One project's share of a run."""

    def __init__(self, site: Site) -> None:
        self.project = site.project
        self.settings = site.settings
        self.targets: dict[str, Target] = {}
        self.bundles: dict[str, Target] = {}  # by the path of the config
        self.others: dict[str, Target] = {}  # files whose names say nothing
        self.changed: set[str] = set()  # a bundle with one of these among its files is linted
        self.whole = False  # whether every file of the project is among the targets
        self.deleted_locks: list[str] = []  # by this commit, here or in a folder below

    def add(self, target: Target) -> None:
        """Take in a policy or a config. One that is named and also found stays as it was named."""
        targets = self.bundles if is_config(target.site, target.path) else self.targets
        earlier = targets.get(target.path)
        if not earlier or (target.linted and not earlier.certain):
            targets[target.path] = target


class Discovery:
    """Gathers the scopes of a run."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.tree = workspace.tree
        self._scopes: dict[str, Scope] = {}

    @property
    def scopes(self) -> list[Scope]:
        return [self._scopes[root] for root in sorted(self._scopes)]

    def narrowed(self, scopes: Iterable[Scope]) -> "Discovery":
        """The same run with only some of its scopes."""
        part = Discovery(self.workspace)
        part._scopes = {scope.project.root: scope for scope in scopes}
        return part

    def add_argument(self, argument: str) -> None:
        path = absolute(argument)
        if not exists(argument):
            raise UsageError(f"{argument}: no such file or folder")
        if self.is_folder(path):
            self.add_folder(path)
            self._add_bundles_above(path, self.workspace.site(path))
        elif os.path.basename(path) == LOCK_NAME:
            self.add_folder(os.path.dirname(path))
        else:
            self.add_file(path)

    def add_project(self, argument: str) -> None:
        """Add the whole project that a folder belongs to."""
        if not self.is_folder(folder := absolute(argument)):
            raise UsageError(f"{argument}: no such folder")
        self.add_folder(self.workspace.site(folder).project.root)

    def add_file(self, path: str, *, certain: bool = True) -> None:
        """Add a named file, which is checked even if it is excluded."""
        site = self.workspace.site(os.path.dirname(path))
        kind, locked = self.tree.kind(path) or "file", not site.settings.excludes(path)
        self._scope(site).add(Target(path, site, kind, certain, locked=locked))
        if path.endswith(YAML_ENDINGS) and not is_config(site, path):
            self._add_bundles_above(path, site)

    def add_alone(self, path: str) -> None:
        """Add a file for its own entry, whatever the settings say of it."""
        site = self.workspace.site(os.path.dirname(path))
        self._scope(site).add(Target(path, site, self.tree.kind(path) or "file", certain=True))

    def add_folder(self, folder: str, linted: Collection[str] | None = None) -> None:
        """Add all below a folder. If `linted` is given, the rest is read only for the lock."""
        files = self.tree.files(folder)
        top = self._scope(self.workspace.site(folder))
        top.whole |= top.project.root == folder
        declared: set[str] = set()
        for site, paths in self._by_site(folder, files):
            scope = self._scope(site)
            scope.whole |= is_within(site.project.root, folder)
            for path in paths:
                self._consider(scope, site, path, files[path], linted is None or path in linted)
            declared |= {bundle.config_path for bundle in site.settings.bundles}
        # A config that the settings name is not passed over for being missing or ignored.
        absent = [path for path in sorted(declared - files.keys()) if is_within(path, folder)]
        for site, paths in self._by_site(folder, absent):
            for path in paths:
                self._consider(self._scope(site), site, path, "file", linted=True)

    def add_commit(self, root: str, handed: Collection[str], deleted: Collection[str]) -> None:
        """Add every project in the index. Only the files that the hook was handed are linted."""
        self.add_folder(root, linted=handed)
        # `pre-commit run --files` can hand over a file that is not in the index.
        strays = [path for path in handed if is_within(path, root) and self.tree.is_left_out(path)]
        for site, paths in self._by_site(root, strays):
            for path in paths:
                self._consider(self._scope(site), site, path, "file", linted=True, locked=False)
        for site, paths in self._by_site(
            root, [p for p in deleted if p.endswith(os.sep + LOCK_NAME)]
        ):
            if not site.settings.excludes_folder(os.path.dirname(paths[0])):
                self._scope(site).deleted_locks += paths
        changed = {*handed, *deleted}
        for scope in self._scopes.values():
            scope.changed = changed

    def _consider(
        self, scope: Scope, site: Site, path: str, kind: FileKind, linted: bool, locked: bool = True
    ) -> None:
        settings = site.settings
        if kind == "folder":  # one that cannot be listed
            if not settings.excludes_folder(path):
                scope.add(Target(path, site, kind, certain=True))
        elif kind != "submodule":
            included = settings.includes(path) and not path.endswith(_MARKERS)
            target = Target(path, site, kind, included, linted, locked)
            if not (included or is_json(path) or is_config(site, path)):
                scope.others[path] = target  # matching every name against `exclude` would be slow
            elif not settings.excludes(path):
                scope.add(target)

    def _add_bundles_above(self, path: str, site: Site) -> None:
        """Add the bundles that may list a rule file or folder: it cannot be checked alone."""
        configs = [
            os.path.join(folder, *inside, name)
            for folder in list(upward(path, self.tree.top(path) or site.project.root))[1:]
            for inside in ((), (".qed",))
            for name in CONFIG_NAMES
        ]
        for config in (*configs, *(b.config_path for layer in site.layers for b in layer.bundles)):
            if kind := self.tree.kind(config):
                owner = self.workspace.site(os.path.dirname(config))
                if not owner.settings.excludes(config):
                    self._scope(owner).add(Target(config, owner, kind, linted=False))
                    self._scope(owner).changed.add(path)

    def _by_site(self, start: str, paths: Iterable[str]) -> Iterator[tuple[Site, list[str]]]:
        """The paths of each folder, with what holds there."""
        by_folder: dict[str, list[str]] = {}
        for path in paths:
            by_folder.setdefault(path[: path.rindex(os.sep) + 1], []).append(path)
        for prefix, inside in by_folder.items():
            folder = os.path.dirname(prefix) if prefix.startswith(as_prefix(start)) else start
            yield self.workspace.site_below(start, folder), inside

    def _scope(self, site: Site) -> Scope:
        root = site.project.root
        if root not in self._scopes:
            self._scopes[root] = Scope(site)
        return self._scopes[root]

    def is_folder(self, path: str) -> bool:
        real = self.tree.resolve(path)
        return bool(real and self.tree.kind(real) in ("folder", "submodule"))


def is_config(site: Site, path: str) -> bool:
    """Whether a file is the config of a bundle, by its name or by the settings."""
    return path.endswith(_CONFIG_ENDINGS) or bool(site.layers and site.bundle_setting(path))


def is_json(path: str) -> bool:
    return path[-len(".json") :].lower() == ".json"
