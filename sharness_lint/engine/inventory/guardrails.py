"""The guardrails and exceptions of a run. Imported only when the settings have one."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial

from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.finding import ERRORS_ONLY, Fault, Selection
from sharness_lint.core.paths import as_pattern, as_prefix, is_within
from sharness_lint.core.text import quoted
from sharness_lint.engine.inventory.detect import documents_in, source_of
from sharness_lint.engine.inventory.model import PASSED_OVER, Inventory, Run, Violation, total
from sharness_lint.formats import DOCUMENT_KINDS, document_type
from sharness_lint.guardrails import rules
from sharness_lint.guardrails.exceptions import OF_GUARDRAILS, check_spelling, days_left, rule_of
from sharness_lint.guardrails.guard import Guard
from sharness_lint.project.discovery import Scope, Target, discover
from sharness_lint.project.settings.model import Guardrail, RuleException, Settings
from sharness_lint.project.settings.patterns import matcher
from sharness_lint.project.settings.positions import SettingsText
from sharness_lint.project.workspace import Workspace

_NOTICE_DAYS = 14


@lru_cache(maxsize=2)  # a review has two sides
def guard_of(workspace: Workspace) -> Guard:
    """The one guard of a workspace, so that each ceiling is read once."""
    counts = cache(partial(_count_ids, workspace))
    return Guard(workspace, has_namesake=lambda folder, entry: counts(folder)[entry.key] > 1)


def _count_ids(workspace: Workspace, folder: str) -> Counter[Key]:
    """How many policies below a folder have each id. Copies in one project count once."""
    policies = set()
    for target in discover(workspace, folder).targets().values():
        if target.is_excluded() and not target.setup.guardrails(target.path):
            continue
        with suppress(OSError):
            for kind, file in documents_in(workspace.tree, target):
                key = kind, document_type(kind).claimed_id(file) or ""
                valid = document_type(kind).examine(file, target.path, frozenset())[0]
                policies.add((key, target.setup.project.root, valid.hash if valid else target.path))
    return Counter(key for key, _, _ in policies)


class Guardrails:
    def __init__(self, run: Run) -> None:
        """Check the settings themselves, and report each ceiling that cannot be used."""
        self._discovery, self._run = run.discovery, run
        self.guard = guard_of(run.discovery.workspace)
        scopes = run.discovery.scopes[::-1]
        self._layers = {path: (s, layer) for s in scopes for path, layer in s.layers.items()}
        for _, layer in self._layers.values():
            check_spelling(layer)
        for scope, layer in self._layers.values():
            self._report(scope, layer, list(self.guard.unusable_ceilings(layer)), ERRORS_ONLY)

    def _report(self, scope: Scope, layer: Settings, faults: list[Fault], shown: Selection) -> None:
        source = SettingsText(layer.path, layer.text)
        self._run.found[scope.project.root].tally.add(layer.path, faults, source, shown)

    def may_hold(self, target: Target) -> bool:
        return target.setup.is_guarded or target.path in self._discovery.aliases

    def of(self, target: Target) -> list[Guardrail]:
        """The guardrails over a file, by its path or by the path of a link to the file."""
        own = target.setup.guardrails(target.path)
        linked = self._discovery.linked_guardrails(target.path)
        return list(dict.fromkeys([*own, *linked])) if linked else own

    def judge(
        self, found: Inventory, target: Target, entry: Entry, advice: list[Fault]
    ) -> list[Fault]:
        """A policy's breaches and its advice, less what an exception excuses."""
        rails, linked = self.of(target), self._discovery.linked_guardrails(target.path)
        breaches, used, excused = self.guard.judge(target.setup, entry, rails, advice, linked)
        found.used_exceptions |= used
        found.tally.suppressed += excused
        faults, reminders = [], []
        for fault, rail, has_lapsed in breaches:
            if rail and has_lapsed and self._is_untouched(target, rail):
                reminders.append(fault)
            else:
                faults.append(fault)
            if rail and self._run.needs.violations:
                found.violations.append(self._violation(target, entry, fault, rail))
        if reminders:
            found.remind(target.path, reminders, source_of(self._run.tree, entry), entry.id)
        return faults

    def _is_untouched(self, target: Target, guardrail: Guardrail) -> bool:
        """Whether a commit hook runs, and the policy, its settings and ceiling are untouched."""
        changed = self._discovery.scopes[0].changed
        own = (guardrail.settings, guardrail.ceiling_path, target.setup.settings.path)
        return self._discovery.hook == "commit" and not target.linted and changed.isdisjoint(own)

    def _violation(self, target: Target, entry: Entry, fault: Fault, rail: Guardrail) -> Violation:
        found = {"settings": rail.settings, "policy": entry.id, "rule": fault.rule.name}
        if fault.grant:
            found["grant"] = fault.grant.text
        if self.guard.needs_path(rail.root, target.setup, entry):
            found["path"] = as_pattern(entry.path, rail.root)
        return found

    def report_idle(self) -> None:
        """Warn of exceptions that expire soon or are unused, and of patterns matching nothing."""
        found = total(self._run.found)
        unknown = {name for _, name in found.refused}
        for scope, layer in self._layers.values():
            # A hook warns only of what the commit touches.
            is_touched = not self._discovery.hook or layer.path in scope.changed
            touched = {entry.id for entry in found.entries if entry.path in scope.changed}
            in_use = (e for e in layer.exceptions if e.key in found.used_exceptions)
            expiring = (e for e in in_use if 0 <= days_left(e) < _NOTICE_DAYS)
            faults = [_expiring(e) for e in expiring if is_touched or e.policy in touched]
            # A central file's exceptions and patterns may be for another repository.
            is_seen = any(is_within(layer.root, whole) for whole in self._discovery.folders)
            if is_touched and is_seen and not layer.is_central:
                idle = (e for e in layer.exceptions if e.key not in found.used_exceptions)
                faults += [_unused(e, layer) for e in idle if unknown.isdisjoint((None, e.policy))]
                faults += self._unused_patterns(layer, found)
            self._report(scope, layer, faults, self._run.selectors.of(layer).selection(layer.path))

    def _unused_patterns(self, layer: Settings, found: Inventory) -> Iterator[Fault]:
        paths = [route for routes in self._discovery.aliases.values() for route, _ in routes]
        paths += [*found.paths(*DOCUMENT_KINDS, PASSED_OVER), *found.in_yaml, *found.excluded]
        bundles = [path for scope in self._discovery.scopes for path in scope.bundles]
        for rail in layer.guardrails:
            held = [*paths, *bundles] if rail.modes else paths
            for index, pattern in enumerate(rail.policies or ()):
                matching = filter(matcher((pattern,), layer.path, layer.root), held)
                inside = (path for path in matching if path.startswith(as_prefix(layer.root)))
                guarded = (p for p in inside if rail.matches(p) and not layer.excludes(p))
                if pattern.startswith("!") or any(guarded):
                    continue
                message = f"the pattern {quoted(pattern)} matches no policy, so it guards nothing"
                help = "correct it; patterns count from the folder of this file"
                pointer = "guardrails", rail.number, "policies", index
                yield Fault(rules.UNUSED_GUARDRAIL, message, help, pointer)


def _expiring(exception: RuleException) -> Fault:
    message = f"the exception for {quoted(exception.subject)} expires after {exception.expires}"
    help = "narrow the policy before then, or have the exception extended"
    pointer = "exceptions", exception.number, "expires"
    return Fault(rules.EXPIRING_EXCEPTION, message, help, pointer)


def _unused(exception: RuleException, settings: Settings) -> Fault:
    help = "remove it, or correct its policy, rule or grant"
    if rule_of(exception) in OF_GUARDRAILS and not settings.guardrails:
        help = "only the settings that state a guardrail can make an exception to it"
    message = f"the exception to {exception.rule} for {quoted(exception.subject)} excuses nothing"
    return Fault(rules.UNUSED_EXCEPTION, message, help, ("exceptions", exception.number))
