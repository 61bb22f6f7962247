"""Examining the qed bundles of a scope. Imported only when there is one."""

import os

from sharness_lint.core.paths import is_within
from sharness_lint.core.tally import ERRORS_ONLY
from sharness_lint.engine.catalogue import Selectors
from sharness_lint.engine.options import Options
from sharness_lint.engine.stock import Inventory
from sharness_lint.formats.qed.bundle import NO_PACK, Bundle
from sharness_lint.lock.verify import LINKED_OUT
from sharness_lint.project.bundle_files import BundleFiles, installed_pack
from sharness_lint.project.discovery import Scope, Target
from sharness_lint.project.disk import DiskTree
from sharness_lint.project.paths import absolute
from sharness_lint.project.settings import Settings
from sharness_lint.project.tree import Tree


def examine_bundles(
    found: Inventory,
    tree: Tree,
    scope: Scope,
    options: Options,
    selectors: Selectors,
    *,
    for_lock: bool,
) -> None:
    for target in (target for target in scope.bundles.values() if not target.excluded):
        project, settings = target.site.project, target.site.settings
        bundle, pack = Bundle(target.path, BundleFiles(tree)), _pack(settings, options)
        linted = target.linted or _is_touched(tree, scope, [*bundle.roots, pack])
        if not (linted or (for_lock and scope.whole)):
            continue
        if pack is None:
            bundle.report_missing_pack("qed's built-in pack is not installed")
        # A copy of the pack that the repository holds is read as the tree has it.
        is_vendored = pack and pack != NO_PACK and tree.kind(tree.resolve(pack) or pack)
        entry = bundle.load(pack, BundleFiles(tree if is_vendored else DiskTree()))
        found.roles |= dict.fromkeys(bundle.documents.keys() - found.roles.keys(), "rule file")
        found.roles[target.path] = "policy"
        for file, faults in bundle.faults():
            # `policies` can name any file on the machine, and a CI log must not show it.
            real = tree.resolve(file.path) or file.path
            file.quotable = is_within(real, tree.top(project.root) or project.root)
            advised = linted and options.advice
            selection = selectors.of(settings).selection(file.path) if advised else ERRORS_ONLY
            found.tally.add(file.path, faults, file, selection)
        if not target.locked:
            continue
        if not entry:
            found.refused.add(("bundle", bundle.config.instance_id if bundle.is_named else None))
            continue
        found.entries.append(entry)
        if for_lock and _is_linked_out(tree, target):
            found.tally.add(target.path, [LINKED_OUT])


def _is_linked_out(tree: Tree, target: Target) -> bool:
    return target.kind == "link" and not tree.holds(target.path, target.site.project.root)


def _is_touched(tree: Tree, scope: Scope, places: list[str | None]) -> bool:
    """Whether a changed file lies in, or above, one of the places that a bundle reads."""
    roots = [place for place in places if place and place != NO_PACK]
    roots += filter(None, map(tree.resolve, list(roots)))
    return any(
        is_within(path, root) or is_within(root, path) for path in scope.changed for root in roots
    )


def _pack(settings: Settings, options: Options) -> str | None:
    """The pack's folder, NO_PACK, or None if it is not installed.

    A folder counts from where it was written: the working directory, or the settings.
    """
    choice, base = options.qed_builtin, os.curdir
    if choice is None:
        choice, base = settings.qed_builtin, os.path.dirname(settings.path)
    if choice == "installed":
        return installed_pack()
    return choice if choice == NO_PACK else absolute(os.path.join(base, choice))
