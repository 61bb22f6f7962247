"""The commands that findings print. Each has to run as printed."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sharness_lint.core.paths import as_argument
from sharness_lint.core.text import shell_word
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Project


class Commands(NamedTuple):
    program: str = "sharness-lint"
    flags: str = ""  # what `lock` needs to see the files and the pack that this run sees
    is_elsewhere: bool = False  # the user's shell is not in our working directory
    is_narrow: bool = False  # advice must approve no more than it has to

    def lock(
        self, root: str, ids: Sequence[str] = (), paths: Sequence[str] = (), more: str = ""
    ) -> str:
        """The command that approves some ids or paths, or else a whole project.

        It has no `cd` and no `&&`, which the shells of Windows do not agree on.
        """
        is_from_root = ids or self.is_elsewhere
        folder, place = (root, self._argument(root)) if is_from_root else (os.getcwd(), ".")
        words = [f"{self.program} lock{self.flags}{more}", *(["-C", place] if place != "." else [])]
        words += [f"--id{'=' if name.startswith('-') else ' '}{shell_word(name)}" for name in ids]
        named = (self._argument(path) for path in paths or [root] if path != folder)
        return " ".join(words if ids else [*words, *named])

    def stage(self, tree: Tree, paths: Sequence[str]) -> str:
        """The `git add` that works for some files, even if git ignores them."""
        git = tree.repos.git(os.path.dirname(paths[0]))
        force = "-f " if git and git.ignores(paths) else ""
        return f"git add {force}{' '.join(map(self._argument, paths))}"

    def then_stage(self, tree: Tree, project: Project) -> str:
        """What follows a `lock`: a hook cannot see the result until it is staged."""
        has_git = tree.repos.git(project.root)
        return f", then `{self.stage(tree, [project.lock_path])}`" if has_git else ""

    def relock(self, tree: Tree, project: Project) -> str:
        """Both steps, for a whole project."""
        return f"run `{self.lock(project.root)}`{self.then_stage(tree, project)}"

    def _argument(self, path: str) -> str:
        return shell_word(path.replace(os.sep, "/")) if self.is_elsewhere else as_argument(path)
