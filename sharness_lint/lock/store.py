"""A project's lock as a file, which a merge may have left in conflict."""

import re
from collections.abc import Collection, Sequence, Set
from contextlib import suppress

from sharness_lint.core.entry import Entry, Key, diff
from sharness_lint.core.finding import Fault, Tally
from sharness_lint.lock import rules
from sharness_lint.lock.commands import Commands
from sharness_lint.lock.read import Lock, UnusedTableError
from sharness_lint.lock.text import MAX_LOCK_BYTES, MAX_PARSED_BYTES, LockError
from sharness_lint.project.names import is_our_lock
from sharness_lint.project.reads import reason
from sharness_lint.project.trees.links import holds, may_quote
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Project

_REMEMBERED = 8  # locks
_CONFLICT = r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?"


class LockMemory:
    """The locks that were read last. One is read again only for other bytes or another id."""

    def __init__(self) -> None:
        self._locks: dict[str, tuple[Lock, set[str]]] = {}

    def read(self, path: str, data: bytes, expected: Collection[Entry], only: Set[str]) -> Lock:
        lock, ids = self._locks.pop(path, (None, set()))
        if not (lock and lock.data == data and only <= ids):
            lock = Lock(data, expected, ids := ids | only)
        self._locks[path] = lock, ids
        if len(self._locks) > _REMEMBERED:
            del self._locks[next(iter(self._locks))]
        return lock


def load_lock(
    tree: Tree,
    where: Project | str,
    expected: Collection[Entry] = (),
    only: Set[str] | None = None,
    memory: LockMemory | None = None,
) -> Lock:
    """A project's lock, or one that the user named. Raises LockError."""
    path, root = (where, None) if isinstance(where, str) else (where.lock_path, where.root)
    is_link = tree.kind(path) == "link"
    if root and is_link and not (holds(tree, path, root) and may_quote(tree, path, root)):
        raise LockError("the lock is a link to a file that the project does not hold")
    try:
        data = tree.read(path, MAX_LOCK_BYTES)
    except OSError as error:
        raise LockError(f"cannot read the lock: {reason(error)}") from error
    try:
        if memory and only is not None:
            return memory.read(path, data, expected, only)
        return Lock(data, expected, only)
    except LockError as error:
        # Only a sound lock may be replaced through a link.
        if is_link or error.fault.rule is not rules.DAMAGED_LOCK:
            raise
        if root and not is_our_lock(data):
            message = "this policies.lock is not recognisably ours, so it is left as it is"
            raise LockError(message, rule=rules.FOREIGN_LOCK) from error
        if len(data) <= MAX_LOCK_BYTES:
            error.replaceable = data
        raise


def approved_entries(
    tree: Tree, project: Project, expected: Collection[Entry] = ()
) -> dict[Key, Entry]:
    """The entries of a project's lock. One that is missing or unusable approves nothing."""
    with suppress(LockError):
        return load_lock(tree, project, expected).entries
    return {}


def report_unusable(
    tally: Tally, tree: Tree, project: Project, error: LockError, commands: Commands
) -> None:
    if error.fault.rule is rules.NEWER_LOCK:
        help = "upgrade sharness-lint, and the hook's `rev` with it"
    elif error.fault.rule is rules.FOREIGN_LOCK:
        help = "if it is another tool's, name it in `exclude`; if it is ours, restore or delete it"
    elif error.replaceable is None:
        help = f"restore it, or delete it and {commands.relock(tree, project)}"
    elif commands.is_narrow and (keys := contested(conflict_sides(error.replaceable))):
        command = commands.lock(project.root, sorted({name for _, name in keys}))
        help = f"resolve the policies, run `{command}`{commands.then_stage(tree, project)}"
    else:
        approving = ", approving every policy as it stands" if commands.is_narrow else ""
        help = f"restore it, or write it anew{approving}: {commands.relock(tree, project)}"
    tally.add(project.lock_path, [error.fault._replace(help=help)], error.source)


def report_missing(
    tally: Tally, tree: Tree, project: Project, message: str, commands: Commands
) -> None:
    help = f"{commands.relock(tree, project)}; to do without a lock, set `lock = false`"
    tally.add(project.lock_path, [Fault(rules.MISSING_LOCK, message, help)])


def conflict_sides(data: bytes) -> list[Lock]:
    """Our side and theirs, as far as each is a sound lock."""
    if len(data) > MAX_PARSED_BYTES * 2:
        return []
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    # Balanced markers keep the search linear, and anything else is not a merge's work.
    markers = "".join(re.findall(r"(?m)^([<=>])\1{6}", text))
    if not markers or markers.replace("<=>", "") or text.count("\n=======\n") * 3 != len(markers):
        return []
    sides = []
    for side in (r"\1", r"\2"):
        try:
            sides.append(Lock(re.sub(_CONFLICT, side, text).encode()))
        except UnusedTableError as error:
            sides.append(error.rest)
        except LockError:
            continue
    return sides


def readable_sides(error: LockError) -> list[Lock]:
    """What can still be read of a damaged lock."""
    if isinstance(error, UnusedTableError):
        return [error.rest]
    return conflict_sides(error.replaceable or b"")


def contested(sides: Sequence[Lock]) -> set[Key]:
    """The entries that the two sides of a conflict disagree on. Empty unless both are sound."""
    if len(sides) != 2:
        return set()
    return {d.key for d in diff(sides[0].entries, sides[1].entries.values())}
