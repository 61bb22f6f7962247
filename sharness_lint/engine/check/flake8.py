"""Check one file for flake8. Bad settings are a finding here, since a plugin has no status."""

import ast
import os
from collections.abc import Callable
from functools import cache

from sharness_lint.core.errors import UsageError
from sharness_lint.core.finding import Fault, Tally
from sharness_lint.core.paths import relative
from sharness_lint.core.python_source import PythonSource
from sharness_lint.engine.check.run import lint
from sharness_lint.engine.inventory.guardrails import guard_of
from sharness_lint.engine.options import Choice, Options, Selector
from sharness_lint.formats.embedded.in_python import literal_faults
from sharness_lint.formats.v0.advice import Limits
from sharness_lint.formats.v0.entry import PolicyEntry
from sharness_lint.formats.v0.policy_file import Accepted
from sharness_lint.formats.v0.values import Policy
from sharness_lint.lock.read import Lock
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import LockError
from sharness_lint.lock.verify import invalid_settings
from sharness_lint.pins.judge import Judge, ProjectHashes
from sharness_lint.pins.python import python_pins
from sharness_lint.pins.text import Pin
from sharness_lint.project.discovery import Discovery, discover
from sharness_lint.project.paths import absolute
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.links import may_quote
from sharness_lint.project.trees.tree import OverlayTree
from sharness_lint.project.workspace import Project, Setup, Workspace


def check_json(name: str, piped: str | None) -> Tally:
    def examine(setup: Setup, path: str) -> Tally:
        unsaved = {} if piped is None else {path: piped.encode(errors="surrogateescape")}
        discovery = Discovery(Workspace(OverlayTree(DiskTree(), unsaved)))
        discovery.add_if_ours(path, setup)
        return lint(discovery, Options()).found.tally

    return _at_setup(name, examine)


def check_python(name: str, text: str, tree: ast.AST, lock_path: str | None) -> Tally:
    def examine(setup: Setup, path: str) -> Tally:
        source, tally = PythonSource(text), Tally()
        selection = Selector(setup.settings, Choice()).selection(path)
        faults = list(literal_faults(tree, source, selection.selected, _limits(setup, path)))
        if pins := python_pins(tree, source):
            faults += _pin_faults(pins, setup.project, lock_path)
        tally.add(path, faults, source, selection)
        return tally

    return _at_setup(name, examine)


def _limits(setup: Setup, path: str) -> Limits | None:
    """A check of a Python file's policies against its guardrails and exceptions, if any."""
    if not setup.is_guarded:
        return None

    guard = guard_of(Workspace())
    for fault in (fault for layer in setup.layers for fault in guard.unusable_ceilings(layer)):
        raise UsageError(fault.message)

    def judge(policy: Policy, advice: list[Fault]) -> list[Fault]:
        entry = PolicyEntry.of(Accepted(policy, b""), path)
        return [b.fault for b in guard.judge(setup, entry, setup.guardrails(path), advice).breaches]

    return judge


def _at_setup(name: str, examine: Callable[[Setup, str], Tally]) -> Tally:
    path, tally = absolute(name), Tally()
    try:
        path = Discovery(Workspace()).locate(name)
        setup = Workspace().setup_as_walked(os.path.dirname(path))
        is_left_alone = setup.settings.excludes(path) and not setup.guardrails(path)
        return tally if is_left_alone else examine(setup, path)
    except UsageError as error:
        tally.add(path, [invalid_settings(str(error))])
        return tally


def _pin_faults(pins: list[Pin], project: Project, lock_path: str | None) -> list[Fault]:
    try:
        judge = _judge(project, lock_path)
    except LockError as error:
        message = f"cannot check this pin against {relative(lock_path or project.lock_path)}"
        help = "run `sharness-lint lock --check`"
        if not lock_path or may_quote(DiskTree(), absolute(lock_path), project.root):
            message += f": {error}"
        return [Fault(error.fault.rule, message, help, span=pins[0].span)]
    return [judged.fault for pin in pins if judge and (judged := judge.judge(pin, project.root))]


@cache  # one flake8 process is one run, so the cache cannot go stale
def _judge(project: Project, lock_path: str | None) -> Judge | None:
    """A judge for the named lock, or else for the locks of the project and its nested projects."""
    tree = DiskTree()
    if lock_path:
        locks = [load_lock(tree, absolute(lock_path))]
    elif project.lock_setting is False:
        return None
    else:
        discovery = discover(Workspace(tree), project.root)
        locks = [load_lock(tree, own) for own in discovery.projects() if own.is_locked]
    projects = [ProjectHashes(project.root, hashes, hashes) for hashes in map(Lock.hashes, locks)]
    return Judge(projects) if projects else None
