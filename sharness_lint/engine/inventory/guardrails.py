"""The guardrails and exceptions of a run. Imported only when the settings have one."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import as_prefix, is_within
from sharness_lint.core.text import quoted
from sharness_lint.engine.inventory.detect import claimed_keys
from sharness_lint.engine.inventory.model import PASSED_OVER, Inventory
from sharness_lint.engine.rules import Selectors
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.guardrails import rules
from sharness_lint.guardrails.exceptions import OF_GUARDRAILS, check_spelling, rule_of
from sharness_lint.guardrails.guard import Guard, Judged
from sharness_lint.project.discovery import Discovery, Target
from sharness_lint.project.settings.model import Settings
from sharness_lint.project.settings.patterns import matcher
from sharness_lint.project.settings.positions import SettingsText
from sharness_lint.project.settings.tables import Guardrail, RuleException
from sharness_lint.project.workspace import Workspace


class Namesakes:
    """Tells whether two policies below a folder have one id."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._counts: dict[str, Counter[Key]] = {}

    def __call__(self, folder: str, entry: Entry) -> bool:
        if folder not in self._counts:
            discovery, counts = Discovery(self._workspace), Counter[Key]()
            discovery.add_folder(folder)
            for target in discovery.targets().values():
                if target.is_excluded() and not target.site.guardrails(target.path):
                    continue
                with suppress(OSError):
                    counts.update(claimed_keys(discovery.tree, target))
            self._counts[folder] = counts
        return self._counts[folder][entry.key] > 1


@lru_cache(maxsize=2)  # a review has two sides
def guard_of(workspace: Workspace) -> Guard:
    """The one guard of a workspace, so that each ceiling is read once."""
    return Guard(workspace, Namesakes(workspace))


class Guardrails:
    def __init__(self, discovery: Discovery, selectors: Selectors) -> None:
        self._discovery = discovery
        self._selectors = selectors
        self.guard = guard_of(discovery.workspace)
        self._layers = {
            layer.path: (scope, layer)
            for scope in discovery.scopes[::-1]
            for layer in scope.layers.values()
        }
        for _, layer in self._layers.values():
            check_spelling(layer)

    def may_hold(self, target: Target) -> bool:
        return target.site.is_guarded or target.path in self._discovery.aliases

    def of(self, target: Target) -> list[Guardrail]:
        """Those that hold for a file, under its own path or that of a link to it."""
        own = target.site.guardrails(target.path)
        linked = self._discovery.linked_guardrails(target.path)
        return list(dict.fromkeys([*own, *linked])) if linked else own

    def judge(
        self, target: Target, entry: Entry, guardrails: Sequence[Guardrail], advice: list[Fault]
    ) -> Judged:
        linked = self._discovery.linked_guardrails(target.path)
        return self.guard.judge(target.site, entry, guardrails, advice, linked)

    def report_ceilings(self, inventories: Mapping[str, Inventory]) -> None:
        for scope, layer in self._layers.values():
            if faults := list(self.guard.unusable_ceilings(layer)):
                source = SettingsText(layer.path, layer.text)
                inventories[scope.project.root].tally.add(layer.path, faults, source)

    def report_unused(self, inventories: Mapping[str, Inventory]) -> None:
        """Warn of exceptions and patterns that do nothing, if the run saw all their folder."""
        used = set().union(*(found.used_exceptions for found in inventories.values()))
        unknown = {name for found in inventories.values() for _, name in found.refused}
        for scope, layer in self._layers.values():
            folder = os.path.dirname(layer.path)
            is_seen = any(is_within(folder, whole) for whole in self._discovery.folders)
            # A hook warns only of what the commit touches.
            is_untouched = self._discovery.hook and layer.path not in scope.changed
            if not is_seen or is_untouched:
                continue
            unused = (e for e in layer.exceptions if (layer.path, e.number) not in used)
            idle = [e for e in unused if unknown.isdisjoint((None, e.policy))]
            selection = self._selectors.of(layer).selection(layer.path)
            source = SettingsText(layer.path, layer.text)
            faults = [_unused(exception, layer) for exception in idle]
            faults += self._unused_patterns(layer, inventories)
            inventories[scope.project.root].tally.add(layer.path, faults, source, selection)

    def _unused_patterns(
        self, layer: Settings, inventories: Mapping[str, Inventory]
    ) -> Iterator[Fault]:
        paths = [route for routes in self._discovery.aliases.values() for route, _ in routes]
        for found in inventories.values():
            paths += [*found.paths(*DOCUMENT_KINDS, PASSED_OVER), *found.in_yaml, *found.excluded]
        folder = as_prefix(os.path.dirname(layer.path))
        for guardrail in layer.guardrails:
            for index, pattern in enumerate(guardrail.policies or ()):
                matching = filter(matcher((pattern,), layer.path), paths)
                if not pattern.startswith("!") and not any(
                    path.startswith(folder) and guardrail.matches(path) and not layer.excludes(path)
                    for path in matching
                ):
                    message = (
                        f"the pattern {quoted(pattern)} matches no policy, so it guards nothing"
                    )
                    help = "correct it; patterns count from the folder of this file"
                    pointer = "guardrails", guardrail.number, "policies", index
                    yield Fault(rules.UNUSED_GUARDRAIL, message, help, pointer)


def _unused(exception: RuleException, settings: Settings) -> Fault:
    help = "remove it, or correct its policy, rule or grant"
    if rule_of(exception) in OF_GUARDRAILS and not settings.guardrails:
        help = "only the settings that state a guardrail can make an exception to it"
    message = f"the exception to {exception.rule} for {quoted(exception.policy)} excuses nothing"
    return Fault(rules.UNUSED_EXCEPTION, message, help, ("exceptions", exception.number))
