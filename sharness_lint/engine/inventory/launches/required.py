"""Checking the guardrails that require the launcher. Imported only if the settings have any."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from sharness_lint.core.entry import Entry
from sharness_lint.core.grouping import grouped
from sharness_lint.core.paths import as_pattern, relative
from sharness_lint.core.source import Source
from sharness_lint.engine.inventory.detect import counts_by_content, holding, source_of
from sharness_lint.engine.inventory.guardrails import guard_of
from sharness_lint.engine.inventory.launches.files import files_of, full_path
from sharness_lint.engine.inventory.launches.started import Launches, Started, launch_files
from sharness_lint.engine.inventory.model import Inventory, Run, total
from sharness_lint.formats import DOCUMENT_KINDS
from sharness_lint.guardrails import launches as required
from sharness_lint.guardrails.exceptions import lapse_of, rule_of
from sharness_lint.guardrails.guard import Breach, FlawOf, unexcused
from sharness_lint.guardrails.launches import LaunchBreach
from sharness_lint.launches.model import Launch
from sharness_lint.lock.rules import STALE_PIN
from sharness_lint.project.discovery import Target, discover
from sharness_lint.project.settings.model import Guardrail, RuleException


class RequiredLaunches:
    def __init__(self, run: Run) -> None:
        self._discovery, self._run = run.discovery, run
        self._tree, self._targets = run.tree, run.discovery.targets()
        self._root = run.tree.repos.top_or_self(run.discovery.root)
        self._files = files_of(self._tree, self._root)
        self._guard = guard_of(run.discovery.workspace)

    def report(self) -> None:
        by_path = grouped((*self._unconfined(), *self._unpinned()))
        layers = self._discovery.layers()
        exceptions = list(dict.fromkeys(own for layer in layers for own in layer.exceptions))
        for path, breaches in by_path.items():
            policies = (breach.policy.path for breach in breaches if breach.policy)
            known = map(self._targets.get, (path, *policies))
            found = self._run.found[next(filter(None, known)).setup.project.root]
            for breach in breaches:
                flaw_of = partial(self._flaw, breach.policy)
                if left := after_exceptions(breach, path, exceptions, found, flaw_of):
                    self._add(found, path, breach._replace(fault=left.fault), left.has_lapsed)

    def _flaw(self, policy: Entry | None, exception: RuleException) -> str | None:
        if not policy:
            return lapse_of(exception)
        return self._guard.flaw(exception, self._targets[policy.path].setup, policy)

    def _add(self, found: Inventory, path: str, breach: LaunchBreach, has_lapsed: bool) -> None:
        fault, rail, policy = breach
        source = Source(self._files.text_of(relative(path, self._root)) or "")
        source = source_of(self._tree, policy) if policy and not fault.span else source
        changed = self._discovery.scopes[0].changed
        is_untouched = self._discovery.hook == "commit" and not changed & {path, rail.settings}
        if has_lapsed and is_untouched:
            found.remind(path, [fault], source)
        else:
            found.tally.add(path, [fault], source, policy=policy.id if policy else "")
        subject = {"policy": policy.id} if policy else {"path": as_pattern(path, rail.root)}
        if policy and self._guard.needs_path(rail.root, self._targets[policy.path].setup, policy):
            subject["path"] = as_pattern(policy.path, rail.root)
        found.violations.append({"settings": rail.settings, **subject, "rule": fault.rule.name})

    def _unconfined(self) -> Iterator[tuple[str, LaunchBreach]]:
        rails = self._discovery.guardrails()
        words = {required.telling_word(own).encode() for rail in rails for own in rail.confine}
        targets = [t for t in self._targets.values() if words and t.kind == "file"]
        for target in holding(self._tree, targets, lambda data: any(w in data for w in words)):
            confining = [rail for rail in _guardrails_over(target) if rail.confine]
            if confining and counts_by_content(self._tree, target):
                path = relative(target.path, self._root)
                breaches = required.unconfined(self._files, path, confining)
                yield from ((target.path, breach) for breach in breaches)

    def _unpinned(self) -> Iterator[tuple[str, LaunchBreach]]:
        entries = total(self._run.found).entries
        guarded = {entry: rails for entry in entries if (rails := self._pinning(entry))}
        if not guarded:
            return
        targets = self._repository_targets()
        launches = Launches(self._tree, self._root, self._files, entries)
        found = launches.in_files(launch_files(self._tree, self._root, list(targets.values())))
        launched: set[Entry] = set()
        for started in found:
            target = targets[full_path(self._root, started.part.path)]
            for rail in self._required_of(started, target, guarded):
                launched.update(filter(None, [started.entry]))
                if started.needs_a_pin:
                    yield target.path, required.unpinned(started.launch, started.entry, rail)
        if not any(self._may_yet_move(targets, *own) for own in launches.stale_pins):
            for entry in (entry for entry in guarded if entry not in launched):
                yield from ((entry.path, required.unlaunched(entry, r)) for r in guarded[entry])

    def _may_yet_move(self, targets: Mapping[str, Target], path: str, launch: Launch) -> bool:
        """Whether a stale pin may belong to a policy that seems to have no launch.

        If so, `unlaunched` would only block `lock --update-pins`, or repeat the pin's finding.
        """
        file = targets[full_path(self._root, path)]
        ignored = self._run.selectors.of(file.setup.settings).selection(file.path).ignored
        is_reported = launch.is_command and file.setup.project.is_locked
        is_ours = STALE_PIN.code not in ignored and not file.is_excluded()
        return is_ours and (is_reported or not self._run.needs.advice)

    def _pinning(self, entry: Entry) -> list[Guardrail]:
        """The guardrails that require a pin of this policy. None do for an editor's buffer."""
        target = self._targets.get(entry.path)
        is_in_a_run = target and (target.named or self._discovery.folders)
        if not (target and is_in_a_run and entry.kind in DOCUMENT_KINDS):
            return []
        guard, rails = self._guard, target.setup.guardrails(entry.path)
        everywhere = (rail for layer in target.setup.layers for rail in layer.guardrails)
        is_ceiling = any(guard.is_ceiling(rail, entry.path) for rail in everywhere)
        return [] if is_ceiling else [rail for rail in rails if rail.pinned]

    def _required_of(
        self, started: Started, file: Target, guarded: Mapping[Entry, list[Guardrail]]
    ) -> list[Guardrail]:
        """The guardrails that require a launch's pin. With an unknown policy, all over the file."""
        over_file = [rail for rail in _guardrails_over(file) if rail.pinned]
        if not started.entry:
            return over_file if file.path in self._targets else []
        of_policy = guarded.get(started.entry, ())
        return [rail for rail in of_policy if rail in over_file or not file.is_excluded()]

    def _repository_targets(self) -> dict[str, Target]:
        """Every file of the repository, since a launch may stand outside its policy's project."""
        if self._root in self._discovery.folders:
            return self._targets
        return discover(self._discovery.workspace, self._root).targets()


def _guardrails_over(file: Target) -> list[Guardrail]:
    """The guardrails above a file, ignoring `policies`. Only their own settings can exclude it."""
    stating = (layer for layer in file.setup.layers if not layer.excludes(file.path))
    return [rail for layer in stating for rail in layer.guardrails]


def after_exceptions(
    breach: LaunchBreach,
    path: str,
    exceptions: Sequence[RuleException],
    found: Inventory,
    flaw_of: FlawOf = lapse_of,
) -> Breach | None:
    """The breach in a file, unless an exception excuses it. Those that fit count as used."""
    fault, rail, policy = breach
    fitting = [
        own
        for own in exceptions
        if (own.settings, rule_of(own)) == (rail.settings, fault.rule)
        and own.policy in ("", policy.id if policy else "")
        and (own.covers(path) or (policy and own.covers(policy.path)))
    ]
    found.used_exceptions |= {own.key for own in fitting}
    left = unexcused(fault, rail, fitting, flaw_of)
    found.tally.suppressed += not left
    return left
