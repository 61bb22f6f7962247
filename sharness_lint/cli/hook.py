"""`sharness-lint hook MODE`: what the pre-commit hooks run."""

import os
import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser, options_from
from sharness_lint.cli.check import fix_and_check, run_check
from sharness_lint.cli.console import write
from sharness_lint.cli.results import print_run
from sharness_lint.core.errors import GitError, UsageError
from sharness_lint.core.paths import is_within
from sharness_lint.core.text import program_word, visible
from sharness_lint.lock.commands import Commands
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.git.command import Git
from sharness_lint.project.paths import absolute, repository_root
from sharness_lint.project.trees.git import IndexTree
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Workspace
from sharness_lint.report import is_for_people

MODES = ("check", "fix", "lock")
# Somewhat less than a runner puts on one command line, in bytes.
_COMMAND_LINE = 28_000 if sys.platform == "win32" else 120_000


def main(arguments: Sequence[str]) -> int:
    about = (
        "Lint the named files and folders (default: what is staged), and verify or write every\n"
        "lock, as git's index has them."
    )
    parser = Parser("hook {check,fix,lock}", "[PATH...]", about)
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
    root = repository_root(os.getcwd()) or ("GIT_DIR" in os.environ and os.getcwd())
    if not root:
        raise UsageError("the hook needs a git repository; elsewhere, run `sharness-lint`")
    # Git sets GIT_INDEX_FILE for a commit. `pre-commit run --all-files` is not one: like
    # every other hook, this one is then asked about the files as they are on disk.
    by_hand = "PRE_COMMIT" in os.environ and not os.environ.get("GIT_INDEX_FILE")
    options = options_from(parsed, _commands(by_hand))
    discovery, batch = _discover(root, parsed.operands, by_hand=by_hand)

    status = 0
    written: list[str] = []
    if mode == "lock":
        from sharness_lint.cli.approving import lock_in_hook

        status, written = lock_in_hook(discovery, parsed, options)
    if not (status or written) and (mode == "fix" or parsed.fix):
        status, written = fix_and_check(discovery, parsed, options, batch)
    elif not (status or written):
        run = run_check(discovery, parsed, options)
        status = print_run(run, parsed, sys.stdout, quiet=True, batch=batch)
    if written:
        # The runner stages nothing, and would pass a commit that lacks a newly made file.
        command = visible(options.commands.stage(discovery.tree, written))
        stream = sys.stdout if is_for_people(parsed.format) else sys.stderr
        write(stream, f"Review the result, run `{command}`, and commit again.\n")
    return status or int(bool(written))


def _commands(by_hand: bool) -> Commands:
    """How to spell advice so that it runs in the user's shell, where we are not on PATH."""
    # `git commit -a` or `-- PATH` commits from an index that is gone when the advice is run.
    is_staged = not by_hand and not os.environ.get("GIT_INDEX_FILE", "").endswith(".lock")
    script = os.path.abspath(sys.argv[0])
    is_script = os.path.basename(script).startswith("sharness-lint")
    return Commands(
        program_word(script) if is_script else f"{program_word(sys.executable)} -m sharness_lint",
        " --staged" if is_staged else "",
        is_elsewhere=bool(os.environ.get("GIT_PREFIX")),  # the commit was made in a subfolder
        is_narrow=True,
    )


def _discover(
    root: str, names: Sequence[str], *, by_hand: bool
) -> tuple[Discovery, set[str] | None]:
    """What to judge, and the files that were named if they may be one batch of several."""
    git = Git(root)
    tree, changes = IndexTree(git, with_unstaged_edits=by_hand), _changes(git)
    deleted = {path for path, status in changes.items() if status == "D"}
    handed = {path for name in names for path in _meant_by(name, tree, root, deleted)}
    is_told = names or "PRE_COMMIT" in os.environ  # a runner that names nothing means nothing
    discovery = Discovery(Workspace(tree))
    discovery.hook = "by hand" if by_hand else "commit"
    discovery.add_commit(root, handed if is_told else changes.keys() - deleted, deleted)
    is_batch = by_hand and not handed <= changes.keys() and _needs_batches(tree, root)
    return discovery, handed if is_batch else None


def _needs_batches(tree: Tree, root: str) -> bool:
    return sum(len(os.fsencode(path)) - len(root) for path in tree.files(root)) > _COMMAND_LINE


def _changes(git: Git) -> dict[str, str]:
    """What is staged, or what a runner's range of commits changes."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if not (start and end):
        return git.changes("--cached")
    try:
        return git.changes(f"{start}...{end}")
    except GitError:  # a shallow clone has no merge base, and pre-commit falls back likewise
        return git.changes(f"{start}..{end}")


def _meant_by(name: str, tree: Tree, root: str, deleted: set[str]) -> list[str]:
    """The files that a name stands for: itself, what it leads to, or all that is in it."""
    path = os.path.abspath(name)
    if path in tree.files(root) and tree.kind(path) == "file" and ".." not in name:
        return [path]  # as a runner names it
    path = absolute(name)
    folder = tree.real(os.path.dirname(path))
    path = os.path.normpath(os.path.join(folder, os.path.basename(path)))
    real = tree.resolve(path)
    if real and is_within(real, root) and tree.kind(real) == "folder":
        return [path, *tree.files(real)]
    if is_within(path, root) and (tree.kind(path) or tree.is_left_out(path) or path in deleted):
        return [path]
    raise UsageError(f"{name}: no such file or folder in this repository")
