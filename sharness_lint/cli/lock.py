"""`sharness-lint lock`"""

import os
import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parsed, Parser, options_from
from sharness_lint.cli.results import print_run
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.engine.check.run import check
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git.revisions import find_base
from sharness_lint.project.paths import work_in
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.git import IndexTree
from sharness_lint.project.workspace import Workspace


def _parse(arguments: Sequence[str]) -> Parsed:
    about = (
        "Approve policies by writing policies.lock: the named files, those in the named folders,\n"
        "or with no name the whole project here and those inside it."
    )
    parser = Parser("lock", "[PATH...]", about)
    help = "approve the policy with this id, or its removal; may be repeated"
    parser.add("--id", action="append", default=[], help=help)
    parser.add_flag("--staged", "go by what git's index holds, not by the disk")
    parser.add_flag("--check", "write nothing: lint and verify, and fail if there is no lock")
    help = "with --check or --update-pins: hashes that the lock had at REV are stale pins too"
    parser.add("--base", metavar="REV", help=help)
    parser.add_update_pins()
    parser.add_flag("--add", "then `git add` the lock, and the files whose pins were moved")
    parser.add("-C", dest="folder", metavar="FOLDER", help="run as if in this folder")
    parser.add_lint_options()
    parsed = parser.parse(arguments)
    if parsed.check and (parsed.update_pins or parsed.id or parsed.add):
        parser.error("--check verifies whole projects, and takes no --update-pins, --id or --add")
    return parsed


def main(arguments: Sequence[str]) -> int:
    parsed = _parse(arguments)
    if parsed.folder is not None:
        work_in(parsed.folder)
    disk = DiskTree()
    tree = IndexTree(disk.require_git(os.getcwd(), "--staged")) if parsed.staged else disk
    discovery = Discovery(Workspace(tree))
    projects, paths = [], []
    for operand in parsed.operands:
        path = discovery.locate(operand)
        if not discovery.tree.kind(path):
            where = "git's index" if parsed.staged else "the project"
            raise UsageError(f"{operand}: not in {where}; to approve a removal, give --id")
        root = discovery.add_project(path)
        projects.append(root) if path == root else paths.append(path)
    if parsed.id or not parsed.operands:
        root = discovery.add_project(os.getcwd())
        projects += [] if parsed.id else [root]
    if all(scope.project.lock_setting is False for scope in discovery.scopes):
        raise UsageError(f"{relative(discovery.scopes[0].settings.path)} has `lock = false`")
    options = options_from(parsed)
    if parsed.base is not None:
        git = disk.require_git(discovery.root, "--base")
        options = options._replace(base=find_base(git, parsed.base).start)
    if parsed.check:
        return print_run(check(discovery, options, require_lock=True), parsed, sys.stdout)

    from sharness_lint.cli.approving import lock_by_hand

    return lock_by_hand(discovery, projects, paths, parsed, options)
