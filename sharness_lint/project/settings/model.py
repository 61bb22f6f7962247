"""The settings of a folder, as values."""

import os
from typing import TYPE_CHECKING, NamedTuple

from sharness_lint.core.fix import Style
from sharness_lint.project.settings.patterns import folder_matcher, matcher

if TYPE_CHECKING:
    from datetime import date
else:
    date = object  # a quoted field of a NamedTuple would start the compiler on every run

Words = tuple[str, ...]


class BundleSetting(NamedTuple):
    """One of `[[bundles]]`. The paths are as written, and count from `folder`."""

    folder: str
    config: str
    policies: Words | None = None  # replaces the config's own list

    @property
    def config_path(self) -> str:
        return os.path.abspath(os.path.join(self.folder, self.config))


class Guardrail(NamedTuple):
    """One of `[[guardrails]]`."""

    settings: str  # the file that states it, from whose folder its paths count
    number: int
    policies: Words | None = None
    ceiling: str | None = None
    forbidden: tuple[tuple[str, str | int], ...] = ()  # an access and a path, or "port" and one
    reason: str = ""

    @property
    def ceiling_path(self) -> str:
        return os.path.abspath(os.path.join(os.path.dirname(self.settings), self.ceiling or ""))

    def matches(self, path: str) -> bool:
        return self.policies is None or matcher(self.policies, self.settings)(path)


class RuleException(NamedTuple):
    """One of `[[exceptions]]`."""

    settings: str
    number: int
    policy: str
    rule: str
    reason: str
    grant: str | None = None
    expires: date | None = None
    path: str | None = None  # a pattern that the policy's file has to match

    def covers(self, path: str) -> bool:
        return self.path is None or matcher((self.path,), self.settings)(path)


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
    guardrails: tuple[Guardrail, ...] = ()
    exceptions: tuple[RuleException, ...] = ()
    text: str = ""  # of the file

    def exceptions_for(self, name: str) -> list[RuleException]:
        return [exception for exception in self.exceptions if exception.policy == name]

    def includes(self, path: str) -> bool:
        return bool(self.include) and self._matches(self.include, path)

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self._matches(self.exclude, path)

    def excludes_folder(self, folder: str) -> bool:
        return bool(self.exclude) and folder_matcher(self.exclude, self.path)(folder)

    def excludes_all_in(self, folder: str) -> bool:
        """Whether a folder is excluded, with no `!` pattern that could bring a file back."""
        return self.excludes_folder(folder) and not any(p.startswith("!") for p in self.exclude)

    def ignored_in(self, path: str) -> Words:
        matching = (rules for glob, rules in self.per_file_ignores if self._matches((glob,), path))
        return tuple(rule for rules in matching for rule in rules)

    def _matches(self, patterns: Words, path: str) -> bool:
        return matcher(patterns, self.path)(path)
