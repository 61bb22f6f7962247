"""`sharness-lint ci`"""

import os
import sys
from collections.abc import Container, Sequence
from contextlib import nullcontext

from sharness_lint.cli.arguments import Parsed, Parser, options_from
from sharness_lint.cli.console import paint_for, say
from sharness_lint.cli.results import print_run
from sharness_lint.core.finding import Finding
from sharness_lint.core.text import counted, shell_word
from sharness_lint.engine.ci.commits import read_event, service_of
from sharness_lint.engine.ci.run import Outcome, run_job
from sharness_lint.project.git.command import trusting_checkout
from sharness_lint.project.paths import repository_paths
from sharness_lint.project.workspace import CENTRAL_VARIABLE
from sharness_lint.report import Context, advice, markdown, render_findings, review_text

_SUMMARY_BYTES = 1 << 20  # GitHub drops a longer one
_ANNOTATIONS = 50  # of each severity. GitHub shows ten, and lists fifty for a job
_REPORTED_GAINS = 1000


def _parse(arguments: Sequence[str]) -> Parsed:
    about = (
        "Verify the lock and the pins, and review the change. On GitHub and GitLab the base and\n"
        "the head come from the event, and git fetches what a shallow clone lacks."
    )
    parser = Parser("ci", "", about)
    parser.add("--base", metavar="REV", help="compare with this revision")
    parser.add_gate()
    parser.add("--code-quality", metavar="FILE", help="write GitLab's report here")
    parser.add_flag("--strict", "warnings fail the run")
    parsed = parser.parse_options(arguments, "run it in the project's folder")
    parsed.format = "full"
    return parsed


def main(arguments: Sequence[str]) -> int:
    parsed, service = _parse(arguments), service_of(os.environ)
    marks = _REPORTED_GAINS if parsed.code_quality else _ANNOTATIONS
    with trusting_checkout() if service else nullcontext():
        event = read_event(os.environ)
        outcome = run_job(event, parsed.base, parsed.fail_on, options_from(parsed), marks)
    found, paint = outcome.checked.found, paint_for(sys.stdout, parsed.color)
    reviews, failures = outcome.reviews or [], _failures(outcome, parsed.fail_on)
    checked = outcome.checked._replace(failed=bool(failures))
    print_run(checked, parsed, sys.stdout, quiet=bool(failures), told=reviews)
    listing = review_text.listing(reviews, paint)
    say(f"\n{listing}" if found.tally.findings() or not failures else listing)
    findings = [*outcome.gains, *found.tally.findings()]
    context = Context(paint, repository_path=repository_paths())
    if service == "github":
        say(render_findings("github", _annotated(findings, outcome.changed), context))
        _write_summary(outcome, failures)
    if parsed.code_quality:
        with open(parsed.code_quality, "w", encoding="utf-8") as report:
            report.write(render_findings("gitlab", findings, context))
    closing = "".join(f"{line}\n" for line in failures or [_passed(outcome)])
    help = advice.help_for(reviews, parsed.fail_on, outcome.workspace.settings_file)
    say(closing + (_to_see_them(outcome, parsed) if outcome.checked.failed else "") + help)
    return int(bool(failures))


def _failures(outcome: Outcome, fail_on: str | None) -> list[str]:
    lines, tally = [], outcome.checked.found.tally
    if outcome.checked.failed:
        count = counted(tally.errors or tally.warnings, "error" if tally.errors else "warning")
        is_unreviewed = outcome.base is not None and outcome.reviews is None
        lines.append(f"Failed: {count}{', so the change could not be reviewed' * is_unreviewed}.")
    if count := advice.count_of(outcome.reviews or (), fail_on):
        lines.append(f"Failed: {count}.")
    return lines


def _passed(outcome: Outcome) -> str:
    if outcome.base is None:
        return "Passed. There is no base, so nothing was reviewed."
    if count := advice.count_of(outcome.reviews or (), "risky"):
        return f"Passed, with {count} let through. `--fail-on risky` would fail."
    return "Passed."


def _to_see_them(outcome: Outcome, parsed: Parsed) -> str:
    command = "sharness-lint lock --check"
    command += f" --base {shell_word(outcome.base)}" if outcome.base else ""
    command += " --strict" if parsed.strict else ""
    command += " --guardrails FILE" if os.environ.get(CENTRAL_VARIABLE) else ""
    help = "help: follow the help under each. To see them on your machine, run"
    return f"{help}\n      `{command}`\n"


def _annotated(findings: Sequence[Finding], changed: Container[str]) -> list[Finding]:
    ordered = sorted(findings, key=lambda finding: finding.path not in changed)
    errors, warnings = ([f for f in ordered if f.rule.severity == s] for s in ("error", "warning"))
    return errors[:_ANNOTATIONS] + warnings[:_ANNOTATIONS]


def _write_summary(outcome: Outcome, failures: list[str]) -> None:
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    text = "".join(f"**{line}**\n\n" for line in failures)
    with open(path, "ab") as summary:
        if outcome.reviews is not None:
            room = _SUMMARY_BYTES - summary.tell() - len(text)
            text += markdown.render(outcome.reviews, len(outcome.checked.found.excluded), room)
        summary.write(text.encode(errors="backslashreplace"))
