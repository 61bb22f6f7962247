"""`--fix`: working out the rewrites, and making them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.paths import is_within, relative
from sharness_lint.engine.inventory.detect import is_quotable, reader_for, recognise
from sharness_lint.engine.options import Options
from sharness_lint.formats.v0.fix import fixed
from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.project.discovery import Discovery, Target
from sharness_lint.project.parallel import map_batches, process_count
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.writes import Rewrite, write_all


class Fixes(NamedTuple):
    """What fixing did, or would do."""

    rewrites: Sequence[Rewrite] = ()
    notes: Sequence[str] = ()  # on the files that are left alone
    failures: Sequence[str] = ()  # writes that went wrong


def rewrites(discovery: Discovery, options: Options) -> list[Rewrite]:
    """The new content of each linted policy that fixing would change."""
    tree = discovery.tree
    targets = [
        t
        for scope in discovery.scopes
        for t in scope.targets.values()
        if t.linted and not t.excluded
    ]

    named = [target.path for target in targets if target.by_name]
    processes = process_count(len(targets))
    read = reader_for(len(named) // processes)

    def work(batch: Sequence[Target]) -> list[Rewrite]:
        return [rewrite for target in batch if (rewrite := _rewrite(tree, target, options, read))]

    tree.fetch(named)
    tree.release()
    batches = map_batches(work, targets, processes)
    return [rewrite for batch in batches for rewrite in batch]


def plan(discovery: Discovery, options: Options) -> Fixes:
    """The rewrites that can be made on disk."""
    tree, possible, notes = discovery.tree, [], []
    targets = {path: target for scope in discovery.scopes for path, target in scope.targets.items()}
    for rewrite in rewrites(discovery, options):
        path = rewrite.path
        if not tree.is_on_disk(path):
            notes.append(f"{relative(path)}: not fixed: the file on disk is not git's copy")
        elif _leads_out(discovery, targets[path]):
            notes.append(f"{relative(path)}: not fixed: a link leads out of the project")
        elif not is_quotable(tree, targets[path]):
            notes.append(f"{relative(path)}: not fixed: it leads to a file that git does not track")
        else:
            possible.append(rewrite)
    return Fixes(possible, notes)


def fix(discovery: Discovery, options: Options) -> Fixes:
    planned = plan(discovery, options)
    done, failures = write_all(planned.rewrites)
    return Fixes(done, planned.notes, failures)


def _leads_out(discovery: Discovery, target: Target) -> bool:
    real = discovery.tree.resolve(target.path) if target.kind == "link" else target.path
    is_inside = real and is_within(real, target.site.project.root)
    return not is_inside or any(is_within(target.path, place) for place in discovery.through_links)


def _rewrite(
    tree: Tree, target: Target, options: Options, read: type[PolicyFile]
) -> Rewrite | None:
    with suppress(OSError):  # the inventory reports it
        kind, file, _ = recognise(tree, target, read)
        style = options.style or target.site.settings.style
        is_fixed = kind == "policy" and not target.is_excluded()
        if file and is_fixed and (new := fixed(file, style, options.unsafe_fixes)):
            return Rewrite(target.path, file.data, new, target.site.project.root)
    return None
