"""Taking the inventory of a tree: findings and entries out, and nothing written."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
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
    discovery: Discovery,
    options: Options,
    needs: Needs | None = None,
    locking: Collection[str] | None = None,
) -> Inventories:
    """Read and check the files of each project.

    `locking` has the roots of the projects that are compared with a lock: by default, all. In
    those projects unlinted files are read too, and a duplicate id is an error.
    """
    found = {scope.project.root: Inventory() for scope in discovery.scopes}
    locking = found.keys() if locking is None else locking
    run = Run(discovery.tree, options, needs or Needs(), locking)
    guardrails = _guardrails(discovery, run, found)
    for scope in discovery.scopes:
        _start(found[scope.project.root], scope, run)
    _add_bundles(found, discovery, run, guardrails)
    _add_documents(found, discovery, run, guardrails)
    for root in locking:
        found[root].fold_copies()
        for entry, fault in verify.duplicates(found[root].entries):
            found[root].tally.add(entry.path, [fault], source_of(run.tree, entry), policy=entry.id)
    rails = discovery.guardrails()
    if guardrails and run.needs.launches and any(rail.pinned or rail.confine for rail in rails):
        from sharness_lint.engine.inventory.launches.required import RequiredLaunches

        RequiredLaunches(discovery, found, run).report()
    if guardrails and run.needs.advice:
        guardrails.report_idle(found)
    if run.needs.advice and any(own.paths(MENTIONS_LAUNCH) for own in found.values()):
        from sharness_lint.engine.inventory.launches.lint import lint_launches

        lint_launches(discovery, found, run)
    return found


def _guardrails(discovery: Discovery, run: Run, found: Inventories) -> "Guardrails | None":
    if not (run.needs.guardrails and any(s.guardrails or s.exceptions for s in discovery.layers())):
        return None

    from sharness_lint.engine.inventory.guardrails import Guardrails

    guardrails = Guardrails(discovery, run)
    guardrails.report_ceilings(found)
    return guardrails


def _start(found: Inventory, scope: Scope, run: Run) -> None:
    for layer in (scope.settings, *scope.layers.values()):
        run.selectors.of(layer)  # bad settings stop the run, even with no policy under them
    for failure in run.tree.repos.failures:
        found.notes.append(f"{failure}; so files that git ignores are checked too")
    if run.needs.excluded:
        found.excluded |= {t.path: ("bundle", None) for t in scope.bundles.values() if t.excluded}


def _add_bundles(
    found: Inventories, discovery: Discovery, run: Run, guardrails: "Guardrails | None"
) -> None:
    configs = [
        (scope, target)
        for scope in discovery.scopes
        for target in scope.bundles.values()
        if not target.excluded or (guardrails and any(rail.modes for rail in guardrails.of(target)))
    ]
    if configs:
        from sharness_lint.engine.inventory.bundles import examine_bundles

        _merge(found, examine_bundles(run, configs, guardrails))


def _add_documents(
    found: Inventories, discovery: Discovery, run: Run, guardrails: "Guardrails | None"
) -> None:
    targets = [
        target
        for scope in discovery.scopes
        for target in _to_read(scope, found[scope.project.root], run, guardrails)
    ]
    examiner = Examiner(run, guardrails, compact=len(targets) > _KEPT_WHOLE)

    def examine(batch: Sequence[Target]) -> Inventories:
        results: Inventories = defaultdict(Inventory)
        for target in batch:
            examiner.examine(results[target.setup.project.root], target)
        return results

    _merge(found, read_in_batches(run.tree, targets, examine, run.options.progress))


def _to_read(
    scope: Scope, found: Inventory, run: Run, guardrails: "Guardrails | None"
) -> Iterator[Target]:
    is_searched = run.needs.pins and scope.whole and bool(run.locking)
    reads_all = is_searched or scope.project.root in run.locking
    for target in scope.targets.values():
        is_needed = run.needs.excluded if target.excluded else reads_all or target.linted
        if is_needed or (guardrails and guardrails.may_hold(target)):
            # A bundle's YAML is not read as JSON, but a JSON policy cannot hide in one.
            is_of_a_bundle = target.path in found.roles and is_yaml(target.path)
            yield target._replace(by_name=False, certain=False) if is_of_a_bundle else target


def _merge(found: Inventories, parts: Iterable[Inventories]) -> None:
    for part in parts:
        for root, inventory in part.items():
            found[root].merge(inventory)
