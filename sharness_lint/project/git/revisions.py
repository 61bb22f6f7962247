"""From the name of a revision to its commit, fetching what a CI job's shallow clone lacks."""

import re
from contextlib import suppress
from shlex import quote
from typing import NamedTuple

from sharness_lint.core.errors import GitError, UsageError
from sharness_lint.core.text import quoted
from sharness_lint.project.git.command import Git

_DEEPER = 100  # commits: enough for most merge bases, and for the recent history of the locks


def commit_of(git: Git, revision: str, role: str) -> str:
    if commit := git.commit(revision):
        return commit
    hint = f"fetch it with `{_fetch_command(git, revision)}`" if revision else "name a revision"
    if ".." in revision:
        hint = "name one revision, or two as A...B"
    raise UsageError(f"cannot read the {role} {quoted(revision)}; {hint}")


class Base(NamedTuple):
    tip: str
    start: str  # where the change left it, so that the change is not blamed for what came since
    has_common_history: bool


def find_base(git: Git, revision: str, head: str | None = None) -> Base:
    """Where git knows no merge base, as in a shallow clone, or several, the start is the tip."""
    tip = commit_of(git, revision, "base")
    heads = [head] if head else filter(None, map(git.commit, ("HEAD", "MERGE_HEAD")))
    found = git.run("merge-base", "--all", tip, *heads, statuses=(0, 1, 129)).line().split()
    return Base(tip, found[0] if len(found) == 1 else tip, bool(found))


def parents(git: Git, commit: str | None = None) -> list[str]:
    """Read from the commit itself, which names them even at the edge of a shallow clone."""
    text = git.run("cat-file", "commit", commit or "HEAD", statuses=(0, 128)).line()
    return re.findall(r"(?m)^parent (\w+)$", text.partition("\n\n")[0])


def lacks_history(git: Git, base: Base, head: str | None) -> bool:
    """Whether a clone is too shallow to show that a base has not moved on since the change left."""
    return not base.has_common_history and git.is_shallow() and base.tip not in parents(git, head)


def _fetch_command(git: Git, revision: str) -> str:
    shallow = git.is_shallow()
    if re.search(r"[~^]", revision):
        return "git fetch --unshallow" if shallow else "git fetch"
    fetch = "git fetch --depth 1 origin" if shallow else "git fetch origin"
    if re.fullmatch(r"[0-9a-f]{7,64}", revision):
        return f"{fetch} {revision}"
    # A shallow clone tracks one branch, so the fetch has to name the ref that it creates.
    branch = revision.removeprefix("origin/")
    destination = revision if branch == revision else f"refs/remotes/{revision}"
    return f"{fetch} {quote(f'+{branch}:{destination}')}"


def empty_base(git: Git) -> Base:
    """The base of a repository's first commits."""
    tree = git.run("hash-object", "-t", "tree", "--stdin").line()
    return Base(tree, tree, has_common_history=True)


def fetched(git: Git, *sources: str) -> str | None:
    """The commit of the first of some commits or refs that `origin` hands over."""
    depth = ["--depth=1"] if git.is_shallow() else []
    for source in filter(None, sources):
        if _fetch(git, *depth, "--", "origin", source):
            return git.commit("FETCH_HEAD")
    return None


def deepen(git: Git, *commits: str) -> None:
    if git.is_shallow():
        _fetch(git, f"--deepen={_DEEPER}", "--", "origin", *commits)


def complete_history(git: Git, base: str, head: str) -> bool:
    """See that a shallow clone shows where a head left its base, and say whether it does."""
    if not git.is_shallow():
        return True
    starts = git.run("merge-base", "--all", base, head, statuses=(0, 1)).line().split()
    # A commit at the clone's edge seems to have no parents, and may hide a later merge base.
    if starts and not git.run("rev-list", "--max-parents=0", base, head, "--not", *starts).line():
        return True
    return _fetch(git, "--unshallow", "--", "origin", base, head)


def _fetch(git: Git, *arguments: str) -> bool:
    options = ("--quiet", "--no-tags", "--no-recurse-submodules")
    with suppress(GitError):
        return git.run("fetch", *options, *arguments).status == 0
    return False
