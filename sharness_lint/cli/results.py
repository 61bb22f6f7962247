"""Printing the findings of a run, and its summary."""

import argparse
import sys
from collections.abc import Sequence
from typing import TextIO

from sharness_lint import __version__
from sharness_lint.cli.console import complain, paint_for, write
from sharness_lint.engine import Run
from sharness_lint.findings import Finding
from sharness_lint.outcome import Survey
from sharness_lint.report.colour import Paint
from sharness_lint.tally import SHOWN_PER_FILE
from sharness_lint.text import counted, visible

TEXT_FORMATS = ("full", "concise")


def print_findings(
    findings: Sequence[Finding], parsed: argparse.Namespace, stream: TextIO, format: str = "full"
) -> None:
    if format in TEXT_FORMATS and not findings:
        return
    write(stream, _render(findings, format, parsed, paint_for(stream, parsed.color)))


def _render(
    findings: Sequence[Finding], format: str, parsed: argparse.Namespace, paint: Paint
) -> str:
    from sharness_lint.report import concise, full, json

    if format == "full":
        return full.render(findings, paint)
    if format == "concise":
        return concise.render(findings, paint)
    if format == "json":
        return json.render(findings, getattr(parsed, "unsafe_fixes", False))

    from sharness_lint.report import github, gitlab, sarif

    if format == "sarif":
        return sarif.render(findings, __version__)
    return github.render(findings) if format == "github" else gitlab.render(findings)


def print_run(run: Run, parsed: argparse.Namespace, stream: TextIO, *, quiet: bool = False) -> int:
    """Returns the exit status. A quiet run says nothing unless there is something to say."""
    findings = run.tally.findings()
    print_findings(findings, parsed, stream, parsed.format)
    print_troubles(run)
    unseen = run.fixed or run.skipped or len(findings) < run.tally.errors + run.tally.warnings
    if parsed.format == "concise":  # it has no help lines, but the lock's steps are not guessable
        steps = dict.fromkeys(f.help for f in findings if f.rule.code.startswith("PBP40"))
        write(stream, "".join(f"help: {visible(step)}\n" for step in steps))
    if parsed.format in TEXT_FORMATS:
        if not quiet or findings or unseen:
            write(stream, summary(run, findings) + "\n")
    elif unseen or not (quiet or run.policies):
        write(sys.stderr, summary(run, findings) + "\n")
    return 2 if run.failures else int(run.failed)


def print_troubles(survey: Survey) -> None:
    for line in dict.fromkeys((*survey.notes, *survey.failures)):
        complain(line)


def summary(run: Run, findings: Sequence[Finding]) -> str:
    tally, policies = run.tally, counted(len(run.policies), "policy", "policies")
    totals = [(tally.errors, "error"), (tally.warnings, "warning")]
    found = " and ".join(counted(*total) for total in totals if total[0])
    if run.policies:
        opening = f"Checked {policies}{' against the lock' if run.locks else ''}"
        opening += f": {found or 'no problems'}"
    else:
        opening = "No policies found" + (f"; {found}" if found else "")
    remarks = [
        (tally.errors + tally.warnings - len(findings), f"not shown, past {SHOWN_PER_FILE} a file"),
        (sum(f.fix == "safe" for f in findings), "fixable with --fix"),
        (sum(f.fix == "unsafe" for f in findings), "fixable with --fix --unsafe-fixes"),
        (tally.suppressed, "suppressed"),
        (len(run.fixed), "rewritten"),
        (len(run.previews), "would be rewritten"),
        (len(run.skipped), "skipped as a level 3 to 5 document or profile template"),
    ]
    asides = "; ".join(f"{number:,} {remark}" for number, remark in remarks if number)
    return f"{opening} ({asides})." if asides else f"{opening}."
