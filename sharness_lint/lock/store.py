"""A project's lock as a file, and the commands that update it."""

from collections.abc import Iterable

from sharness_lint.core.entry import Entry
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import as_argument
from sharness_lint.core.tally import Tally
from sharness_lint.lock import rules
from sharness_lint.lock.text import MAX_LOCK_BYTES, Lock, LockError
from sharness_lint.project.reads import reason
from sharness_lint.project.tree import Tree
from sharness_lint.project.workspace import Project


def load_lock(tree: Tree, where: Project | str, expected: Iterable[Entry] = ()) -> Lock:
    """A project's lock, or one that the user named. Raises LockError."""
    path = where if isinstance(where, str) else where.lock_path
    is_link = isinstance(where, Project) and tree.kind(path) == "link"
    if isinstance(where, Project) and is_link and not tree.holds(path, where.root):
        raise LockError("the lock is a link to a file that the project does not hold")
    try:
        data = tree.read(path, MAX_LOCK_BYTES)
    except OSError as error:
        raise LockError(f"cannot read the lock: {reason(error)}") from error
    try:
        return Lock(data, expected)
    except LockError as error:
        # Only a sound lock may be replaced through a link.
        if not is_link and len(data) <= MAX_LOCK_BYTES and error.fault.rule is rules.DAMAGED_LOCK:
            error.replaceable = data
        raise


def report_unusable(tally: Tally, tree: Tree, project: Project, error: LockError) -> None:
    if error.fault.rule is rules.NEWER_LOCK:
        help = "upgrade sharness-lint, and the hook's `rev` with it"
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
    staging = f", then `git add {as_argument(project.lock_path)}`"
    return f"run `{command}`{staging if tree.git(project.root) else ''}"
