"""The settings of a folder, as values."""

import os
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, NamedTuple

from sharness_lint.core.change import PathOrPort
from sharness_lint.core.grouping import grouped
from sharness_lint.core.source import Style
from sharness_lint.project.settings.patterns import folder_matcher, matcher

if TYPE_CHECKING:
    from datetime import date

Words = tuple[str, ...]


class BundleSetting(NamedTuple):
    """One of `[[bundles]]`. The paths are as written, and count from `folder`."""

    folder: str
    config: str
    policies: tuple[str, ...] | None = None  # replaces the config's own list

    @property
    def config_path(self) -> str:
        return os.path.abspath(os.path.join(self.folder, self.config))


class Guardrail(NamedTuple):
    """One of `[[guardrails]]`."""

    settings: str  # the file that states it, from whose folder its ceiling counts
    number: int
    root: str  # the folder that its patterns count from
    policies: tuple[str, ...] | None = None
    ceiling: str | None = None
    forbidden: tuple[PathOrPort, ...] = ()
    pinned: bool = False
    confine: tuple[str, ...] = ()  # patterns of programs
    reason: str = ""
    is_central: bool = False

    def __hash__(self) -> int:
        return hash((self.settings, self.number))  # `forbidden` can be long

    @property
    def ceiling_path(self) -> str:
        return os.path.abspath(os.path.join(os.path.dirname(self.settings), self.ceiling or ""))

    def matches(self, path: str) -> bool:
        return self.policies is None or matcher(self.policies, self.settings, self.root)(path)

    @property
    def modes(self) -> list[str]:
        """Those that it forbids a bundle."""
        return [str(mode) for key, mode in self.forbidden if key == "mode"]


class RuleException(NamedTuple):
    """One of `[[exceptions]]`."""

    settings: str
    number: int
    root: str
    rule: str
    reason: str
    policy: str = ""  # empty where a file is excused
    grant: str | None = None
    expires: "date | None" = None
    path: str | None = None  # a pattern that the file has to match

    @property
    def subject(self) -> str:
        return self.policy or self.path or ""

    def covers(self, path: str) -> bool:
        return self.path is None or matcher((self.path,), self.settings, self.root)(path)

    @property
    def key(self) -> tuple[str, int]:
        return self.settings, self.number


class Settings(SimpleNamespace):
    """A key that the file does not give has the default below."""

    path: str = ""  # the file that they came from
    root: str = ""  # the folder that their patterns count from
    is_central: bool = False  # they come from --guardrails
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
    routine: tuple[PathOrPort, ...] = ()
    text: str = ""  # of the file

    def exceptions_for(self, name: str) -> list[RuleException]:
        return self._exceptions_by_id.get(name, [])

    @cached_property
    def _exceptions_by_id(self) -> dict[str, list[RuleException]]:
        return grouped((exception.policy, exception) for exception in self.exceptions)

    def includes(self, path: str) -> bool:
        return bool(self.include) and self._matches(self.include, path)

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and self._matches(self.exclude, path)

    def excludes_folder(self, folder: str) -> bool:
        return bool(self.exclude) and folder_matcher(self.exclude, self.path, self.root)(folder)

    def excludes_all_in(self, folder: str) -> bool:
        """Whether a folder is excluded, with no `!` pattern that could bring a file back."""
        return self.excludes_folder(folder) and not any(p.startswith("!") for p in self.exclude)

    def has_routine_edits(self, path: str) -> bool:
        patterns = tuple(str(pattern) for key, pattern in self.routine if key == "edit")
        return bool(patterns) and self._matches(patterns, path)

    def ignored_in(self, path: str) -> Words:
        matching = (rules for glob, rules in self.per_file_ignores if self._matches((glob,), path))
        return tuple(rule for rules in matching for rule in rules)

    def _matches(self, patterns: Words, path: str) -> bool:
        return matcher(patterns, self.path, self.root)(path)
