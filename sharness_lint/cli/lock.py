"""`sharness-lint lock`"""

import argparse
import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser, options_from
from sharness_lint.cli.check import check_with_progress
from sharness_lint.cli.console import Progress, paint_for, write
from sharness_lint.cli.results import is_for_people, print_findings, print_notes, print_run
from sharness_lint.core.change import gains_first
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.core.tally import Tally
from sharness_lint.core.text import counted, visible
from sharness_lint.engine import approve
from sharness_lint.engine.inventory import total
from sharness_lint.engine.ledgers import ledgers_after
from sharness_lint.engine.repin import Repinning, repin
from sharness_lint.engine.stock import Inventory
from sharness_lint.engine.unguarded import with_exclusions
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.disk import DiskTree
from sharness_lint.project.workspace import Workspace
from sharness_lint.project.writes import write_all
from sharness_lint.report import Context, concise, review_text
from sharness_lint.report.colour import Paint
from sharness_lint.report.concise import file_name


def main(arguments: Sequence[str]) -> int:
    about = "Write policies.lock for the project here (or at FOLDER) and for those inside it."
    parser = Parser("lock", "[FOLDER...]", about)
    parser.add_flag("--check", "write nothing: lint and verify, and fail if there is no lock")
    help = "with --check or --update-pins: hashes that the lock had at REV are stale pins too"
    parser.add_argument("--base", metavar="REV", help=help)
    parser.add_update_pins()
    parser.add_lint_options()
    parsed = parser.parse(arguments)
    if parsed.check and parsed.update_pins:
        parser.error("--check writes nothing, so it cannot be combined with --update-pins")
    discovery = Discovery(Workspace(DiskTree()))
    for operand in parsed.operands or ["."]:
        discovery.add_project(operand)
    if all(scope.project.lock_setting is False for scope in discovery.scopes):
        raise UsageError(f"{relative(discovery.scopes[0].settings.path)} has `lock = false`")
    if parsed.base is not None:
        from sharness_lint.project.revisions import repository, starting_point

        git = repository(discovery.tree, discovery.scopes[0].project.root, "--base")
        parsed.base = starting_point(git, parsed.base)
    if not parsed.check:
        return write_locks(discovery, parsed, by_hand=True)[0]
    run = check_with_progress(
        discovery, options_from(parsed)._replace(lock=True, sees_excluded=True)
    )
    return print_run(run, parsed, sys.stdout)


def write_locks(
    discovery: Discovery, parsed: argparse.Namespace, *, by_hand: bool
) -> tuple[int, list[str]]:
    """The exit status, and the files that were written."""
    with Progress() as progress:
        options = options_from(parsed)._replace(progress=progress)
        inventories, updates = approve.plan(discovery, options, even_empty=by_hand)
    stream = sys.stdout if is_for_people(parsed.format) else sys.stderr
    found, paint = total(inventories), paint_for(stream, parsed.color)
    if found.tally.errors:
        print_findings(found.tally.findings(), parsed, sys.stdout, parsed.format)
        write(stream, f"The lock was not written: {counted(found.tally.errors, 'error')}.\n")
        return 1, []
    repinning = Repinning([], {}, Tally())
    if parsed.update_pins or any(update.differences and update.old for update in updates):
        ledgers = ledgers_after(discovery, updates, options, with_staged=parsed.update_pins)
        repinning = repin(discovery, found, ledgers, options, move=parsed.update_pins)
    # Pins first: if the run is cut short, the lock on disk still knows their old hashes.
    done, failures = write_all(repinning.rewrites)
    if not failures:
        locks, failures = write_all([update.rewrite() for update in updates if update.needed])
        done += locks
    written = [rewrite.path for rewrite in done]
    for update in updates:
        if update.project.lock_path in written:
            write(stream, _account(update, inventories[update.project.root], paint))
        elif by_hand and not update.needed:
            write(stream, f"{file_name(update.project.lock_path)} is up to date.\n")
    if by_hand and not updates:
        write(stream, "No policies found.\n")
    write(stream, _pin_account(repinning, written, parsed.update_pins, paint))
    print_notes((*found.notes, *failures))
    return 2 if failures else 0, written


def _pin_account(repinning: Repinning, written: list[str], moving: bool, paint: Paint) -> str:
    moved = [(path, pins) for path, pins in repinning.counts.items() if path in written]
    text = "".join(f"Moved {counted(pins, 'pin')} in {file_name(path)}.\n" for path, pins in moved)
    if not repinning.stale.errors:
        return text
    stale = counted(repinning.stale.errors, "pin is", "pins are")
    can_move = not moving and any("--update-pins" in f.help for f in repinning.stale.findings())
    step = "run `sharness-lint lock --update-pins`" if can_move else "correct them by hand"
    places = concise.render(repinning.stale.findings(), Context(paint))
    return f"{text}{places}{stale} stale: {step}.\n"


def _account(update: approve.Update, found: Inventory, paint: Paint) -> str:
    """What the author is about to approve."""
    reviews = gains_first(with_exclusions(update.reviews(), found))
    damage = f"Replaced a damaged lock: {visible(update.damage)}.\n" if update.damage else ""
    policies = counted(len(update.entries), "policy", "policies")
    closing = f"Wrote {file_name(update.project.lock_path)} with {policies}."
    return f"{review_text.listing(reviews, paint)}{damage}{closing} {review_text.census(reviews)}\n"
