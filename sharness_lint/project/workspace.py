"""Which project a folder belongs to, and with which settings."""

import os
from typing import NamedTuple

from sharness_lint.project.git import find_root
from sharness_lint.project.paths import is_within, upward
from sharness_lint.project.settings import Settings, read_settings
from sharness_lint.project.tree import Tree

LOCK_NAME = "policies.lock"


class Project(NamedTuple):
    root: str
    settings: Settings
    tree: Tree

    @property
    def lock_path(self) -> str:
        return os.path.join(self.root, LOCK_NAME)

    @property
    def has_lock(self) -> bool:
        return self.tree.holds(self.lock_path)


class Workspace:
    """Answers from the disk, or from the one tree that it is given. It remembers for one run."""

    def __init__(self, tree: Tree | None = None) -> None:
        self._only_tree = tree
        self._trees: dict[str | None, Tree] = {}
        self._settings: dict[str, Settings | None] = {}
        self._projects: dict[str, Project] = {}
        self._owners: dict[tuple[str, str], Project] = {}

    def tree(self, folder: str) -> Tree:
        if self._only_tree:
            return self._only_tree
        git_root = find_root(folder)
        if git_root not in self._trees:
            self._trees[git_root] = Tree(git_root)
        return self._trees[git_root]

    def project(self, folder: str) -> Project:
        """The nearest folder upward with a lock or settings, else the git root, else here."""
        if folder not in self._projects:
            tree = self.tree(folder)
            roots = (up for up in upward(folder, tree.git_root) if self._is_root(tree, up))
            here = os.getcwd()
            root = next(roots, tree.git_root or (here if is_within(folder, here) else folder))
            self._projects[folder] = Project(root, self._nearest_settings(tree, root), tree)
        return self._projects[folder]

    def owner(self, top: Project, folder: str) -> Project:
        """The project of a folder below `top`. An excluded folder does not start one."""
        unknown = []
        for known in upward(folder, top.root):
            if (top.root, known) in self._owners or known == top.root:
                break
            unknown.append(known)
        owner = self._owners.get((top.root, known), top)
        for below in reversed(unknown):
            if not owner.settings.excludes_folder(below) and self._is_root(top.tree, below):
                owner = Project(below, self._nearest_settings(top.tree, below), top.tree)
            self._owners[top.root, below] = owner
        return owner

    def _is_root(self, tree: Tree, folder: str) -> bool:
        # An untracked lock counts too, so that the hook can report it.
        lock = os.path.join(folder, LOCK_NAME)
        return tree.holds(lock) or os.path.lexists(lock) or bool(self._own_settings(tree, folder))

    def _own_settings(self, tree: Tree, folder: str) -> Settings | None:
        if folder not in self._settings:
            self._settings[folder] = read_settings(tree, folder)
        return self._settings[folder]

    def _nearest_settings(self, tree: Tree, root: str) -> Settings:
        """A project with only a lock takes the settings above it, except about the lock."""
        for folder in upward(root, tree.git_root):
            if settings := self._own_settings(tree, folder):
                if folder == root:
                    return settings
                return (
                    Settings() if settings.excludes_folder(root) else settings._replace(lock=None)
                )
        return Settings()
