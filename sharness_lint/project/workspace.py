"""Which project a folder belongs to, and which settings hold there."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import is_within, relative, upward
from sharness_lint.core.text import quoted
from sharness_lint.project.names import LOCK_NAME, OWN_FILE, SHARED_FILE, is_our_lock
from sharness_lint.project.paths import absolute
from sharness_lint.project.settings.model import BundleSetting, Guardrail, RuleException, Settings
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import Tree

CENTRAL_VARIABLE = "SHARNESS_LINT_GUARDRAILS"


def use_central_guardrails(name: str | None) -> None:
    """Hold every workspace of this process to a file, or else to the variable's."""
    if name := name or os.environ.get(CENTRAL_VARIABLE):
        os.environ[CENTRAL_VARIABLE] = absolute(name)  # the working folder may change


class Project(NamedTuple):
    """A folder whose policies share one lock, or would if there were one."""

    root: str
    lock_setting: bool | None = None  # unset: verify a lock if there is one
    has_lock: bool = False

    @property
    def lock_path(self) -> str:
        return os.path.join(self.root, LOCK_NAME)

    @property
    def is_locked(self) -> bool:
        """Whether a lock is in force."""
        return self.has_lock and self.lock_setting is not False


class Setup(NamedTuple):
    """What holds in a folder."""

    project: Project
    settings: Settings = Settings()  # the nearest
    layers: tuple[Settings, ...] = ()  # all that stand in or above it, from the root down

    @property
    def is_guarded(self) -> bool:
        """Whether any guardrail or exception may bear on a file here."""
        return any(layer.guardrails or layer.exceptions for layer in self.layers)

    def guardrails(self, path: str) -> list[Guardrail]:
        """Those that hold for a file. Only the settings that state one can exclude from it."""
        stating = (layer for layer in self.layers if layer.guardrails and not layer.excludes(path))
        return [rail for layer in stating for rail in layer.guardrails if rail.matches(path)]

    def exceptions_for(self, name: str) -> list[RuleException]:
        """Those of every layer that name a policy's id, whatever their paths and dates."""
        return [exception for layer in self.layers for exception in layer.exceptions_for(name)]

    def bundle_setting(self, path: str) -> BundleSetting | None:
        """The entry of `[[bundles]]` that names this file as its config."""
        named = (b for layer in reversed(self.layers) for b in layer.bundles)
        return next((bundle for bundle in named if bundle.config_path == path), None)


