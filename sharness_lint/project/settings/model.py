"""The settings of a folder, as values."""

from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING

from sharness_lint.core.fix import Style
from sharness_lint.core.grant import PathOrPort
from sharness_lint.project.settings.patterns import folder_matcher, matcher

if TYPE_CHECKING:
    from sharness_lint.project.settings.tables import BundleSetting, Guardrail, RuleException

Words = tuple[str, ...]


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
    bundles: "tuple[BundleSetting, ...]" = ()
    guardrails: "tuple[Guardrail, ...]" = ()
    exceptions: "tuple[RuleException, ...]" = ()
    routine: tuple[PathOrPort, ...] = ()
    text: str = ""  # of the file

    def exceptions_for(self, name: str) -> "list[RuleException]":
        return self._exceptions_by_id.get(name, [])

    @cached_property
    def _exceptions_by_id(self) -> "dict[str, list[RuleException]]":
        by_id: dict[str, list[RuleException]] = {}
        for exception in self.exceptions:
            by_id.setdefault(exception.policy, []).append(exception)
        return by_id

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
