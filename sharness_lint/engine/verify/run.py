"""`verify`: whether some deployed files hold only policies that a lock approves."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sharness_lint.core.change import Change, PolicyReview, gains_first
from sharness_lint.core.entry import Difference, Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import is_within, relative
from sharness_lint.engine.inventory.model import UNSEARCHED, Inventory, Needs
from sharness_lint.engine.inventory.snapshot import snapshot
from sharness_lint.engine.options import Options
from sharness_lint.engine.review.unguarded import unread
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.formats.detect import kind_of, opens_object
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.lock.read import Lock
from sharness_lint.project.discovery import Discovery, discover
from sharness_lint.project.git.repositories import NoRepositories
from sharness_lint.project.names import OWN_FILE, SHARED_FILE, is_json, is_yaml
from sharness_lint.project.paths import absolute
from sharness_lint.project.reads import FileKind
from sharness_lint.project.settings.model import Guardrail
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import OverlayTree
from sharness_lint.project.workspace import BareWorkspace, Workspace

_BACKUP = re.compile(r"(?<!\.yaml)(?<!\.yml)(?:~|\.bak|\.orig|\.tmp)$")
_LIKE_CONFIG = re.compile(
    r"[/\\](?:qed[._-](?:prod|dev|stag|test|local)\w*|[\w.-]+[._-]qed)\.ya?ml$"
)


class Verified(NamedTuple):
    found: Inventory
    reviews: list[PolicyReview]  # of what the locks do not approve
    pins: int  # the count of approved pins


class _Home:
    """The project beside a lock: the guardrails, and any policies on disk."""

    def __init__(self, lock_path: str, options: Options) -> None:
        self._workspace, folder = Workspace(), os.path.dirname(lock_path)
        self.layers = self._workspace.setup_of(folder).layers
        self._entries: list[Entry] = []
        self.ceilings: list[Entry] = []
        has_settings = any(own.root == folder and not own.is_central for own in self.layers)
        if not (has_settings or self._workspace.tree.repos.top(folder)):
            return
        files = self._workspace.tree.files(folder)
        if not (self.layers or any(path.endswith((OWN_FILE, SHARED_FILE)) for path in files)):
            return
        discovery = discover(self._workspace, folder)
        if any(rail.ceiling or rail.pinned for rail in discovery.guardrails()):
            home = snapshot(discovery, options)
            self._entries = home.found.entries
            self.ceilings = [home.by_path[path] for path in home.ceilings]

    def pinning(self, policy: Entry | None) -> list[Guardrail]:
        """The guardrails that require a policy's pin: all with `pinned`, if the path is unknown."""
        paths = [own.path for own in self._entries if policy and own.key == policy.key]
        rails = [rail for layer in self.layers for rail in layer.guardrails]
        if paths:
            rails = [r for path in paths for r in self._workspace.setup_at(path).guardrails(path)]
        return [rail for rail in rails if rail.pinned]


def verify(
    names: Sequence[str], streams: Mapping[str, bytes], locks: Mapping[str, Lock], options: Options
) -> Verified:
    """Check the named files against the locks. `streams` has the content of stdin and pipes."""
    disk = DiskTree()
    disk.repos = NoRepositories()
    unsaved = {_name_for(name, data): data for name, data in streams.items()}
    discovery = Discovery(BareWorkspace(OverlayTree(disk, unsaved)))
    named = [absolute(name) for name in names if name not in streams]
    for path in (*unsaved, *named):
        _add(discovery, path)
    for scope in discovery.scopes:  # a launcher can be given a backup as well as any other file
        backups = (target for path, target in scope.targets.items() if _BACKUP.search(path))
        scope.targets |= {target.path: target._replace(by_name=True) for target in backups}
    needs = Needs(advice=True, guardrails=True, launches=False)
    found = snapshot(discovery, options, needs, []).found
    homes = [_Home(path, options) for path in locks]
    ceilings = {entry.hash for home in homes for entry in home.ceilings}
    approved = grouped(item for lock in locks.values() for item in lock.entries.items())
    reviews = [
        _as_ceiling(entry)
        if entry.hash in ceilings
        else Difference(entry.key, next(iter(approved[entry.key]), None), entry).review()
        for entry in found.entries
        if entry.hash in ceilings or not any(map(entry.same_as, approved[entry.key]))
    ]
    pins = 0
    if discovery.targets().keys() - found.paths(*DOCUMENT_KINDS):  # a policy holds no launch
        from sharness_lint.engine.verify.launches import check_launches

        pins = check_launches(
            discovery,
            found,
            {digest for lock in locks.values() for digest in lock.hashes().values()} - ceilings,
            list({layer.path: layer for home in homes for layer in home.layers}.values()),
            lambda policy: list(dict.fromkeys(r for home in homes for r in home.pinning(policy))),
        )
    # qed may be started with a config such as qed-prod.yaml, which no settings declare here.
    configs = (p for p in discovery.targets() if _LIKE_CONFIG.search(p) and p not in found.roles)
    for path in sorted({*found.unread, *found.paths(UNSEARCHED), *configs}):
        reviews.append(unread(path, "it may hold a policy, and cannot be read as one"))
    return Verified(found, gains_first(reviews), pins)


def _as_ceiling(entry: Entry) -> PolicyReview:
    change = Change("wider", "guardrail", "a ceiling is only a limit, and not for deployment")
    return PolicyReview(*entry.key, "added", "wider", [change], path=entry.path, is_ceiling=True)


def _name_for(name: str, data: bytes) -> str:
    """A file name for a stream: .json for a policy, and .yaml for anything else."""
    is_policy = opens_object(data) and kind_of(PolicyFile(data)) != "other"
    return absolute(f"{'stdin' if name == '-' else name}.{'json' if is_policy else 'yaml'}")


def _add(discovery: Discovery, path: str) -> None:
    tree = discovery.tree
    setup = discovery.workspace.setup_of(path if tree.is_folder(path) else os.path.dirname(path))
    if not tree.kind(path):
        raise UsageError(f"{relative(path)}: no such file or folder")
    if not tree.is_folder(path):
        if is_yaml(path):
            discovery.add_walked(setup, {path: "file"})
        else:
            discovery.add_alone(path)
        return
    # A launcher follows links, and does not care what git or a virtual environment is.
    pending = [tree.real(path)]
    files: dict[str, FileKind] = {}
    for folder in pending:  # links to folders are appended on the way
        for file, kind in tree.walk(folder):
            real = tree.real(file) if kind == "link" else file
            if kind == "link" and tree.is_folder(real):
                pending += [] if any(is_within(real, seen) for seen in pending) else [real]
            elif f"{os.sep}.git{os.sep}" not in file[len(folder) :]:
                # Skip a link whose target the walk reaches too, unless only the link is a .json.
                is_inner_link = real != file and is_within(real, folder) and tree.kind(real)
                if not is_inner_link or (is_json(file) and not is_json(real)):
                    files[file] = tree.kind(real) or kind
    if files:
        discovery.add_walked(setup, files)
