"""From a command line, or a commit, to the files of each project that need a look."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import is_within, upward
from sharness_lint.project.names import (
    CONFIG_NAMES,
    DRAFT_ENDING,
    LOCK_NAME,
    MARKER_NAMES,
    is_draft,
    is_json,
    is_lock,
    is_yaml,
)
from sharness_lint.project.paths import absolute
from sharness_lint.project.reads import FileKind, Listing
from sharness_lint.project.settings.model import Guardrail, Settings
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.links import files_through, holds, may_quote
from sharness_lint.project.workspace import Project, Setup, Workspace

if TYPE_CHECKING:
    from sharness_lint.project.git.command import Git

_CONFIG_ENDINGS = tuple(os.sep + name for name in CONFIG_NAMES)
_SYSTEM = ("/dev/", "/proc/")
_MARKERS = tuple(os.sep + name for name in MARKER_NAMES)


class Target(NamedTuple):
    """A file to look at."""

    path: str
    setup: Setup
    kind: FileKind = "file"
    linted: bool = True  # False: read only because the lock covers it
    by_name: bool = True  # False: its name says nothing, so only its content can make it a policy
    excluded: bool | None = False  # None: not yet known, since matching every name would be slow
    certain: bool = False  # a policy whatever it holds
    locked: bool = True  # False: the lock does not cover it
    named: bool = False  # by the user

    def is_excluded(self) -> bool:
        return self.setup.settings.excludes(self.path) if self.excluded is None else self.excluded

    def is_searched(self) -> bool:
        """Whether pins in it would count, unless it turns out to be excluded."""
        return self.kind == "file" and self.locked and not (self.excluded or is_lock(self.path))


class Scope:
    """One project's share of a run."""

    def __init__(self, setup: Setup) -> None:
        self.project = setup.project
        self.settings = setup.settings
        self.targets: dict[str, Target] = {}
        self.bundles: dict[str, Target] = {}  # by the path of the config
        self.changed: set[str] = set()  # a bundle with one of these among its files is linted
        self.links: list[str] = []
        self.layers: dict[str, Settings] = {}  # all that bear on its files, by path
        self.whole = False  # whether every file of the project is among the targets
        self.deleted_locks: list[str] = []  # by this commit, here or in a folder below

    def add(self, target: Target) -> None:
        """Take in a file. One that is reached in two ways gets the closer look."""
        if is_config(target.setup, target.path):
            _keep_closer(self.bundles, target)
            target = target._replace(by_name=False, certain=False)  # it may hold a JSON policy
        _keep_closer(self.targets, target)

    def only(self, paths: Iterable[str]) -> "Scope":
        """The same scope with only some of its targets."""
        part = Scope(Setup(self.project, self.settings))
        vars(part).update(vars(self), targets={path: self.targets[path] for path in paths})
        return part


def _keep_closer(targets: dict[str, Target], new: Target) -> None:
    old = targets.setdefault(new.path, new)
    if old is not new and not old.named:
        targets[new.path] = new._replace(
            linted=old.linted or new.linted,
            by_name=old.by_name or new.by_name,
            certain=old.certain or new.certain,
        )


