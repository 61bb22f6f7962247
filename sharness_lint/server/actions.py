"""Code actions: the engine's fixes, guesses that only a person may accept, and approval."""

import json
import os
import re
from collections.abc import Iterator, Sequence

from sharness_lint.core.errors import UsageError
from sharness_lint.core.finding import Finding
from sharness_lint.core.paths import relative
from sharness_lint.core.source import Edit, Fix, Span, removal
from sharness_lint.core.text import counted, escape_hidden
from sharness_lint.engine.options import Options
from sharness_lint.formats.v0 import advice_rules, rules
from sharness_lint.formats.v0.shape import REQUIRED
from sharness_lint.lock.rules import POLICY_CHANGED, POLICY_NOT_LOCKED
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.paths import work_near
from sharness_lint.project.workspace import Workspace
from sharness_lint.report.grouping import census
from sharness_lint.server.analysis import Analysis
from sharness_lint.server.diagnostics import diagnostic
from sharness_lint.server.documents import Json

QUICK_FIX, FIX_ALL = "quickfix", "source.fixAll.sharness-lint"
_NEEDLESS = (advice_rules.REDUNDANT_ENTRY, advice_rules.ENTRY_UNDER_WRITE)
_UNAPPROVED = (POLICY_CHANGED, POLICY_NOT_LOCKED)
_BLANKS = " \t\r\n"
APPROVE = "sharness-lint.approve"
_ERROR, _INFORMATION = 1, 3  # the protocol's types of message


def actions(analysis: Analysis, span: Span, only: list[str] | None, versioned: bool) -> list[Json]:
    document, positions = analysis.document, analysis.positions
    own = [f for f in analysis.findings if analysis.key_of(f.path) == analysis.key]
    found = []

    def is_wanted(kind: str) -> bool:
        return not only or any(f"{kind}.".startswith(f"{asked}.") for asked in only)

    def offer(kind: str, fix: Fix, **more: object) -> None:
        if is_wanted(kind) and (edits := positions.edits(fix.edits)):
            target = {"uri": document.uri, "version": document.version}
            changes = [{"textDocument": target, "edits": edits}]
            edit = {"documentChanges": changes} if versioned else {"changes": {document.uri: edits}}
            found.append({"title": fix.title, "kind": kind, "edit": edit, **more})

    for finding in own:
        if finding.span[0] <= span[1] and span[0] <= finding.span[1]:
            for fix in [finding.fix] if finding.fix else _guesses(analysis, finding):
                shown = [diagnostic(finding, positions)]
                offer(QUICK_FIX, fix, diagnostics=shown, isPreferred=bool(finding.fix))
    if is_wanted(QUICK_FIX) and any(finding.rule in _UNAPPROVED for finding in own):
        title = f"Approve {escape_hidden(os.path.basename(analysis.key))} as it is saved"
        command = {"title": title, "command": APPROVE, "arguments": [document.uri]}
        found.append({"title": title, "kind": QUICK_FIX, "command": command, "isPreferred": False})
    # Findings stop at a hundred, and a policy's own list does not.
    fixes = [f.fix for f in analysis.file.errors] if analysis.is_policy else [f.fix for f in own]
    safe = tuple(edit for fix in fixes if fix and fix.safety == "safe" for edit in fix.edits)
    offer(FIX_ALL, Fix("Make all safe fixes", "safe", safe))
    return found


def _guesses(analysis: Analysis, finding: Finding) -> Iterator[Fix]:
    text, (start, end) = analysis.positions.text, finding.span
    if finding.rule is rules.MISSING_KEY and (key := finding.wanted):
        inside = text[start + 1 : end - 1]
        gap = inside[: len(inside) - len(inside.lstrip(_BLANKS))]
        member = f'"{key}": {REQUIRED.get(key, "[]")}'
        added = f"{gap}{member},{'' if gap else ' '}" if gap != inside else member
        yield Fix(f"Add {member}", "unsafe", (Edit(start + 1, start + 1, added),))
    elif finding.wanted:
        yield from _respelling(analysis, finding, finding.wanted)
    elif finding.rule in _NEEDLESS:
        before, after = text[:start].rstrip(_BLANKS), text[end:].lstrip(_BLANKS)
        if after.startswith(","):
            end = len(text) - len(after[1:].lstrip(_BLANKS))
        elif before.endswith(","):
            start = len(before) - 1
        yield removal("Remove this entry", (start, end), "unsafe")


def _respelling(analysis: Analysis, finding: Finding, name: str) -> Iterator[Fix]:
    written = analysis.positions.text[slice(*finding.span)]
    if finding.rule is rules.UNKNOWN_KEY:
        scan = analysis.file.scan
        pointer = next((p for p, span in scan.key_spans.items() if span == finding.span), None)
        if pointer and (*pointer[:-1], name) not in scan.key_spans:
            yield Fix(f'Write "{name}"', "unsafe", (Edit(*finding.span, json.dumps(name)),))
    elif word := re.fullmatch(r"""(["']?)[\w.-]+\1""", written):
        yield Fix(f'Write "{name}"', "unsafe", (Edit(*finding.span, word[1] + name + word[1]),))


def approve_saved(path: str, folders: Sequence[str], options: Options) -> Json:
    """Do what `lock FILE` does: the server's only write. Returns the message to show."""
    from sharness_lint.engine.lock.selection import Request
    from sharness_lint.engine.lock.write import approve

    work_near(path, folders)
    discovery = Discovery(Workspace())
    try:
        discovery.add_project(path := discovery.locate(path))
        approval = approve(discovery, Request([], [path]), options)
    except UsageError as error:
        return _message(_ERROR, f"Not approved: {error}")
    finally:
        discovery.tree.repos.release()
    obstacles = [finding.message for finding in approval.plan.obstacles.findings()]
    if problems := [*obstacles, *approval.failures]:
        return _message(_ERROR, f"Not approved: {problems[0]}")
    reviews = [review for own in approval.reviews.values() for review in own]
    text = f"Approved {relative(path)} as it is saved. {census(reviews)}"
    if stale := approval.pins.stale.errors:
        text += f" {counted(stale, 'pin is', 'pins are')} stale: run `sharness-lint lock --check`."
    return _message(_INFORMATION, text)


def _message(kind: int, text: str) -> Json:
    return {"type": kind, "message": escape_hidden(text).replace("](", "] (")}  # and no link
