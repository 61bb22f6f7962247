"""Lint, format and lock the policy files that confine AI agents."""

from sharness_lint.api import PolicyError, canonical_bytes, check_bytes, compare, policy_hash
from sharness_lint.core.change import Change, Comparison
from sharness_lint.core.finding import Finding
from sharness_lint.core.rule import Rule
from sharness_lint.core.version import __version__

__all__ = [
    "Change",
    "Comparison",
    "Finding",
    "PolicyError",
    "Rule",
    "__version__",
    "canonical_bytes",
    "check_bytes",
    "compare",
    "policy_hash",
]
