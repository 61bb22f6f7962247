"""Checking one file for a host that has read it, such as flake8. Every trouble is a finding."""

import ast
import os
from collections.abc import Callable
from functools import cache

from sharness_lint.catalogue import Choice, Selector
from sharness_lint.errors import UsageError
from sharness_lint.findings import Fault
from sharness_lint.lock import rules
from sharness_lint.lock.format import MAX_LOCK_BYTES, Lock, LockError
from sharness_lint.lock.pins import Approved, Pin
from sharness_lint.lock.python_pins import python_pins
from sharness_lint.lock.store import open_lock
from sharness_lint.outcome import Options
from sharness_lint.project.discovery import Discovery, Scope, Target
from sharness_lint.project.files import read_file, reason
from sharness_lint.project.paths import absolute, relative
from sharness_lint.project.workspace import Project, Workspace
from sharness_lint.python_text import PythonText
from sharness_lint.survey import Surveyor
from sharness_lint.tally import Tally
from sharness_lint.v0.literal import literal_faults


def check_json(name: str, piped: str | None) -> Tally:
    def check(project: Project, path: str) -> Tally:
        if piped is not None:
            project.tree.given[path] = piped.encode(errors="surrogateescape")
        scope = Scope(project)
        scope.targets[path] = Target(path, certain=project.settings.includes(path), locked=False)
        return Surveyor(scope, Options()).survey(for_lock=False).tally

    return _in_project(name, check)


def check_python(name: str, text: str, tree: ast.AST, lock_path: str | None) -> Tally:
    def check(project: Project, path: str) -> Tally:
        source, tally = PythonText(text), Tally()
        selection = Selector(project.settings, Choice()).selection(path)
        faults = list(literal_faults(tree, source, selection.selected))
        if pins := python_pins(tree, source):
            faults += _pin_faults(pins, project, lock_path)
        tally.add(path, faults, source, selection)
        return tally

    return _in_project(name, check)


def _in_project(name: str, check: Callable[[Project, str], Tally]) -> Tally:
    path, tally = absolute(name), Tally()
    try:
        project = Workspace().project(os.path.dirname(path))
        return tally if project.settings.excludes(path) else check(project, path)
    except UsageError as error:
        tally.add(path, [Fault(rules.INVALID_SETTINGS, str(error), "correct the settings")])
        return tally


def _pin_faults(pins: list[Pin], project: Project, lock_path: str | None) -> list[Fault]:
    try:
        approved = _named_lock(lock_path) if lock_path else _project_locks(project.root)
    except LockError as error:
        message = f"cannot check this pin against {relative(lock_path or project.lock_path)}"
        help = "run `sharness-lint lock --check`"
        return [Fault(error.fault.rule, f"{message}: {error}", help, span=pins[0].span)]
    return [fault for pin in pins if approved and (fault := approved.fault(pin))]


def _named_lock(path: str) -> Approved:
    try:
        return Approved(Lock(read_file(path, MAX_LOCK_BYTES)).hashes().items())
    except OSError as error:
        raise LockError(reason(error)) from error


@cache  # a process of flake8's is one run
def _project_locks(root: str) -> Approved | None:
    """As for the command: the project's own lock, and those of the projects inside it."""
    discovery = Discovery()
    discovery.add_folder(root)
    projects = [scope.project for scope in discovery.scopes()]
    locks = [open_lock(p) for p in projects if p.has_lock and p.settings.lock is not False]
    if not locks or projects[0].settings.lock is False:
        return None
    return Approved(item for lock in locks for item in lock.hashes().items())
