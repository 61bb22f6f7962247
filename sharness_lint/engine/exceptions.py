"""`exceptions`: the exceptions in the settings, and the violations that would need one."""

from datetime import date
from typing import NamedTuple

from sharness_lint.engine.inventory.model import Inventory, Needs, Violation
from sharness_lint.engine.inventory.snapshot import snapshot
from sharness_lint.engine.options import Options
from sharness_lint.guardrails.exceptions import has_expired
from sharness_lint.project.discovery import discover
from sharness_lint.project.settings.model import RuleException
from sharness_lint.project.workspace import Workspace


class ListedException(NamedTuple):
    exception: RuleException
    is_used: bool
    has_expired: bool


class Survey(NamedTuple):
    exceptions: list[ListedException]  # the soonest to expire first
    violations: list[Violation]
    found: Inventory


def survey(options: Options) -> Survey:
    """The exceptions and violations of the current project and its nested projects."""
    discovery = discover(Workspace())
    needs = Needs(guardrails=True, violations=True)
    found = snapshot(discovery, options, needs, []).found
    layers = {layer.path: layer for layer in discovery.layers()}.values()
    listed = [
        ListedException(own, own.key in found.used_exceptions, has_expired(own))
        for layer in layers
        for own in layer.exceptions
    ]
    listed.sort(key=lambda item: (item.exception.expires or date.max, item.exception.policy))
    distinct = {tuple(violation.items()): violation for violation in found.violations}
    return Survey(listed, list(distinct.values()), found)
