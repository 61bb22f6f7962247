"""The warnings about launches, in the files that a run lints."""

from sharness_lint.core.paths import relative
from sharness_lint.core.source import Source
from sharness_lint.engine.inventory.launches.files import files_of
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, Inventories, Run
from sharness_lint.launches.faults import faults_of
from sharness_lint.project.discovery import Discovery


def lint_launches(discovery: Discovery, inventories: Inventories, run: Run) -> None:
    top = discovery.root
    root = run.tree.repos.top_or_self(top)
    files = files_of(run.tree, root)
    for scope in discovery.scopes:
        found = inventories[scope.project.root]
        targets = (scope.targets.get(path) for path in found.paths(MENTIONS_LAUNCH))
        for target in (target for target in targets if target and target.linted):
            path = relative(target.path, root)
            if faults := [fault for part in files.parts(path) for fault in faults_of(part, files)]:
                selection = run.selection(target.setup.settings, target.path, is_linted=True)
                found.tally.add(target.path, faults, Source(files.text_of(path) or ""), selection)
