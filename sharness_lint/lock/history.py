"""The locks of another revision."""

import os
import re
from shlex import quote

from sharness_lint.errors import UsageError
from sharness_lint.lock.format import MAX_LOCK_BYTES
from sharness_lint.project.git import Git
from sharness_lint.project.paths import relative
from sharness_lint.project.workspace import LOCK_NAME
from sharness_lint.text import quoted


def locks_at(git: Git, revision: str, folder: str) -> dict[str, bytes]:
    """The content of every lock in or below the folder, by path."""
    arguments = ("--verify", "--quiet", "--end-of-options", revision + "^{commit}")
    commit = git.run("rev-parse", *arguments, statuses=(0, 1, 128)).data.decode().strip()
    if not commit:
        hint = f"fetch it with `{_fetch(git, revision)}`" if revision else "name a revision"
        raise UsageError(f"cannot read the base {quoted(revision)}; {hint}")
    locks = {}
    for record in git.run("ls-tree", "-r", "-z", commit, "--", git.pathspec(folder)).fields():
        if record.endswith(LOCK_NAME):
            details, _, name = record.partition("\t")
            (path,) = git.paths([name])
            if os.path.basename(path) == LOCK_NAME:
                locks[path] = git.blob(details.split(" ")[2], MAX_LOCK_BYTES)
    return locks


def recent_locks(git: Git, path: str) -> list[bytes]:
    """The lock as it is staged, and as it was last committed."""
    names = (f"{place}:{relative(path, git.root)}" for place in (":0", "HEAD"))
    outputs = (git.run("cat-file", "blob", name, statuses=(0, 128)) for name in names)
    return [output.data for output in outputs if output.status == 0]


def _fetch(git: Git, revision: str) -> str:
    shallow = git.run("rev-parse", "--is-shallow-repository").data.strip() == b"true"
    if re.search(r"[~^]", revision):
        return "git fetch --unshallow" if shallow else "git fetch"
    fetch = "git fetch --depth 1 origin" if shallow else "git fetch origin"
    if re.fullmatch(r"[0-9a-f]{7,64}", revision):
        return f"{fetch} {revision}"
    # A shallow clone tracks one branch, so the fetch has to name the ref that it creates.
    branch = revision.removeprefix("origin/")
    destination = revision if branch == revision else f"refs/remotes/{revision}"
    return f"{fetch} {quote(f'+{branch}:{destination}')}"