class Discovery:
    """Gathers the scopes of a run."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.tree = workspace.tree
        self._scopes: dict[str, Scope] = {}
        self.folders: list[str] = []  # those that were added whole
        # The paths under a guardrail that lead to a file through a link, by the file's own path.
        self.aliases: dict[str, list[tuple[str, Setup]]] = {}
        self.named_folders: list[str] = []
        self.hook: Literal["commit", "by hand"] | None = None  # how a hook was run, if this is one
        self.through_links: list[str] = []  # named through a link out of the project

    @property
    def scopes(self) -> list[Scope]:
        return [self._scopes[root] for root in sorted(self._scopes)]

    def targets(self) -> dict[str, Target]:
        return {path: target for scope in self.scopes for path, target in scope.targets.items()}

    def layers(self) -> list[Settings]:
        """The settings of each project of the run. Settings that projects share are repeated."""
        return [layer for scope in self.scopes for layer in scope.layers.values()]

    def linked_guardrails(self, path: str) -> list[Guardrail]:
        """Those that hold for a file because a link under them leads to it."""
        routes = self.aliases.get(path, ())
        return [rail for route, setup in routes for rail in setup.guardrails(route)]

    def narrowed(self, scopes: Iterable[Scope]) -> "Discovery":
        """The same run with only some of its scopes."""
        part = Discovery(self.workspace)
        part.folders, part.aliases, part.hook = self.folders, self.aliases, self.hook
        part._scopes = {scope.project.root: scope for scope in scopes}
        return part

    def locate(self, name: str) -> str:
        """The one path of the file or folder that the user named, whichever links led there.

        A link that leads out of its project to no other one is kept, so that it can be reported.
        """
        if not name:
            raise UsageError("an argument is empty; is a shell variable not set?")
        path = absolute(name)
        if path.startswith(_SYSTEM) and not self.tree.is_on_disk(path):
            return path  # a pipe
        folder, rest = (path, "") if self.tree.is_folder(path) else os.path.split(path)
        real = self.tree.real(folder)
        if real != folder:
            steps = reversed(list(upward(folder)))
            link = next(step for step in steps if self.tree.resolve(step) != step)
            home = self.workspace.setup_at(link)
            top = self.tree.repos.top
            is_at_home = home.layers or home.project.has_lock or top(home.project.root)
            boundary = top(link) or home.project.root
            if (is_at_home or is_within(link, os.getcwd())) and not is_within(real, boundary):
                self.through_links.append(os.path.join(real, rest).rstrip(os.sep))
                if not (top(real) or self.workspace.setup_of(real).project.has_lock):
                    return path
        return os.path.join(real, rest) if rest else real

    def add_argument(self, argument: str) -> None:
        path = self.locate(argument)
        if not self.tree.kind(path):
            raise UsageError(f"{argument}: no such file or folder")
        if self.tree.is_folder(path):
            self.named_folders.append(path)
            self.add_folder(path)
            self._add_bundles_above(path, self.workspace.setup_of(path))
        elif os.path.basename(path) == LOCK_NAME:
            self.add_folder(os.path.dirname(path))
        else:
            self.add_file(path)

    def add_project(self, path: str) -> str:
        """Add the whole project that a file or folder belongs to, and return its root."""
        folder = path if self.tree.is_folder(path) else os.path.dirname(path)
        root = self.workspace.setup_of(folder).project.root
        if not (root in self._scopes and self._scopes[root].whole):
            self.add_folder(root)
        return root

    def add_file(self, path: str) -> None:
        """Add a named file, which is checked even if it is excluded."""
        setup = self.workspace.setup_at(path)
        kind, locked = self._kind_of_named(path), not setup.settings.excludes(path)
        target = Target(path, setup, kind, certain=True, locked=locked, named=True)
        if kind == "link":
            self._note_aliases(path, setup)
        self._scope(setup).add(self._followed(target))
        if is_yaml(path) and not is_config(setup, path):
            self._add_bundles_above(path, setup)

    def add_if_ours(self, path: str, setup: Setup) -> None:
        """Add a file that an editor or flake8 came upon, as a walk over its folder would."""
        self.add_walked(setup, {path: self.tree.kind(path) or "file"})
        if is_yaml(path) and not is_config(setup, path):
            self._add_bundles_above(path, setup)

    def add_alone(self, path: str) -> None:
        """Add a file for its own entry, whatever the settings say of it."""
        setup = self.workspace.setup_at(path)
        kind = self._kind_of_named(path)
        self._scope(setup).add(Target(path, setup, kind, certain=True, named=True))

    def add_folder(self, folder: str, linted: Collection[str] | None = None) -> None:
        """Add all below a folder. If `linted` is given, the rest is read only for the lock."""
        files = self.tree.files(folder)
        if self.through_links and self.tree.resolve(folder) != folder:
            files = dict.fromkeys(files, "link")
        top = self._scope(self.workspace.setup_of(folder))
        top.whole |= top.project.root == folder
        self.folders.append(folder)
        declared: set[str] = set()
        for setup, inside in self._by_setup(folder, files):
            scope = self._scope(setup)
            scope.whole |= is_within(setup.project.root, folder)
            self.add_walked(setup, inside, linted)
            declared |= {bundle.config_path for bundle in setup.settings.bundles}
        # A config that the settings name is not passed over for being missing or ignored.
        absent = [p for p in sorted(declared) if p not in files and is_within(p, folder)]
        for setup, inside in self._by_setup(folder, dict.fromkeys(absent, "file")):
            self.add_walked(setup, inside)

    def add_commit(self, root: str, handed: Collection[str], deleted: Collection[str]) -> None:
        """Add every project in the index. Only the files that the hook was handed are linted."""
        self.add_folder(root, linted=handed)
        # `pre-commit run --files` can hand over a file that is not in the index.
        strays: dict[str, FileKind] = {}
        disk = DiskTree()
        for path in filter(self.tree.is_left_out, handed):
            kind = disk.kind(path) or "file"
            strays |= disk.files(path) if kind == "folder" else {path: kind}
        for setup, inside in self._by_setup(root, strays):
            self.add_walked(setup, inside, locked=False)
        for lock in (path for path in deleted if path.endswith(os.sep + LOCK_NAME)):
            setup = self._setup_from(root, os.path.dirname(lock))
            if not setup.settings.excludes_folder(os.path.dirname(lock)):
                self._scope(setup).deleted_locks.append(lock)
        changed = {*handed, *deleted}
        for scope in self._scopes.values():
            scope.changed = changed

    def _kind_of_named(self, path: str) -> FileKind:
        folder = os.path.dirname(path)
        is_beyond_link = self.through_links and self.tree.resolve(folder) != folder
        return "link" if is_beyond_link else self.tree.kind(path) or "file"

    def add_walked(
        self,
        setup: Setup,
        files: Listing,
        linted: Collection[str] | None = None,
        locked: bool = True,
    ) -> None:
        """Add files that a walk has come upon, all of one setup."""
        scope, settings = self._scope(setup), setup.settings
        all_excluded = settings.excludes_all_in(os.path.dirname(next(iter(files))))
        # These two spare most files a call.
        includes = bool(settings.include)
        configs = (*_CONFIG_ENDINGS, *(b.config_path for s in setup.layers for b in s.bundles))
        for path, kind in files.items():
            if kind == "folder":  # one that cannot be listed
                scope.add(Target(path, setup, kind, excluded=settings.excludes_folder(path)))
            elif path.endswith(DRAFT_ENDING) and is_draft(path):
                continue
            elif kind != "submodule" and not (kind == "link" and self._is_editors_mark(path)):
                included = includes and settings.includes(path) and not path.endswith(_MARKERS)
                config = path.endswith(configs) and is_config(setup, path)
                by_name = included or config or is_json(path)
                excluded = all_excluded or (settings.excludes(path) if by_name else None)
                is_linted, certain = linted is None or path in linted, included and not excluded
                target = Target(path, setup, kind, is_linted, by_name, excluded, certain, locked)
                if kind == "link":
                    self._add_link(scope, target, linted)
                elif config or path in scope.targets:
                    scope.add(target)
                else:  # the same, for nearly every file, in half the time
                    scope.targets[path] = target

    def _add_link(self, scope: Scope, link: Target, linted: Collection[str] | None) -> None:
        scope.links.append(link.path)
        self._note_aliases(link.path, link.setup)
        if linted and self.tree.resolve(link.path) in linted:
            link = link._replace(linted=True)
        scope.add(self._followed(link))

    def _note_aliases(self, link: str, setup: Setup) -> None:
        """Bring what a link under a guardrail leads to under that guardrail too."""
        top = self.tree.repos.top_or_self(setup.project.root)
        for route, real in files_through(self.tree, link, top) if setup.is_guarded else ():
            if setup.guardrails(route):
                self.aliases.setdefault(real, []).append((route, setup))
                home = self.workspace.setup_below(top, os.path.dirname(real))
                target = Target(real, home, linted=False, by_name=is_json(route), excluded=True)
                self._scope(home).targets.setdefault(real, target)

    def _is_editors_mark(self, link: str) -> bool:
        """Whether a link is the dangling `.#name` by which Emacs marks a file as being edited."""
        is_dangling = os.sep + ".#" in link and not self.tree.leads_to(link)
        return is_dangling and self.tree.standing(link) != "tracked"

    def _followed(self, link: Target) -> Target:
        """What a link stands for. One that leads to a guarded file of its project is that file."""
        root = link.setup.project.root
        if link.kind != "link" or is_config(link.setup, link.path) or link.is_excluded():
            return link
        is_held = link.locked and holds(self.tree, link.path, root)
        if not (is_held and may_quote(self.tree, link.path, root)):
            return link
        real = self.tree.real(link.path)
        setup = self.workspace.setup_below(root, os.path.dirname(real))
        if setup.project.root != root or setup.settings.excludes(real) or is_config(setup, real):
            return link
        return link._replace(path=real, setup=setup, kind="file", excluded=False)

    def _add_bundles_above(self, path: str, setup: Setup) -> None:
        """Add the bundles that may list a rule file or folder: it cannot be checked alone."""
        configs = [
            os.path.join(folder, *inside, name)
            for folder in list(upward(path, self.tree.repos.top(path) or setup.project.root))[1:]
            for inside in ((), (".qed",))
            for name in CONFIG_NAMES
        ]
        for config in (*configs, *(b.config_path for layer in setup.layers for b in layer.bundles)):
            if kind := self.tree.kind(config):
                owner = self.workspace.setup_at(config)
                if not owner.settings.excludes(config):
                    self._scope(owner).add(Target(config, owner, kind, linted=False))
                    self._scope(owner).changed.add(path)

    def _by_setup(self, start: str, files: Listing) -> Iterator[tuple[Setup, Listing]]:
        """The files of each folder, with what holds there."""
        by_folder: dict[str, dict[str, FileKind]] = defaultdict(dict)
        for path, kind in files.items():
            by_folder[path.rpartition(os.sep)[0]][path] = kind
        for inside in by_folder.values():
            yield self._setup_from(start, os.path.dirname(next(iter(inside)))), inside

    def _setup_from(self, start: str, folder: str) -> Setup:
        return self.workspace.setup_below(start, folder if is_within(folder, start) else start)

    def _scope(self, setup: Setup) -> Scope:
        root = setup.project.root
        if root not in self._scopes:
            self._scopes[root] = Scope(setup)
        self._scopes[root].layers |= {layer.path: layer for layer in setup.layers}
        return self._scopes[root]

    def projects(self) -> list[Project]:
        return [scope.project for scope in self.scopes]

    def guardrails(self) -> list[Guardrail]:
        return [rail for layer in self.layers() for rail in layer.guardrails]

    @property
    def root(self) -> str:
        """The first project's root in path order: the outermost, if the projects nest."""
        return min(self._scopes)

    @property
    def git(self) -> "Git | None":
        return self.tree.repos.git(self.root)


def is_config(setup: Setup, path: str) -> bool:
    """Whether a file is the config of a bundle, by its name or by the settings."""
    return path.endswith(_CONFIG_ENDINGS) or bool(setup.layers and setup.bundle_setting(path))


def discover(workspace: Workspace, *folders: str) -> Discovery:
    """Every file below some folders, or else of the project here. Put the outermost first."""
    discovery = Discovery(workspace)
    for folder in folders or [workspace.setup_of(os.getcwd()).project.root]:
        if not any(scope.project.root == folder for scope in discovery.scopes):
            discovery.add_folder(folder)
    return discovery
