"""Printing the findings of a run, and its summary."""

import os
import sys
from collections.abc import Container, Sequence
from functools import partial
from typing import TextIO

from sharness_lint.cli.arguments import Parsed
from sharness_lint.cli.console import complain, paint_for, write
from sharness_lint.core.change import PolicyReview
from sharness_lint.core.finding import SHOWN_PER_FILE, Finding
from sharness_lint.core.paths import file_name
from sharness_lint.core.text import all_counted, counted, visible
from sharness_lint.engine.check.run import Checked
from sharness_lint.engine.inventory.model import UNSEARCHED
from sharness_lint.lock.rules import MENDED_BY_LOCK
from sharness_lint.project.parallel import map_batches
from sharness_lint.project.paths import repository_paths
from sharness_lint.report import Context, is_for_people, render_findings

_NAME_THE_LOCK = "Name policies.lock too, and each file whose pin has moved."
Remark = tuple[int, str]  # a count for the summary, and what it counts


def print_findings(
    findings: Sequence[Finding], parsed: Parsed, stream: TextIO, format: str = "full"
) -> None:
    if findings or not is_for_people(format):
        unsafe_fixes = getattr(parsed, "unsafe_fixes", False)
        context = Context(paint_for(stream, parsed.color), unsafe_fixes, repository_paths())
        render = partial(render_findings, format, context=context)
        if is_for_people(format):  # one finding after another, so batches add up
            write(stream, "".join(map_batches(render, findings)))
        else:
            write(stream, render(findings))


def print_run(
    run: Checked,
    parsed: Parsed,
    stream: TextIO,
    done: Remark = (0, ""),
    *,
    quiet: bool = False,
    batch: Container[str] | None = None,
    told: Sequence[PolicyReview] = (),
) -> int:
    """Print a run and return its status. A quiet one says nothing unless there is news.

    One `batch` of a runner's files shows only its own findings, and still fails on all of them.
    What the reviews in `told` will say is left out.
    """
    found = run.found
    found.tally.merge(found.reminders)
    everywhere = found.tally.findings()
    findings = [f for f in everywhere if batch is None or f.path in batch]
    if quiet and is_for_people(parsed.format):  # the errors are what stays on the screen
        findings.sort(key=lambda finding: finding.rule.severity == "error")
    print_findings(_untold(findings, told) if told else findings, parsed, stream, parsed.format)
    complain(*found.notes)
    hidden = found.tally.errors + found.tally.warnings - len(everywhere)
    # What the findings alone do not tell.
    news = [
        (hidden, f"not shown, past {SHOWN_PER_FILE} a file"),
        (len(everywhere) - len(findings), "in other files, which `lock --check` lists too"),
        done,
        (len(found.unread), f"unread, such as {file_name(min(found.unread, default='.'))}"),
        (len(found.paths(UNSEARCHED)), "could not be searched for policies and pins"),
        (len(found.excluded), "left out by `exclude`"),
    ]
    has_news = any(number for number, _ in news)
    if parsed.format == "concise":  # it has no help lines, but the lock's steps are not guessable
        steps = dict.fromkeys(f.help for f in findings if f.rule in MENDED_BY_LOCK)
        lines = (f"help: {visible(step)}\n" for step in steps if "`" in step or not quiet)
        write(stream, "".join(lines))
    if is_for_people(parsed.format):
        if not quiet or findings or has_news:
            write(stream, _summary(run, findings, news))
    elif has_news or not (quiet or found.policies()):
        write(sys.stderr, _summary(run, findings, news))
    if run.remedy:
        line = f"To approve this commit's changes, run `{visible(run.remedy)}`\n"
        if "next-index" in os.environ.get("GIT_INDEX_FILE", ""):  # as in `git commit a.json`
            line = f"This commit takes only the named files. {_NAME_THE_LOCK}\n{line}"
        write(stream if is_for_people(parsed.format) else sys.stderr, line)
    return int(run.failed)


def _untold(findings: Sequence[Finding], reviews: Sequence[PolicyReview]) -> list[Finding]:
    """Without the warnings that are risks in the reviews, and without any list of changes."""
    risks = {
        (review.path, change.at[1] if change.at else review.line, risk.rule)
        for review in reviews
        for change in review.changes
        for risk in change.risks
        if risk.rule.severity == "warning"
    }
    return [f._replace(changes=()) for f in findings if (f.path, f.line, f.rule) not in risks]


def _summary(run: Checked, findings: Sequence[Finding], news: list[Remark]) -> str:
    tally, policies = run.found.tally, len(run.found.policies())
    problems = all_counted((tally.errors, "error", ""), (tally.warnings, "warning", ""))
    if policies:
        opening = f"Checked {counted(policies, 'policy', 'policies')}"
        opening += " against the lock" if run.met_lock else ""
        opening += f": {problems}" if problems else "" if run.failed else ": no problems"
    else:
        opening = "No policies found" + (f"; {problems}" if problems else "")
    remarks = [
        (sum(f.fixable == "safe" for f in findings), "fixable with --fix"),
        (sum(f.fixable == "unsafe" for f in findings), "fixable with --fix --unsafe-fixes"),
        (tally.suppressed, "suppressed"),
        *news,
    ]
    asides = "; ".join(f"{number:,} {remark}" for number, remark in remarks if number)
    return f"{opening} ({asides}).\n" if asides else f"{opening}.\n"
