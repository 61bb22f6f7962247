"""`--fix`: working out the rewrites, and making them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sharness_lint.core.paths import is_within, relative
from sharness_lint.engine.options import Options
from sharness_lint.engine.recognise import recognise
from sharness_lint.formats.v0.fix import fixed
from sharness_lint.project.discovery import Discovery, Target
from sharness_lint.project.parallel import map_shares, process_count
from sharness_lint.project.tree import Tree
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

    def work(share: Sequence[Target]) -> list[Rewrite]:
        return [rewrite for target in share if (rewrite := _rewrite(tree, target, options))]

    tree.release()
    shares = map_shares(work, targets, process_count(len(targets)))
    return [rewrite for share in shares for rewrite in share]


def plan(discovery: Discovery, options: Options) -> Fixes:
    """The rewrites that can be made on disk."""
    tree, possible, notes = discovery.tree, [], []
    for rewrite in rewrites(discovery, options):
        path, root = rewrite.path, rewrite.root
        if not tree.is_on_disk(path):
            notes.append(f"{relative(path)}: not fixed: the file on disk is not git's copy")
        elif not is_within(tree.resolve(path) or path, tree.resolve(root) or root):
            notes.append(f"{relative(path)}: not fixed: a link leads out of the project")
        else:
            possible.append(rewrite)
    return Fixes(possible, notes)


def fix(discovery: Discovery, options: Options) -> Fixes:
    planned = plan(discovery, options)
    done, failures = write_all(planned.rewrites)
    return Fixes(done, planned.notes, failures)


def _rewrite(tree: Tree, target: Target, options: Options) -> Rewrite | None:
    with suppress(OSError):  # the inventory reports it
        kind, file, _ = recognise(tree, target)
        style = options.style or target.site.settings.style
        is_fixed = kind == "policy" and not target.is_excluded()
        if file and is_fixed and (new := fixed(file, style, options.unsafe_fixes)):
            return Rewrite(target.path, file.data, new, target.site.project.root)
    return None
