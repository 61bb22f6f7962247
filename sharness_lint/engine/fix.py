"""`--fix`: working out the rewrites, and making them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.paths import is_within, relative
from sharness_lint.core.source import Style
from sharness_lint.engine.inventory.detect import is_quotable, read_in_batches, recognise
from sharness_lint.formats import DOCUMENT_KINDS, document_type
from sharness_lint.project.discovery import Discovery, Target
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.writes import Rewrite, write_all


class Fixes(NamedTuple):
    """What fixing did, or would do."""

    rewrites: Sequence[Rewrite] = ()
    notes: Sequence[str] = ()  # on the files that are left alone
    failures: Sequence[str] = ()  # writes that went wrong


def rewrites(
    discovery: Discovery, style: Style | None = None, unsafe: bool = False
) -> list[Rewrite]:
    """The new content of each linted policy that fixing would change."""
    tree = discovery.tree

    def work(batch: Sequence[Target]) -> list[Rewrite]:
        made = (_rewrite(tree, target, style, unsafe) for target in batch)
        return list(filter(None, made))

    targets = [t for t in discovery.targets().values() if t.linted and not t.excluded]
    return [rewrite for batch in read_in_batches(tree, targets, work) for rewrite in batch]


def plan(discovery: Discovery, style: Style | None, unsafe: bool) -> Fixes:
    """The rewrites that can be made on disk."""
    tree, targets, possible, notes = discovery.tree, discovery.targets(), [], []
    for rewrite in rewrites(discovery, style, unsafe):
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


def fix(discovery: Discovery, style: Style | None, unsafe: bool) -> Fixes:
    planned = plan(discovery, style, unsafe)
    done, failures = write_all(planned.rewrites)
    return Fixes(done, planned.notes, failures)


def _leads_out(discovery: Discovery, target: Target) -> bool:
    real = discovery.tree.resolve(target.path) if target.kind == "link" else target.path
    is_inside = real and is_within(real, target.setup.project.root)
    return not is_inside or any(is_within(target.path, place) for place in discovery.through_links)


def _rewrite(tree: Tree, target: Target, style: Style | None, unsafe: bool) -> Rewrite | None:
    with suppress(OSError):  # the inventory reports unreadable files
        kind, file, _ = recognise(tree, target)
        if file and kind in DOCUMENT_KINDS and not target.is_excluded():
            new = document_type(kind).fixed(file, style or target.setup.settings.style, unsafe)
            return Rewrite(target.path, file.data, new, target.setup.project.root) if new else None
    return None
