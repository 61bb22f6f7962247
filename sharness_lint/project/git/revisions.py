"""From the name of a revision to its tree."""

import re
from shlex import quote

from sharness_lint.core.errors import UsageError
from sharness_lint.core.text import quoted
from sharness_lint.project.git.command import Git
from sharness_lint.project.trees.tree import Tree


def repository(tree: Tree, folder: str, option: str) -> Git:
    """The repository of a folder, for an option that cannot do without."""
    if top := tree.top(folder):
        tree.files(top)  # shows whether git works here
    if git := tree.git(folder):
        return git
    problem = next(iter(tree.notes()), "this is not a git repository").partition("; so ")[0]
    raise UsageError(f"{option} needs git, but {problem}")


def commit_of(git: Git, revision: str, role: str) -> str:
    if commit := git.commit(revision):
        return commit
    hint = f"fetch it with `{_fetch(git, revision)}`" if revision else "name a revision"
    if ".." in revision:
        hint = "name one revision, or two as A...B"
    raise UsageError(f"cannot read the {role} {quoted(revision)}; {hint}")


def starting_point(git: Git, base: str, head: str | None = None) -> str:
    """The commit where a change left its base, so that it is not blamed for what came since.

    Where git knows of no such commit, as in a shallow clone, or of several, it is the base.
    """
    commit = commit_of(git, base, "base")
    found = _merge_bases(git, commit, head)
    return found[0] if len(found) == 1 else commit


def lacks_history(git: Git, base: str, head: str | None) -> bool:
    """Whether a clone is too shallow to show that a base has not moved on since the change left."""
    if not git.is_shallow() or _merge_bases(git, base, head):
        return False
    # A commit at the edge of a shallow clone still names its parents.
    headers = git.run("cat-file", "commit", head or "HEAD", statuses=(0, 128)).line()
    return f"parent {base}" not in headers.partition("\n\n")[0].split("\n")


def _merge_bases(git: Git, base: str, head: str | None) -> list[str]:
    tips = [head] if head else filter(None, map(git.commit, ("HEAD", "MERGE_HEAD")))
    return git.run("merge-base", "--all", base, *tips, statuses=(0, 1, 129)).line().split()


def _fetch(git: Git, revision: str) -> str:
    """The command that fetches a revision."""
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
