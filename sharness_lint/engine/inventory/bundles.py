"""Examining the qed bundles of a run. Imported only when there is one."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from sharness_lint.core.paths import is_within
from sharness_lint.engine.inventory.detect import source_of
from sharness_lint.engine.inventory.model import RULE_FILE, Inventories, Inventory, Run
from sharness_lint.formats.qed.bundle import Bundle, Context, working_folder
from sharness_lint.formats.qed.entry import BundleEntry, untested_caveat
from sharness_lint.formats.qed.vocabulary import NO_PACK
from sharness_lint.lock.verify import LINKED_OUT
from sharness_lint.project.bundle_files import BundleFiles, Installed, TreeFiles, installed_qed
from sharness_lint.project.discovery import Scope, Target, is_config
from sharness_lint.project.parallel import map_batches, process_count
from sharness_lint.project.paths import absolute
from sharness_lint.project.settings.model import Settings
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.links import holds, may_quote
from sharness_lint.project.trees.submodules import SubmoduleTree
from sharness_lint.project.workspace import Setup

if TYPE_CHECKING:
    from sharness_lint.engine.inventory.guardrails import Guardrails

_WEIGHT = 200  # a bundle takes as long as some hundreds of policies


def examine_bundles(
    run: Run, wanted: Sequence[tuple[Scope, Target]], guardrails: "Guardrails | None"
) -> list[Inventories]:
    """What some bundles add to each project's inventory."""
    tops = {scope: run.tree.repos.top_or_self(scope.project.root) for scope, _ in wanted}
    opened = {top: SubmoduleTree(run.tree, top) for top in {*tops.values()}}
    qed = cache(installed_qed)
    examiners = {s: _Examiner(run, s, opened[top], qed, guardrails) for s, top in tops.items()}

    def examine(batch: Sequence[tuple[Scope, Target]]) -> Inventories:
        found: Inventories = defaultdict(Inventory)
        try:
            for scope, target in batch:
                examiners[scope].examine(found[scope.project.root], target)
        finally:
            for tree in opened.values():
                tree.close_submodules()
        return found

    # The first bundle is examined before forking, so that workers inherit the built-in pack.
    first, processes = examine(wanted[:1]), process_count(len(wanted) * _WEIGHT)
    if processes > 1:
        run.tree.repos.release()
    return [first, *map_batches(examine, wanted[1:], processes, size=2)]


class _Examiner:
    def __init__(
        self,
        run: Run,
        scope: Scope,
        opened: SubmoduleTree,
        qed: Callable[[], Installed | None],
        guardrails: "Guardrails | None",
    ) -> None:
        self._run, self._tree, self._scope, self._opened = run, run.tree, scope, opened
        self._installed_qed, self._guardrails = qed, guardrails
        self._for_lock = scope.project.root in run.locking
        self._top = run.tree.repos.top(scope.project.root)
        self._named = {t.path for t in scope.bundles.values() if t.named and t.kind != "link"}

    def examine(self, found: Inventory, target: Target) -> None:
        settings, declared = target.setup.settings, target.setup.bundle_setting(target.path)
        files = self._files(target)
        context = Context(
            declared.folder if declared else None,
            declared.policies if declared else None,
            is_config=partial(self._is_config, target.setup),
            may_quote=self._is_quotable,
        )
        # Ignored rule files are a fault only if git does not ignore the config too.
        if self._for_lock and target.locked and not files.is_ignored(target.path):
            context = context._replace(is_ignored=files.is_ignored)
        bundle = Bundle(target.path, files, context)
        if bundle.is_foreign and not (target.certain or declared):
            return
        pack, version = self._pack(settings)
        linted = target.linted or self._is_touched([*bundle.places, pack])
        rails = [r for r in self._guardrails.of(target) if r.modes] if self._guardrails else []
        if not (linted or rails or (self._for_lock and self._scope.whole)):
            return
        entry = bundle.load(pack, self._pack_files(pack))
        if entry and rails and self._guardrails:
            faults = self._guardrails.judge(found, target._replace(linted=linted), entry, [])
            found.tally.add(target.path, faults, source_of(self._tree, entry), policy=entry.id)
        if target.excluded:
            return
        for file in bundle.documents:
            found.roles.setdefault(file.path, RULE_FILE)
        found.roles[target.path] = BundleEntry.kind
        for file, faults in bundle.faults():
            file.quotable = self._is_quotable(file.path)
            selection = self._run.selection(settings, file.path, linted)
            name = bundle.config.instance_id if bundle.is_named else ""
            found.tally.add(file.path, faults, file, selection, name)
        if target.locked and entry:
            entry.caveat = untested_caveat(version)
            found.entries.append(entry)
            is_link = self._for_lock and target.kind == "link"
            if is_link and not holds(self._tree, target.path, target.setup.project.root):
                found.tally.add(target.path, [LINKED_OUT])
        elif target.locked:
            found.refused.add(("bundle", bundle.config.instance_id if bundle.is_named else None))

    def _is_config(self, setup: Setup, path: str) -> bool:
        return is_config(setup, path) or is_config(setup, self._tree.real(path))

    def _is_quotable(self, path: str) -> bool:
        if self._opened.submodule_at(self._tree.real(path)):
            return True
        return path in self._named or may_quote(self._tree, path, self._scope.project.root)

    def _files(self, target: Target) -> BundleFiles:
        root, folder = self._scope.project.root, working_folder(target.path)
        # With no git and no settings, the project of `.qed/qed.yaml` may be just `.qed`.
        return BundleFiles(self._opened, self._top or (folder if is_within(root, folder) else root))

    def _is_touched(self, places: list[str | None]) -> bool:
        """Whether a changed file lies in, or above, one of the places that a bundle reads."""
        roots = [place for place in places if place and place != NO_PACK]
        roots += filter(None, map(self._tree.resolve, list(roots)))
        changed = self._scope.changed
        return any(is_within(p, root) or is_within(root, p) for p in changed for root in roots)

    def _pack(self, settings: Settings) -> tuple[str | None, str | None]:
        """The pack's folder (or NO_PACK, or None if qed is missing), and the installed version.

        A folder is relative to the working directory for a flag, or else to the settings file.
        """
        choice, base = self._run.options.qed_builtin, os.curdir
        if choice is None:
            choice, base = settings.qed_builtin, os.path.dirname(settings.path)
        if choice == "installed":
            return self._installed_qed() or (None, None)
        return choice if choice == NO_PACK else absolute(os.path.join(base, choice)), None

    def _pack_files(self, pack: str | None) -> TreeFiles:
        """The files to read a pack from: the tree if the repository holds the pack, or the disk."""
        real = pack and pack != NO_PACK and self._tree.real(pack)
        is_held = real and (self._opened.submodule_at(real) or self._tree.kind(real))
        return TreeFiles(self._opened if is_held else DiskTree())
