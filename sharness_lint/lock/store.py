"""A project's lock as a file, and the commands that update it."""

import os
from collections.abc import Iterable

from sharness_lint.findings import Fault
from sharness_lint.lock import rules
from sharness_lint.lock.entries import Entry
from sharness_lint.lock.format import MAX_LOCK_BYTES, Lock, LockError
from sharness_lint.project.files import reason
from sharness_lint.project.paths import as_argument
from sharness_lint.project.workspace import Project
from sharness_lint.tally import Tally


def open_lock(project: Project, expected: Iterable[Entry] = ()) -> Lock:
    """Raises LockError."""
    path, tree = project.lock_path, project.tree
    if os.path.islink(path) and not tree.leads_within(path, project.root):
        raise LockError("the lock is a link to a file that the project does not hold")
    try:
        return Lock(tree.read(path, MAX_LOCK_BYTES), expected)
    except OSError as error:
        raise LockError(f"cannot read the lock: {reason(error)}") from error


def report_unusable(tally: Tally, project: Project, error: LockError) -> None:
    if error.fault.rule is rules.NEWER_LOCK:
        help = "upgrade sharness-lint, and the hook's `rev` with it"
    else:
        help = f"restore it, or write it anew: {update_steps(project)}"
    tally.add(project.lock_path, [error.fault._replace(help=help)], error.source)


def report_missing(tally: Tally, project: Project, message: str) -> None:
    help = f"{update_steps(project)}; to do without a lock, set `lock = false`"
    tally.add(project.lock_path, [Fault(rules.MISSING_LOCK, message, help)])


def lock_command(project: Project) -> str:
    folder = as_argument(project.root)
    return "sharness-lint lock" + ("" if folder == "." else f" {folder}")


def update_steps(project: Project) -> str:
    """Both steps: a hook cannot see a lock that is updated but not staged."""
    staging = f", then `git add {as_argument(project.lock_path)}`" if project.tree.git else ""
    return f"run `{lock_command(project)}`{staging}"
