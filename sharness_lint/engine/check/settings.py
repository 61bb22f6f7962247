"""The faults of a settings file itself, for an editor. A command stops on them with status 2."""

from contextlib import suppress

from sharness_lint.core.errors import SettingsError, UsageError
from sharness_lint.core.finding import Fault
from sharness_lint.engine.inventory.guardrails import guard_of
from sharness_lint.engine.options import rules_for
from sharness_lint.guardrails.exceptions import check_spelling
from sharness_lint.lock.verify import invalid_settings
from sharness_lint.project.settings.read import read_settings
from sharness_lint.project.trees.tree import Tree
from sharness_lint.project.workspace import Workspace


def settings_faults(tree: Tree, path: str, text: str) -> list[Fault]:
    try:
        if not (settings := read_settings(tree, path)):
            return []
        check_spelling(settings)
    except SettingsError as error:
        return [invalid_settings(error.problem, error.span)]
    per_file = [name for _, names in settings.per_file_ignores for name in names]
    faults = []
    for name in (*(settings.select or ()), *settings.extend_select, *settings.ignore, *per_file):
        try:
            rules_for(name, "in the settings")
        except UsageError as error:
            start = max(text.find(f'"{name}"'), text.find(f"'{name}'"), 0)
            faults.append(invalid_settings(str(error), (start, start + len(name) + 2)))
    with suppress(UsageError):  # the fault is in another settings file
        faults += guard_of(Workspace(tree)).unusable_ceilings(settings)
    return faults
