"""Keeping a partial `lock` from leaning on a ceiling that nobody has approved."""

import os
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from sharness_lint.core.change import GAINS
from sharness_lint.core.entry import Entry, Key
from sharness_lint.core.finding import Fault
from sharness_lint.core.paths import relative
from sharness_lint.core.tally import Tally
from sharness_lint.core.text import quoted
from sharness_lint.engine.inventory.detect import source_of
from sharness_lint.engine.inventory.guardrails import guard_of
from sharness_lint.formats.v0.compare import compare_grants
from sharness_lint.guardrails import rules
from sharness_lint.lock.store import approved_entries
from sharness_lint.project.settings.tables import Guardrail
from sharness_lint.project.workspace import Project, Workspace

if TYPE_CHECKING:
    from sharness_lint.engine.lock.plan import Update


def report_unapproved_ceilings(
    tally: Tally, workspace: Workspace, updates: "Sequence[Update]"
) -> None:
    """Report each policy that is being approved, and that its locked ceiling does not cover."""
    guard, tree = guard_of(workspace), workspace.tree
    planned = {u.project.root: {entry.key: entry for entry in u.entries} for u in updates}

    @cache
    def approved(project: Project) -> dict[Key, Entry]:
        return planned[project.root] if project.root in planned else approved_entries(tree, project)

    def leans_on_unapproved(entry: Entry, guardrail: Guardrail) -> bool:
        ceiling = None if guardrail.is_central else guard.ceiling(guardrail)
        project = ceiling and workspace.site(os.path.dirname(ceiling.path)).project
        if not (ceiling and project and project.is_locked):
            return False
        locked = approved(project).get(ceiling.entry.key)
        return is_raised(ceiling.entry, locked) and _exceeds(entry, locked)

    is_raised = cache(_exceeds)
    for entry in (d.new for update in updates for d in update.differences if d.new):
        for guardrail in workspace.site(os.path.dirname(entry.path)).guardrails(entry.path):
            if entry.grants() and leans_on_unapproved(entry, guardrail):
                tally.add(entry.path, [_fault(entry, guardrail)], source_of(tree, entry))


def _exceeds(entry: Entry, locked: Entry | None) -> bool:
    grants = entry.grants()
    return not (locked and grants) or compare_grants(locked.values, grants).verdict in GAINS


def _fault(entry: Entry, guardrail: Guardrail) -> Fault:
    ceiling = relative(guardrail.ceiling_path)
    message = f"{quoted(entry.id)} needs the ceiling {ceiling} as it is now, which is not approved"
    help = "its owner has to approve the ceiling first, or narrow this policy"
    return Fault(rules.ABOVE_CEILING, message, help, entry.id_pointer)
