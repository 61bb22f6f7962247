"""From the name of a revision to its tree."""

import re
from shlex import quote

from sharness_lint.core.errors import UsageError
from sharness_lint.core.text import quoted
from sharness_lint.project.git import Git
from sharness_lint.project.git_trees import RevisionTree
from sharness_lint.project.tree import Tree


def open_revision(tree: Tree, folder: str, revision: str) -> RevisionTree:
    git = tree.git(folder)
    if not git:
        problem = next(iter(tree.notes()), "this is not a git repository").partition(";")[0]
        raise UsageError(f"--base needs git, but {problem}; --base-lock FILE works without")
    commit = git.commit(revision)
    if not commit:
        hint = f"fetch it with `{_fetch(git, revision)}`" if revision else "name a revision"
        raise UsageError(f"cannot read the base {quoted(revision)}; {hint}")
    return RevisionTree(git, commit)


def _fetch(git: Git, revision: str) -> str:
    """The command that fetches a revision."""
    shallow = git.run("rev-parse", "--is-shallow-repository").line() == "true"
    if re.search(r"[~^]", revision):
        return "git fetch --unshallow" if shallow else "git fetch"
    fetch = "git fetch --depth 1 origin" if shallow else "git fetch origin"
    if re.fullmatch(r"[0-9a-f]{7,64}", revision):
        return f"{fetch} {revision}"
    # A shallow clone tracks one branch, so the fetch has to name the ref that it creates.
    branch = revision.removeprefix("origin/")
    destination = revision if branch == revision else f"refs/remotes/{revision}"
    return f"{fetch} {quote(f'+{branch}:{destination}')}"
