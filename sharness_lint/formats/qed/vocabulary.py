"""qed's closed sets of words. Kept out of the schema, so that using them imports no YAML."""

import re

from sharness_lint.core.source import Span

VERDICTS = ("ALLOW", "REQUIRE_APPROVAL", "BLOCK")
MODES = ("shadow", "enforce")
KINDS = ("mcp_tool", "http", "shell", "skill", "custom")
ENVIRONMENTS = ("dev", "staging", "prod")

SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}  # in each unit of a duration

JOINERS = ("any", "all", "not")
ORDERINGS = ("gt", "gte", "lt", "lte")
EQUALITIES = ("equals", "not_equals", "in", "not_in")
OPERATORS = (*EQUALITIES, *ORDERINGS, "contains", "exists", "glob", "regex")
MAX_NESTING = 20  # of conditions

NO_PACK = "none"  # in place of the built-in pack's folder or hash

_SOFTEST_FIRST = {"verdict": VERDICTS, "mode": MODES}


def is_softer(field: str, value: str, than: str) -> bool:
    order = _SOFTEST_FIRST[field]
    return order.index(value) < order.index(than)


def find_rule(text: str, rule_id: str) -> Span | None:
    """Where a rule file states an id."""
    found = re.search(rf"""rule_id["']?: *["']?({re.escape(rule_id)})(?![\w-])""", text)
    return found.span(1) if found else None
