"""The settings of a folder, as values."""

import os
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sharness_lint.core.errors import UsageError
from sharness_lint.core.fix import Style
from sharness_lint.core.paths import as_prefix, relative

OWN_FILE, SHARED_FILE = "sharness-lint.toml", "pyproject.toml"

Words = tuple[str, ...]


class BundleSetting(NamedTuple):
    """One of `[[bundles]]`. The paths are as written, and count from `folder`."""

    folder: str
    config: str
    policies: Words | None = None  # replaces the config's own list

    @property
    def config_path(self) -> str:
        return os.path.abspath(os.path.join(self.folder, self.config))


class Settings(NamedTuple):
    path: str = ""  # the file that they came from
    include: Words = ()
    exclude: Words = ()
    select: Words | None = None
    extend_select: Words = ()
    ignore: Words = ()
    per_file_ignores: tuple[tuple[str, Words], ...] = ()
    style: Style = "canonical"
    strict: bool = False
    lock: bool | None = None  # unset: verify a lock if there is one
    qed_builtin: str = "installed"
    bundles: tuple[BundleSetting, ...] = ()

    def includes(self, path: str) -> bool:
        return bool(self.include) and self._matches(self.include, path)

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self._matches(self.exclude, path)

    def excludes_folder(self, folder: str) -> bool:
        # A name that no pattern is aimed at is excluded only if everything there is.
        return self.excludes(os.path.join(folder, "\x01"))

    def excludes_all_in(self, folder: str) -> bool:
        """Whether a folder is excluded, with no `!` pattern that could bring a file back."""
        return self.excludes_folder(folder) and not any(p.startswith("!") for p in self.exclude)

    def ignored_in(self, path: str) -> Words:
        return tuple(
            rule
            for pattern, rules in self.per_file_ignores
            if self._matches((pattern,), path)
            for rule in rules
        )

    def _matches(self, patterns: Words, path: str) -> bool:
        return _matcher(patterns, self.path)(path)


@cache
def _matcher(patterns: Words, settings_path: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    # "./a" is a natural way to write .gitignore's "/a".
    lines = [pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns]
    try:
        spec = GitIgnoreSpec.from_lines(lines)
    except Exception as error:  # pathspec's own errors, and re.error for a bad [range]
        raise UsageError(f"{relative(settings_path)}: bad pattern: {error}") from error
    prefix = as_prefix(os.path.dirname(settings_path))
    return lambda path: spec.match_file(path.removeprefix(prefix))
