"""The settings that are tables of their own. A run without settings never imports this."""

import os
from datetime import date
from typing import NamedTuple

from sharness_lint.core.grant import PathOrPort
from sharness_lint.project.settings.patterns import matcher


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
    expires: date | None = None
    path: str | None = None  # a pattern that the file has to match

    @property
    def subject(self) -> str:
        return self.policy or self.path or ""

    def covers(self, path: str) -> bool:
        return self.path is None or matcher((self.path,), self.settings, self.root)(path)
