"""`sharness-lint hook MODE`: what the pre-commit hooks run."""

import os
import sys
from collections.abc import Sequence

from sharness_lint import engine
from sharness_lint.cli.arguments import Parser, options_from
from sharness_lint.cli.console import write
from sharness_lint.cli.results import TEXT_FORMATS, print_run
from sharness_lint.errors import UsageError
from sharness_lint.project.discovery import Discovery, Scope
from sharness_lint.project.git import find_root
from sharness_lint.project.paths import absolute, as_argument
from sharness_lint.project.tree import IndexTree
from sharness_lint.project.workspace import Workspace
from sharness_lint.text import visible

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
    options, scopes = options_from(parsed), _scopes(parsed.operands)

    status = 0
    written: list[str] = []
    if mode == "lock":
        from sharness_lint.cli.lock import write_locks

        status, written = write_locks(scopes, parsed, by_hand=False)
    if not (status or written):
        fixing = mode == "fix" or parsed.fix
        run = engine.check(scopes, options._replace(fixing="write" if fixing else None))
        status, written = print_run(run, parsed, sys.stdout, quiet=True), run.fixed
    if written:
        # The runner stages nothing, and would pass a commit that lacks a newly made file.
        command = visible("git add " + " ".join(map(as_argument, written)))
        stream = sys.stdout if parsed.format in TEXT_FORMATS else sys.stderr
        write(stream, f"Review the result, run `{command}`, and commit again.\n")
    return status or int(bool(written))


def _scopes(names: Sequence[str]) -> list[Scope]:
    variables = os.environ
    root = find_root(os.getcwd()) or ("GIT_DIR" in variables and os.getcwd())
    if not root:
        raise UsageError("the hook needs a git repository; elsewhere, run `sharness-lint`")
    # Git sets GIT_INDEX_FILE for a commit. `pre-commit run --all-files` is not one: like
    # every other hook, this one is then asked about the files as they are on disk.
    by_hand = "PRE_COMMIT" in variables and "GIT_INDEX_FILE" not in variables
    tree = IndexTree(root, with_unstaged_edits=by_hand)
    start, end = variables.get("PRE_COMMIT_FROM_REF"), variables.get("PRE_COMMIT_TO_REF")
    changes = tree.differences(f"{start}...{end}" if start and end else "--cached")
    deleted = [path for path, status in changes.items() if status == "D"]
    discovery = Discovery(Workspace(tree))
    discovery.add_commit(tree, set(map(absolute, names)), deleted)
    return discovery.scopes()
