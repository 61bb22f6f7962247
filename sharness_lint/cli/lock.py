"""`sharness-lint lock`"""

import argparse
import sys
from collections.abc import Sequence

from sharness_lint import approval, engine
from sharness_lint.cli.arguments import Parser, options_from
from sharness_lint.cli.console import Progress, paint_for, write
from sharness_lint.cli.results import TEXT_FORMATS, print_findings, print_run, print_troubles
from sharness_lint.errors import UsageError
from sharness_lint.lock.review import gains_first, review
from sharness_lint.project.discovery import Discovery, Scope
from sharness_lint.project.paths import relative
from sharness_lint.repinning import Repinning
from sharness_lint.report import concise, review_text
from sharness_lint.report.colour import Paint
from sharness_lint.report.concise import file_name
from sharness_lint.text import counted, visible


def main(arguments: Sequence[str]) -> int:
    about = "Write policies.lock for the project here (or at FOLDER) and for those inside it."
    parser = Parser("lock", "[FOLDER...]", about)
    parser.add_flag("--check", "write nothing: lint and verify, and fail if there is no lock")
    parser.add_update_pins()
    parser.add_lint_options()
    parsed = parser.parse(arguments)
    if parsed.check and parsed.update_pins:
        parser.error("--check writes nothing, so it cannot be combined with --update-pins")
    discovery = Discovery()
    for operand in parsed.operands or ["."]:
        discovery.add_project(operand)
    scopes = discovery.scopes()
    if not with_lock(scopes):
        raise UsageError(f"{relative(scopes[0].project.settings.path)} has `lock = false`")
    if not parsed.check:
        return write_locks(scopes, parsed, by_hand=True)[0]
    with Progress() as progress:
        run = engine.check(scopes, options_from(parsed)._replace(lock=True, progress=progress))
    return print_run(run, parsed, sys.stdout)


def with_lock(scopes: Sequence[Scope]) -> list[Scope]:
    return [scope for scope in scopes if scope.project.settings.lock is not False]


def write_locks(
    scopes: Sequence[Scope], parsed: argparse.Namespace, *, by_hand: bool
) -> tuple[int, list[str]]:
    """The exit status, and the files that were written."""
    with Progress() as progress:
        options = options_from(parsed)._replace(progress=progress)
        survey, updates = approval.plan(with_lock(scopes), options, even_empty=by_hand)
    stream = sys.stdout if parsed.format in TEXT_FORMATS else sys.stderr
    if survey.tally.errors:
        print_findings(survey.tally.findings(), parsed, sys.stdout, parsed.format)
        write(stream, f"The lock was not written: {counted(survey.tally.errors, 'error')}.\n")
        return 1, []
    # Pins first: if the run is cut short, the lock on disk still knows their old hashes.
    repinning = Repinning(updates, survey, move=parsed.update_pins)
    if parsed.update_pins or any(update.differences and update.old for update in updates):
        repinning.run(scopes, options.choice)
    written = list(repinning.moved)
    for update in [] if survey.failures else updates:
        if update.needed and approval.write(update, survey):
            written.append(update.project.lock_path)
            write(stream, _account(update, paint_for(stream, parsed.color)))
        elif by_hand and not update.needed:
            write(stream, f"{file_name(update.project.lock_path)} is up to date.\n")
    if by_hand and not updates:
        write(stream, "No policies found.\n")
    write(stream, _pin_account(repinning, parsed.update_pins, paint_for(stream, parsed.color)))
    print_troubles(survey)
    return 2 if survey.failures else 0, written


def _pin_account(repinning: Repinning, moving: bool, paint: Paint) -> str:
    moved = repinning.moved.items()
    text = "".join(f"Moved {counted(pins, 'pin')} in {file_name(path)}.\n" for path, pins in moved)
    if not repinning.stale.errors:
        return text
    stale = counted(repinning.stale.errors, "pin is", "pins are")
    step = "correct them by hand" if moving else "run `sharness-lint lock --update-pins`"
    return f"{text}{concise.render(repinning.stale.findings(), paint)}{stale} stale: {step}.\n"


def _account(update: approval.Update, paint: Paint) -> str:
    """What the author is about to approve."""
    reviews = gains_first(map(review, update.differences))
    damage = f"Replaced a damaged lock: {visible(update.damage)}.\n" if update.damage else ""
    policies = counted(len(update.entries), "policy", "policies")
    closing = f"Wrote {file_name(update.project.lock_path)} with {policies}."
    return f"{review_text.listing(reviews, paint)}{damage}{closing} {review_text.census(reviews)}\n"
