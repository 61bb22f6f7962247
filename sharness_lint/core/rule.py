"""A rule: one kind of fault, with its documentation."""

from typing import Literal, NamedTuple

from sharness_lint.core.fix import Safety


class Rule(NamedTuple):
    """Everything about one rule. `explain`, docs/rules.md and SARIF are made from this.

    An example is a file's text, or shell commands when it starts with `$ `.
    """

    code: str
    name: str
    severity: Literal["error", "warning"]
    reason: str
    bad: str
    good: str
    fix: Safety | None = None
    default: bool = True
    ignorable: bool = False  # an error that the settings may ignore
