"""What the settings let through: exceptions, each for one rule and policy, and routine places."""

import re
from collections.abc import Sequence
from datetime import datetime, timezone
from functools import cache
from math import inf

from sharness_lint.core.change import UDP, Grant, PathOrPort
from sharness_lint.core.grouping import grouped
from sharness_lint.core.rule import Rule
from sharness_lint.core.text import quoted, suggestion, word
from sharness_lint.formats.v0 import advice_rules, risk_rules
from sharness_lint.formats.v0.compare import GRANTED_BY
from sharness_lint.formats.v0.routine import is_declared
from sharness_lint.guardrails.rules import ABOVE_CEILING, FORBIDDEN_GRANT, PIN_REQUIRED
from sharness_lint.launches.rules import UNCONFINED_PROGRAM
from sharness_lint.project.settings.model import RuleException, Settings
from sharness_lint.project.settings.positions import SettingsText
from sharness_lint.project.workspace import Setup

OF_GUARDRAILS = (ABOVE_CEILING, FORBIDDEN_GRANT, PIN_REQUIRED, UNCONFINED_PROGRAM)
OF_RISK = tuple(rule for rule in risk_rules.RULES if rule is not risk_rules.GAINS_ACCESS)
_EXCUSABLE = {
    label: rule
    for rule in (*OF_GUARDRAILS, *advice_rules.RULES, *OF_RISK)
    for label in (rule.name, rule.code)
}
_GRANTS = '"write /var", "port 22", "UDP and DNS", "memory: 512 MiB" or "processes: no cap"'


def check_spelling(settings: Settings) -> None:
    """Raise UsageError for an exception whose rule or grant means nothing."""
    for exception in settings.exceptions:
        if exception.rule not in _EXCUSABLE:
            nearest = suggestion(exception.rule, _EXCUSABLE)
            known = "an exception is to the error of a guardrail, or to a rule of advice or of risk"
            key, problem = "rule", f"unknown rule {quoted(exception.rule)}; {nearest}{known}"
        elif exception.grant is None and rule_of(exception) in OF_RISK:
            key, problem = "rule", f"an exception to {exception.rule} needs a grant, like {_GRANTS}"
        elif exception.grant is not None and not grant_of(exception):
            key = "grant"
            problem = f"{quoted(exception.grant)} is no grant; write one like {_GRANTS}"
        else:
            continue
        source = SettingsText(settings.path, settings.text)
        raise source.error(("exceptions", exception.number, key), problem)


def rule_of(exception: RuleException) -> Rule | None:
    return _EXCUSABLE.get(exception.rule)


def lets_through(exception: RuleException) -> bool:
    """Whether it bears on a gate, and does not only silence a warning."""
    return rule_of(exception) in OF_GUARDRAILS or makes_routine(exception)


def grant_of(exception: RuleException) -> str | None:
    """The exception's grant as findings spell it, whichever line of a review it was copied from."""
    return _spelled(exception.grant) if exception.grant else None


@cache
def _spelled(grant: str) -> str | None:
    text = grant.strip().removeprefix("+ ")
    if found := re.fullmatch(r'(read|write|exec) (?:(/.*)|"/.*")', text):
        return f"{found[1]} {word(found[2])}" if found[2] else text
    if found := re.fullmatch(r"(memory|processes):? (?:.* -> )?(\d+|\d+ MiB|no cap)", text):
        return f"{found[1]}: {found[2]}"
    if text.startswith(UDP):
        return UDP
    return text if re.fullmatch(r"port \d+|mode shadow", text) else None


class ExceptionIndex:
    """The exceptions of one policy at one path, expired or not."""

    def __init__(self, setup: Setup, name: str, path: str) -> None:
        covering = (own for own in setup.exceptions_for(name) if own.covers(path))
        self._by_subject = grouped(((rule_of(own), grant_of(own)), own) for own in covering)

    def naming(self, rule: Rule, grant: Grant | None) -> list[RuleException]:
        """Those that name this very grant."""
        return self._by_subject.get((rule, grant.text), []) if grant and self._by_subject else []

    def fitting(self, rule: Rule, grant: Grant | None) -> list[RuleException]:
        return self.naming(rule, grant) + self._by_subject.get((rule, None), [])


def days_left(exception: RuleException) -> float:
    """0 on its last day. Dates are in UTC, so that every machine agrees."""
    today = datetime.now(timezone.utc).date()
    return inf if exception.expires is None else (exception.expires - today).days


def has_expired(exception: RuleException) -> bool:
    return exception.expires is not None and days_left(exception) < 0


def lapse_of(exception: RuleException) -> str | None:
    return f"its exception expired on {exception.expires}" if has_expired(exception) else None


def makes_routine(exception: RuleException) -> bool:
    """Whether review takes its grant for routine: it names one, for a warning or a risk."""
    return exception.grant is not None and rule_of(exception) in (*advice_rules.RULES, *OF_RISK)


def is_listed(routine: Sequence[PathOrPort], field: str, value: object) -> bool:
    """Whether some `routine` entries cover a grant."""
    if field not in GRANTED_BY:
        return (field, value) in routine
    entries = (str(path) for access, path in routine if access in GRANTED_BY[field])
    return is_declared(field, str(value), entries)


def declared_routine(setup: Setup) -> list[PathOrPort]:
    return [entry for layer in setup.layers for entry in layer.routine]


def excepted_grants(name: str, path: str, setup: Setup) -> set[str | None]:
    own = setup.exceptions_for(name)
    return {grant_of(e) for e in own if makes_routine(e) and e.covers(path) and not has_expired(e)}