class Workspace:
    """The projects and settings of one tree. It remembers them, so one serves for one run."""

    def __init__(self, tree: Tree | None = None, *, is_history: bool = False) -> None:
        self.tree = tree or DiskTree()
        self._is_history = is_history  # too late to mend, so read as it was meant
        self._settings: dict[str, Settings | None] = {}
        self._marked: dict[str, Setup | None] = {}
        self._below: dict[tuple[str, str], Setup] = {}
        self._central: dict[str, Settings] = {}  # by the root that its patterns count from

    def setup_of(self, folder: str) -> Setup:
        """For a folder that the user named or stands in, even an excluded one.

        With no lock or settings above it, its project is the git root, or else starts here.
        """
        top, here = self.tree.repos.top(folder), os.getcwd()
        found = None
        for step in reversed(list(upward(folder, top))):
            if step not in self._marked:
                self._marked[step] = self._enter(found, step)
            found = self._marked[step]
        setup = found or Setup(Project(top or (here if is_within(folder, here) else folder)))
        roots = setup.project.root, *(layer.root for layer in setup.layers)
        return self._with_central(setup, top or min(roots, key=len))

    def setup_at(self, file: str) -> Setup:
        return self.setup_of(os.path.dirname(file))

    def setup_below(self, start: str, folder: str) -> Setup:
        """For a folder that a walk from `start` comes to. An excluded one starts no project."""
        unknown = []
        for known in upward(folder, start):
            if known == start or (start, known) in self._below:
                break
            unknown.append(known)
        setup = self._below.get((start, known)) or self.setup_of(start)
        for step in reversed(unknown):
            if not setup.settings.excludes_folder(step):
                setup = self._enter(setup, step) or setup
            elif self._is_partly_excluded(setup, step):
                setup = self._with_guardrails(setup, step)
            self._below[start, step] = setup
        return setup

    def setup_as_walked(self, folder: str) -> Setup:
        """For a folder that an editor or flake8 opened: what a walk from here would find there."""
        here = os.getcwd()
        top = self.tree.repos.top(folder)
        start = here if is_within(folder, here) and self.tree.repos.top(here) == top else top
        return self.setup_below(start or folder, folder)

    def settings_file(self, path: str) -> str:
        """The file with the settings that hold for a path, or else the one to create."""
        setup = self.setup_as_walked(os.path.dirname(path))
        return setup.settings.path or os.path.join(setup.project.root, OWN_FILE)

    def all_settings(self) -> dict[str, Settings]:
        """The settings that the run has met, by folder."""
        return {folder: settings for folder, settings in self._settings.items() if settings}

    def _with_central(self, setup: Setup, root: str) -> Setup:
        if not (name := os.environ.get(CENTRAL_VARIABLE)):
            return setup
        if root not in self._central:
            from sharness_lint.project.settings.read import read_central

            self._central[root] = read_central(absolute(name), root)
        return setup._replace(layers=(self._central[root], *setup.layers))

    def _enter(self, outer: Setup | None, folder: str) -> Setup | None:
        """The setup of a folder, given that of its parent."""
        own, lock = self._own_settings(folder), os.path.join(folder, LOCK_NAME)
        has_lock = self.tree.kind(lock) is not None
        nearest = own or (outer and outer.settings)
        is_disowned = has_lock and nearest and nearest.excludes(lock) and self._is_foreign(lock)
        # An untracked lock counts too, so that the hook can report it.
        starts = not is_disowned and (has_lock or self.tree.is_left_out(lock))
        if not (own or starts):
            return outer
        layers = (*(outer.layers if outer else ()), *([own] if own else []))
        is_only_settings = own and own.lock is None and not starts
        if outer and is_only_settings and self._is_partly_excluded(outer, folder):
            return self._with_guardrails(outer, folder)  # as a walk has it, so that the two agree
        enclosing = outer if outer and not outer.settings.excludes_folder(folder) else None
        settings = own or (enclosing.settings if enclosing else Settings())
        lock_setting = own.lock if own else None
        if lock_setting is False and not self._is_history:
            _check_not_required(settings, layers, folder)
        # Settings alone do not take a folder out of the lock above it.
        above = enclosing and enclosing.project
        is_covered = above and (above.is_locked or above.lock_setting)
        if above and is_covered and not starts and lock_setting is None:
            return Setup(above, settings, layers)
        return Setup(Project(folder, lock_setting, has_lock and not is_disowned), settings, layers)

    def _is_partly_excluded(self, outer: Setup, folder: str) -> bool:
        """Whether a folder with settings is excluded, and yet a `!` pattern brings a file back."""
        settings = outer.settings
        return (
            settings.excludes_folder(folder)
            and not settings.excludes_all_in(folder)
            and any(self.tree.kind(os.path.join(folder, name)) for name in (OWN_FILE, SHARED_FILE))
            and not all(map(settings.excludes, self.tree.files(folder)))
        )

    def _with_guardrails(self, outer: Setup, folder: str) -> Setup:
        own = self._own_settings(folder)
        return outer._replace(layers=(*outer.layers, own)) if own else outer

    def _is_foreign(self, lock: str) -> bool:
        return not is_our_lock(self.tree.try_read(lock, 4096) or b"")

    def _own_settings(self, folder: str) -> Settings | None:
        if folder not in self._settings:
            paths = (os.path.join(folder, name) for name in (OWN_FILE, SHARED_FILE))
            files = (path for path in paths if self.tree.kind(path) not in (None, "folder"))
            self._settings[folder] = next(filter(None, map(self._read, files)), None)
        return self._settings[folder]

    def _read(self, path: str) -> Settings | None:
        from sharness_lint.project.settings.read import read_settings

        return read_settings(self.tree, path)


class BareWorkspace(Workspace):
    """Deployed files have no say in how they are checked, so it reads no settings and no locks."""

    def setup_of(self, folder: str) -> Setup:
        *_, root = upward(folder)
        return self._with_central(Setup(Project(root)), folder)

    def setup_below(self, start: str, folder: str) -> Setup:
        return self.setup_of(start)


def _check_not_required(own: Settings, layers: tuple[Settings, ...], folder: str) -> None:
    for layer in layers:
        if layer.lock and not layer.excludes_folder(folder):
            problem = f"`lock = false` cannot stand below `lock = true` in {relative(layer.path)}"
            step = "remove it, or `exclude` this folder there"
            raise UsageError(f"{relative(own.path)}: {problem}; {step}")


def ambiguous_id(name: str, roots: Iterable[str]) -> UsageError:
    places = " and ".join(map(relative, islice(roots, 2)))
    return UsageError(f"{places} each have {quoted(name)}; run this in the one that is meant")
