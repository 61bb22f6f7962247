"""Taking the inventory of a tree: findings and entries out, and nothing written."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from sharness_lint.engine.inventory.detect import read_in_batches, source_of
from sharness_lint.engine.inventory.model import MENTIONS_LAUNCH, Inventories, Inventory, Needs, Run
from sharness_lint.engine.inventory.policies import Examiner
from sharness_lint.engine.options import Options
from sharness_lint.lock import verify
from sharness_lint.project.discovery import Discovery, Scope, Target
from sharness_lint.project.names import is_yaml

if TYPE_CHECKING:
    from sharness_lint.engine.inventory.guardrails import Guardrails

_KEPT_WHOLE = 1000  # with more files than this, entries are kept as text only


def take_inventory(
    discovery: Discovery, options: Options, needs: Needs, locking: Collection[str] | None = None
) -> Inventories:
    """Read and check the files of each project.

    `locking` has the roots of the projects that are compared with a lock: by default, all. In
    those projects unlinted files are read too, and a duplicate id is an error.
    """
    locking = {project.root for project in discovery.projects()} if locking is None else locking
    run, guardrails = Run(discovery, options, needs, locking), None
    if needs.guardrails and any(own.guardrails or own.exceptions for own in discovery.layers()):
        from sharness_lint.engine.inventory.guardrails import Guardrails

        guardrails = Guardrails(run)
    for scope in discovery.scopes:
        _start(run.found[scope.project.root], scope, run)
    _add_bundles(run, guardrails)
    _add_documents(run, guardrails)
    for found in (run.found[root] for root in locking):
        found.fold_copies()
        for entry, fault in verify.duplicates(found.entries):
            found.tally.add(entry.path, [fault], source_of(run.tree, entry), policy=entry.id)
    if guardrails and needs.launches and any(r.pinned or r.confine for r in discovery.guardrails()):
        from sharness_lint.engine.inventory.launches.required import RequiredLaunches

        RequiredLaunches(run).report()
    if guardrails and needs.advice:
        guardrails.report_idle()
    if needs.advice and any(found.paths(MENTIONS_LAUNCH) for found in run.found.values()):
        from sharness_lint.engine.inventory.launches.files import lint_launches

        lint_launches(run)
    return run.found


def _start(found: Inventory, scope: Scope, run: Run) -> None:
    for layer in (scope.settings, *scope.layers.values()):
        run.selectors.of(layer)  # bad settings stop the run, even with no policy under them
    for failure in run.tree.repos.failures:
        found.notes.append(f"{failure}; so files that git ignores are checked too")
    if run.needs.excluded:
        found.excluded |= {t.path: ("bundle", None) for t in scope.bundles.values() if t.excluded}


def _add_bundles(run: Run, guardrails: "Guardrails | None") -> None:
    configs = [
        (scope, target)
        for scope in run.discovery.scopes
        for target in scope.bundles.values()
        if not target.excluded or (guardrails and any(rail.modes for rail in guardrails.of(target)))
    ]
    if configs:
        from sharness_lint.engine.inventory.bundles import examine_bundles

        run.merge(examine_bundles(run, configs, guardrails))


def _add_documents(run: Run, guardrails: "Guardrails | None") -> None:
    targets = [t for scope in run.discovery.scopes for t in _to_read(scope, run, guardrails)]

    def examine(batch: Sequence[Target]) -> Inventories:
        results: Inventories = defaultdict(Inventory)
        for target in batch:
            Examiner(run, guardrails, results[target.setup.project.root], target).examine()
        for found in results.values() if len(targets) > _KEPT_WHOLE else ():
            for entry in found.entries:
                entry.compact()
        return results

    run.merge(read_in_batches(run.tree, targets, examine, run.options.progress))


def _to_read(scope: Scope, run: Run, guardrails: "Guardrails | None") -> Iterator[Target]:
    is_searched = run.needs.pins and scope.whole and bool(run.locking)
    reads_all = is_searched or scope.project.root in run.locking
    roles = run.found[scope.project.root].roles
    for target in scope.targets.values():
        is_needed = run.needs.excluded if target.excluded else reads_all or target.linted
        if is_needed or (guardrails and guardrails.may_hold(target)):
            # A bundle's YAML is not read as JSON, but a JSON policy cannot hide in one.
            is_of_a_bundle = target.path in roles and is_yaml(target.path)
            yield target._replace(by_name=False, certain=False) if is_of_a_bundle else target
