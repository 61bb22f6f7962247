"""Lint, format and lock the policy files that confine AI agents."""

from sharness_lint.api import PolicyError, canonical_bytes, check_bytes, compare, policy_hash
from sharness_lint.core.change import Change, Comparison
from sharness_lint.core.finding import Finding
from sharness_lint.core.rule import Rule

__version__ = "0.2.0"
__all__ = [
    "Change",
    "Comparison",
    "Finding",
    "PolicyError",
    "Rule",
    "canonical_bytes",
    "check_bytes",
    "compare",
    "policy_hash",
]
