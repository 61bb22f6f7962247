"""A rule: one kind of fault, with its documentation."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Safety = Literal["safe", "unsafe"]


class Rule(NamedTuple):
    """Everything about one rule. `explain`, docs/rules.md and SARIF are made from this.

    An example is a file's text, or shell commands when it starts with `$ `.
    """

    code: str
    name: str
    severity: Literal["error", "warning", "risk"]  # a risk is only ever a reason in a review
    reason: str
    bad: str
    good: str
    fix: Safety | None = None
    default: bool = True
    ignorable: bool = False  # an error that the settings may ignore
    table: tuple[tuple[str, ...], ...] = ()  # shown after the reason; the first row is the header


def error(code: str, name: str, reason: str, **details: Any) -> Rule:
    return Rule(code, name, "error", reason, **details)


def warning(code: str, name: str, reason: str, **details: Any) -> Rule:
    return Rule(code, name, "warning", reason, **details)


def risk(code: str, name: str, reason: str, **details: Any) -> Rule:
    return Rule(code, name, "risk", reason, **details)


def rules_in(module: Mapping[str, object]) -> tuple[Rule, ...]:
    """The rules that a module defines, in the order of their codes."""
    return tuple(sorted(rule for rule in module.values() if isinstance(rule, Rule)))


def session(*commands: str) -> str:
    """An example that is a list of shell commands."""
    return "\n".join(f"$ {command}" for command in commands)
