"""Having git fetch what a CI job's shallow clone lacks."""

from contextlib import suppress

from sharness_lint.core.errors import GitError
from sharness_lint.project.git.command import Git

_DEEPER = 100  # commits: enough for most merge bases, and for the recent history of the locks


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
