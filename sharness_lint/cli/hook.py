"""`sharness-lint hook MODE`: what the pre-commit hooks run."""

import os
import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser, options_from
from sharness_lint.cli.check import fix_and_check
from sharness_lint.cli.console import write
from sharness_lint.cli.results import is_for_people, print_run
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import as_argument
from sharness_lint.core.text import visible
from sharness_lint.engine.check import check
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git import Git
from sharness_lint.project.git_trees import IndexTree
from sharness_lint.project.paths import absolute, repository_root
from sharness_lint.project.workspace import Workspace

MODES = ("check", "fix", "lock")


def main(arguments: Sequence[str]) -> int:
    about = "Lint the named files, and verify or write every lock, as git's index has them."
    parser = Parser("hook {check,fix,lock}", "[FILE...]", about)
    parser.add_lint_options()
    parser.add_fix_options()
    parser.add_update_pins()
    parser.add_flag("--fix", "the same as the mode fix")
    parser.add_flag("--no-lock", "do not verify the lock")
    mode, *rest = arguments or [""]
    if mode not in MODES:
        parser.parse(arguments)  # for --help
        parser.error(f"the first argument is one of {', '.join(MODES)}")
    parsed = parser.parse(rest, files_first=True)
    discovery = _discover(parsed.operands)

    status = 0
    written: list[str] = []
    if mode == "lock":
        from sharness_lint.cli.lock import write_locks

        status, written = write_locks(discovery, parsed, by_hand=False)
    if not (status or written) and (mode == "fix" or parsed.fix):
        status, written = fix_and_check(discovery, parsed, quiet=True)
    elif not (status or written):
        status = print_run(check(discovery, options_from(parsed)), parsed, sys.stdout, quiet=True)
    if written:
        # The runner stages nothing, and would pass a commit that lacks a newly made file.
        command = visible("git add " + " ".join(map(as_argument, written)))
        stream = sys.stdout if is_for_people(parsed.format) else sys.stderr
        write(stream, f"Review the result, run `{command}`, and commit again.\n")
    return status or int(bool(written))


def _discover(names: Sequence[str]) -> Discovery:
    variables = os.environ
    root = repository_root(os.getcwd()) or ("GIT_DIR" in variables and os.getcwd())
    if not root:
        raise UsageError("the hook needs a git repository; elsewhere, run `sharness-lint`")
    # Git sets GIT_INDEX_FILE for a commit. `pre-commit run --all-files` is not one: like
    # every other hook, this one is then asked about the files as they are on disk.
    by_hand = "PRE_COMMIT" in variables and "GIT_INDEX_FILE" not in variables
    git = Git(root)
    tree = IndexTree(git, with_unstaged_edits=by_hand)
    start, end = variables.get("PRE_COMMIT_FROM_REF"), variables.get("PRE_COMMIT_TO_REF")
    changes = git.changes(f"{start}...{end}" if start and end else "--cached")
    deleted = [path for path, status in changes.items() if status == "D"]
    discovery = Discovery(Workspace(tree))
    discovery.add_commit(root, set(map(absolute, names)), deleted)
    return discovery
