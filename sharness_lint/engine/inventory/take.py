"""Taking the inventory of a tree: findings and entries out, and nothing written."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from sharness_lint.core.entry import Entry
from sharness_lint.core.source import Source
from sharness_lint.engine.inventory.detect import reader_for
from sharness_lint.engine.inventory.model import Inventory
from sharness_lint.engine.inventory.policies import Examiner
from sharness_lint.engine.options import Options
from sharness_lint.engine.rules import Selectors
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.lock import verify
from sharness_lint.project.discovery import Discovery, Scope, Target
from sharness_lint.project.names import YAML_ENDINGS
from sharness_lint.project.parallel import map_batches, process_count
from sharness_lint.project.trees.tree import Tree

_KEPT_WHOLE = 1000  # with more files than this, entries are kept as text only

Inventories = dict[str, Inventory]  # by project root


def take_inventory(
    discovery: Discovery, options: Options, for_lock: Callable[[Scope], bool] = lambda _: True
) -> Inventories:
    """Read and check the files of each scope.

    Where entries are wanted `for_lock`, files that are not linted are read too, and what would
    keep them from being locked together is an error.
    """
    tree, scopes, selectors = discovery.tree, discovery.scopes, Selectors(options.choice)
    locking = {scope.project.root for scope in scopes if for_lock(scope)}
    found = {scope.project.root: Inventory() for scope in scopes}
    guarding, layers = None, (layer for scope in scopes for layer in scope.layers.values())
    if options.guardrails and any(layer.guardrails or layer.exceptions for layer in layers):
        from sharness_lint.engine.inventory.guardrails import Guardrails

        guarding = Guardrails(discovery, options, selectors)
        guarding.report_ceilings(found)
    for scope in scopes:
        inventory, configs = found[scope.project.root], scope.bundles.values()
        for layer in (scope.settings, *scope.layers.values()):
            selectors.of(layer)  # bad settings stop the run, even with no policy under them
        inventory.notes += tree.notes()
        if options.sees_excluded:
            inventory.excluded |= {t.path: ("bundle", None) for t in configs if t.excluded}
    if bundled := [s for s in scopes if not all(t.excluded for t in s.bundles.values())]:
        from sharness_lint.engine.inventory.bundles import examine_bundles

        _add(found, examine_bundles(tree, bundled, options, selectors, locking))

    targets: list[Target] = []
    for scope in scopes:
        roles = found[scope.project.root].roles
        is_read = scope.project.root in locking or (options.pins and scope.whole and bool(locking))
        for target in scope.targets.values():
            is_guarded = guarding and (target.site.is_guarded or target.path in discovery.aliases)
            if is_guarded or (
                options.sees_excluded if target.excluded else is_read or target.linted
            ):
                # A bundle's YAML is not read as JSON, but a JSON policy cannot hide in one.
                is_yaml = target.path in roles and target.path.endswith(YAML_ENDINGS)
                targets.append(target._replace(by_name=False, certain=False) if is_yaml else target)

    named = [target.path for target in targets if target.by_name]
    tree.fetch(named)
    processes, compact = process_count(len(targets)), len(targets) > _KEPT_WHOLE
    read = reader_for(len(named) // processes)
    examiner = Examiner(tree, options, selectors, locking, guarding, compact=compact, read=read)

    def examine(batch: Sequence[Target]) -> Inventories:
        results: Inventories = defaultdict(Inventory)
        for target in batch:
            examiner.examine(results[target.site.project.root], target)
        return results

    if processes > 1:
        tree.release()
    _add(found, map_batches(examine, targets, processes, options.progress))
    for root in locking:
        for entry, fault in verify.duplicates(found[root].entries):
            found[root].tally.add(entry.path, [fault], source_of(tree, entry))
    if guarding and options.advice:
        guarding.report_unused(found)
    return found


def _add(found: Inventories, parts: Iterable[Inventories]) -> None:
    for part in parts:
        for root, inventory in part.items():
            found[root].merge(inventory)


def total(inventories: Inventories) -> Inventory:
    whole = Inventory()
    for inventory in inventories.values():
        whole.merge(inventory)
    return whole


def source_of(tree: Tree, entry: Entry) -> Source:
    """An entry's file, read again: few turn out to need a position, so none is kept."""
    try:
        return entry.source(tree.read(entry.path, MAX_BYTES))
    except OSError:
        return Source()
