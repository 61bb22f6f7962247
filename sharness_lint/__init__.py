"""Lint, format and lock the policy files that confine AI agents."""

from typing import TYPE_CHECKING

from sharness_lint.core.version import __version__

if TYPE_CHECKING:
    from sharness_lint.api import PolicyError, canonical_bytes, check_bytes, compare, policy_hash
    from sharness_lint.core.change import Change, Comparison
    from sharness_lint.core.finding import Finding
    from sharness_lint.core.rule import Rule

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
_HOMES = {
    "Change": "core.change",
    "Comparison": "core.change",
    "Finding": "core.finding",
    "Rule": "core.rule",
}


def __getattr__(name: str) -> object:
    """Import a name on its first use, so that the command starts without the API."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
