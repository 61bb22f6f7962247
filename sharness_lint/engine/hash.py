"""`hash`: the entry of one file, or the one that the lock has for an id."""

import os
from contextlib import suppress

from sharness_lint.core.entry import Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.core.text import quoted, suggestion, word
from sharness_lint.engine.inventory.model import Inventory, Needs
from sharness_lint.engine.inventory.snapshot import snapshot
from sharness_lint.engine.options import Options
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.lock.commands import Commands
from sharness_lint.lock.store import load_lock, report_missing, report_unusable
from sharness_lint.lock.text import LockError
from sharness_lint.project.discovery import Discovery, discover
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Project, Setup, Workspace, ambiguous_id


def examine_file(tree: Tree, name: str, options: Options, *, for_review: bool) -> Inventory:
    """The inventory of one file, whatever the settings say of it."""
    discovery = Discovery(Workspace(tree))
    path = discovery.locate(name)
    if not tree.kind(path) or discovery.tree.is_folder(path):
        raise UsageError(f"{name}: no such file")
    discovery.add_alone(path)
    needs = Needs(advice=not for_review, guardrails=True, launches=False)  # a pin needs the hash
    # A review prints a bundle's rules, so only rule files that a lock may cover are read.
    locking = [scope.project.root for scope in discovery.scopes if for_review and scope.bundles]
    return snapshot(discovery, options, needs, locking).found


def locked_entry(name: str, options: Options) -> Inventory:
    """The entry that the lock has for an id, or the findings or note that say why not.

    As with `lock --id`, the current project is searched first, and then its nested projects.
    """
    workspace, found = Workspace(tree := DiskTree()), Inventory()
    setup = workspace.setup_of(os.getcwd())
    try:
        found.entries = _locked_as(name, tree, setup.project)
        if not found.entries and (inner := _inner_setup_with(name, workspace, setup.project.root)):
            setup, found.entries = inner, _locked_as(name, tree, inner.project)
    except LockError as error:
        report_unusable(found.tally, tree, setup.project, error, Commands())
        return found
    where = relative(setup.project.lock_path)
    if len(found.entries) > 1:
        raise UsageError(f"{where} has two kinds of entry called {quoted(name)}; rename one")
    if not setup.project.has_lock:
        report_missing(found.tally, tree, setup.project, "the project has no lock", Commands())
    elif not found.entries:
        nearest = suggestion(name, [known for _, known in load_lock(tree, setup.project).entries])
        step = "`sharness-lint lock` adds new policies"
        found.notes.append(f"{where} has no entry for {quoted(name)}; {nearest}{step}")
    elif caveat := found.entries[0].hash_caveat:
        found.notes.append(f"{word(name)}: {caveat}")
    elif found.entries[0].kind not in DOCUMENT_KINDS:
        found.notes += _untested_qed(options.qed_builtin or setup.settings.qed_builtin)
    return found


def _locked_as(name: str, tree: Tree, project: Project) -> list[Entry]:
    entries = load_lock(tree, project, only={name}).entries if project.has_lock else {}
    return [entry for entry in entries.values() if entry.id == name]


def _inner_setup_with(name: str, workspace: Workspace, root: str) -> Setup | None:
    roots = []
    for project in discover(workspace, root).projects():
        with suppress(LockError):
            if project.is_locked and _locked_as(name, workspace.tree, project):
                roots.append(project.root)
    if len(roots) > 1:
        raise ambiguous_id(name, roots)
    return workspace.setup_of(roots[0]) if roots else None


def _untested_qed(pack: str) -> list[str]:
    from sharness_lint.formats.qed.entry import untested_caveat
    from sharness_lint.project.bundle_files import installed_qed

    qed = installed_qed() if pack == "installed" else None
    return list(filter(None, [qed and untested_caveat(qed.version)]))
