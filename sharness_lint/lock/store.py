"""A project's lock as a file, and the commands that update it."""

import os
from collections.abc import Iterable, Sequence

from sharness_lint.core.entry import Entry
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import as_argument
from sharness_lint.core.tally import Tally
from sharness_lint.lock import rules
from sharness_lint.lock.text import MAX_LOCK_BYTES, Lock, LockError
from sharness_lint.project.names import is_our_lock
from sharness_lint.project.reads import reason
from sharness_lint.project.secrecy import may_quote
from sharness_lint.project.tree import Tree
from sharness_lint.project.workspace import Project


def load_lock(tree: Tree, where: Project | str, expected: Iterable[Entry] = ()) -> Lock:
    """A project's lock, or one that the user named. Raises LockError."""
    path = where if isinstance(where, str) else where.lock_path
    is_link = isinstance(where, Project) and tree.kind(path) == "link"
    if (
        isinstance(where, Project)
        and is_link
        and not (tree.holds(path, where.root) and may_quote(tree, path, where.root))
    ):
        raise LockError("the lock is a link to a file that the project does not hold")
    try:
        data = tree.read(path, MAX_LOCK_BYTES)
    except OSError as error:
        raise LockError(f"cannot read the lock: {reason(error)}") from error
    try:
        return Lock(data, expected)
    except LockError as error:
        # Only a sound lock may be replaced through a link.
        if is_link or error.fault.rule is not rules.DAMAGED_LOCK:
            raise
        if isinstance(where, Project) and not is_our_lock(data):
            message = "this policies.lock is not recognisably ours, so it is left as it is"
            raise LockError(message, rule=rules.FOREIGN_LOCK) from error
        if len(data) <= MAX_LOCK_BYTES:
            error.replaceable = data
        raise


def report_unusable(tally: Tally, tree: Tree, project: Project, error: LockError) -> None:
    if error.fault.rule is rules.NEWER_LOCK:
        help = "upgrade sharness-lint, and the hook's `rev` with it"
    elif error.fault.rule is rules.FOREIGN_LOCK:
        help = "if it is another tool's, name it in `exclude`; if it is ours, restore or delete it"
    elif error.replaceable is None:
        help = f"restore it, or delete it and {update_steps(tree, project)}"
    else:
        help = f"restore it, or write it anew: {update_steps(tree, project)}"
    tally.add(project.lock_path, [error.fault._replace(help=help)], error.source)


def report_missing(tally: Tally, tree: Tree, project: Project, message: str) -> None:
    help = f"{update_steps(tree, project)}; to do without a lock, set `lock = false`"
    tally.add(project.lock_path, [Fault(rules.MISSING_LOCK, message, help)])


def update_steps(tree: Tree, project: Project) -> str:
    """How to update the lock, and to stage it: a hook cannot see it until then."""
    folder = as_argument(project.root)
    command = "sharness-lint lock" + ("" if folder == "." else f" {folder}")
    if not tree.git(project.root):
        return f"run `{command}`"
    return f"run `{command}`, then `{staging_command(tree, [project.lock_path])}`"


def staging_command(tree: Tree, paths: Sequence[str]) -> str:
    """The `git add` that works for some files, even if git ignores them."""
    git = tree.git(os.path.dirname(paths[0]))
    force = "-f " if git and git.ignores(paths) else ""
    return f"git add {force}{' '.join(map(as_argument, paths))}"
