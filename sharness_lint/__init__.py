"""Lint, format and lock the policy files that confine AI agents."""

from sharness_lint.api import PolicyError, canonical_bytes, check_bytes, policy_hash
from sharness_lint.findings import Finding, Rule

__version__ = "0.1.0"
__all__ = ["Finding", "PolicyError", "Rule", "canonical_bytes", "check_bytes", "policy_hash"]
