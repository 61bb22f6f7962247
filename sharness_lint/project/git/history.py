"""The commits that changed some files, with each file's content before and after."""

from collections.abc import Collection
from datetime import datetime, timezone
from typing import NamedTuple

from sharness_lint.project.git.command import Git
from sharness_lint.project.git.objects import GitObjects
from sharness_lint.project.reads import take

_START = "\x01"  # of a commit's line, which no other line has


class Commit(NamedTuple):
    id: str
    date: str
    author: str
    is_merge: bool
    files: dict[str, tuple[str | None, str | None]]  # the old and the new blob of each path


class FileHistory:
    """Newest first. A merge is compared with its first parent."""

    def __init__(self, git: Git, pathspec: str, tip: str | None, limit: int = -1) -> None:
        """With no `tip`, every branch counts, and so do the commits that a rebase has replaced."""
        tips = ["--all", "--reflog"] if tip is None else list(filter(None, [git.commit(tip)]))
        self.commits = _log(git, pathspec, tips, limit) if tips else []
        blobs = {b: b for c in self.commits for pair in c.files.values() for b in pair if b}
        self._stored = GitObjects(git, {}, blobs)
        self._stored.fetch(blobs)

    def read(self, blob: str, limit: int) -> bytes:
        return take(self._stored.raw(blob), limit)


def _log(git: Git, pathspec: str, tips: list[str], limit: int) -> list[Commit]:
    walk = ("--full-history", "--date-order", "--diff-merges=first-parent", "--root")
    shape = ("-z", "--raw", "--no-abbrev", "--no-renames", "--no-color")
    line = f"--format={_START}%H %aI %P%x02%aN"
    output = git.run("log", *walk, *shape, line, f"--max-count={limit}", *tips, "--", pathspec)
    commits: list[Commit] = []
    fields = iter(output.fields())
    for field in fields:
        if field.lstrip("\n").startswith(_START):
            details, _, author = field.lstrip("\n" + _START).partition("\x02")
            commit, date, *parents = details.split()
            commits.append(Commit(commit, date, author, len(parents) > 1, {}))
        elif field.strip():
            old, new = (blob if blob.strip("0") else None for blob in field.split()[2:4])
            commits[-1].files[git.paths([next(fields)])[0]] = old, new
    return commits


class Landing(NamedTuple):
    """The commit with which another one reached a branch: itself, or a merge."""

    id: str
    time: datetime
    author: str


def landings(git: Git, tip: str, wanted: Collection[str]) -> dict[str, Landing]:
    fields = git.run("log", "-z", "--first-parent", "--format=%H %ct %aN", tip, "--").fields()
    rows = (field.split(" ", 2) for field in reversed(fields))
    found = {
        id: Landing(id, datetime.fromtimestamp(int(time), timezone.utc), who)
        for id, time, who in rows
    }
    if all(commit in found for commit in wanted):
        return found
    graph = map(str.split, git.run("rev-list", "--parents", tip, "--").line().splitlines())
    parents = {commit: rest for commit, *rest in graph}
    for landing in list(found.values()):  # oldest first, so the first merge of a commit has it
        pending = parents[landing.id][1:]
        while pending:
            if (commit := pending.pop()) not in found:
                found[commit] = landing
                pending += parents.get(commit, ())
    return found
