"""Exceptions: one rule, for one policy and perhaps one grant, for a reason and a time."""

import re
from datetime import date

from sharness_lint.core.errors import UsageError
from sharness_lint.core.grant import UDP, Grant
from sharness_lint.core.rule import Rule
from sharness_lint.core.text import quoted, suggestion, word
from sharness_lint.formats.v0 import advice_rules
from sharness_lint.guardrails.rules import ABOVE_CEILING, FORBIDDEN_GRANT
from sharness_lint.project.settings.model import Settings
from sharness_lint.project.settings.positions import SettingsText
from sharness_lint.project.settings.tables import RuleException

OF_GUARDRAILS = (ABOVE_CEILING, FORBIDDEN_GRANT)
_EXCUSABLE = {
    label: rule
    for rule in (*OF_GUARDRAILS, *advice_rules.RULES)
    for label in (rule.name, rule.code)
}
_GRANTS = '"write /var/lib", "port 22", "UDP and DNS", "memory: 512 MiB" or "processes: no cap"'


def check_spelling(settings: Settings) -> None:
    """Raise UsageError for an exception whose rule or grant means nothing."""
    for exception in settings.exceptions:
        if exception.rule not in _EXCUSABLE:
            nearest = suggestion(exception.rule, _EXCUSABLE)
            known = "an exception is to above-ceiling, forbidden-grant or an advice rule"
            key, problem = "rule", f"unknown rule {quoted(exception.rule)}; {nearest}{known}"
        elif exception.grant is not None and not grant_of(exception):
            key, problem = (
                "grant",
                f"{quoted(exception.grant)} is no grant; write one like {_GRANTS}",
            )
        else:
            continue
        place = SettingsText(settings.path, settings.text).place(
            ("exceptions", exception.number, key)
        )
        raise UsageError(f"{place}: {problem}")


def rule_of(exception: RuleException) -> Rule | None:
    return _EXCUSABLE.get(exception.rule)


def grant_of(exception: RuleException) -> str | None:
    """The exception's grant as findings spell it, whichever line of a review it was copied from."""
    text = (exception.grant or "").strip().removeprefix("+ ")
    if found := re.fullmatch(r'(read|write|exec) (?:(/.*)|"/.*")', text):
        return f"{found[1]} {word(found[2])}" if found[2] else text
    if found := re.fullmatch(r"(memory|processes):? (?:.* -> )?(\d+|\d+ MiB|no cap)", text):
        return f"{found[1]}: {found[2]}"
    return text if re.fullmatch(r"port \d+", text) else UDP if text.startswith(UDP) else None


def excuses(exception: RuleException, rule: Rule, grant: Grant | None) -> bool:
    """Whether an exception is to this rule and this grant, whether or not it has expired."""
    if rule_of(exception) is not rule:
        return False
    return exception.grant is None or bool(grant and grant_of(exception) == grant.text)


def makes_routine(exception: RuleException) -> bool:
    """Whether it is to a warning and names a grant, which review then takes for routine."""
    return exception.grant is not None and rule_of(exception) in advice_rules.RULES


def has_expired(exception: RuleException) -> bool:
    return exception.expires is not None and date.today() > exception.expires
