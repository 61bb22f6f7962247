"""Writing the locks and moving the pins, and telling the author what was approved."""

import sys

from sharness_lint.cli.arguments import Parsed
from sharness_lint.cli.console import Progress, paint_for, write
from sharness_lint.cli.results import is_for_people, print_findings, print_notes
from sharness_lint.core.change import gains_first
from sharness_lint.core.tally import Tally
from sharness_lint.core.text import counted, visible
from sharness_lint.engine.inventory.model import Inventory
from sharness_lint.engine.inventory.take import total
from sharness_lint.engine.lock.plan import Update, plan
from sharness_lint.engine.lock.selection import Request
from sharness_lint.engine.options import Options
from sharness_lint.engine.pins.known_hashes import hashes_after
from sharness_lint.engine.pins.stale import PinUpdate, repin
from sharness_lint.engine.review.unguarded import with_exclusions
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.writes import write_all
from sharness_lint.report import Context, concise, review_text
from sharness_lint.report.colour import Paint
from sharness_lint.report.concise import file_name


def write_locks(
    discovery: Discovery, request: Request, parsed: Parsed, options: Options
) -> tuple[int, list[str]]:
    """The exit status, and the files that were written."""
    by_hand = options.hook is None
    with Progress() as progress:
        watched = options._replace(progress=progress)
        inventories, updates, obstacles = plan(discovery, request, watched, even_empty=by_hand)
    stream = sys.stdout if is_for_people(parsed.format) else sys.stderr
    found, paint = total(inventories), paint_for(stream, parsed.color)
    if obstacles.errors:
        print_findings(obstacles.findings(), parsed, sys.stdout, parsed.format)
        write(stream, f"The lock was not written: {counted(obstacles.errors, 'error')}.\n")
        return 1, []
    rewrites = [update.rewrite() for update in updates if update.needed]
    pins = PinUpdate([], {}, Tally(), [])
    if parsed.update_pins or any(update.differences and update.old for update in updates):
        projects = hashes_after(discovery, updates, options, with_staged=parsed.update_pins)
        pins = repin(discovery, found, projects, options, move=parsed.update_pins)
    # Pins first: if the run is cut short, the lock on disk still knows their old hashes.
    moved, failures = write_all(pins.rewrites)
    locks, failures = ([], failures) if failures else write_all(rewrites)
    written = [rewrite.path for rewrite in (*moved, *locks)]
    for update in updates:
        if update.project.lock_path in written:
            write(stream, _account(update, inventories[update.project.root], paint))
        elif by_hand and not update.needed and update.chosen != set():
            subject = "is up to date" if update.chosen is None else "already approves that"
            write(stream, f"{file_name(update.project.lock_path)} {subject}.\n")
    if by_hand and not updates:
        write(stream, "No policies found.\n")
    write(stream, _pin_account(pins, written, paint))
    new, git = [lock.path for lock in locks], discovery.tree.git(discovery.scopes[0].project.root)
    if by_hand and new and git and git.ignores(new):
        command = options.commands.stage(discovery.tree, new)
        found.notes.append(f"git ignores the lock; commit it with `{command}`")
    print_notes((*found.notes, *failures))
    return 2 if failures else 0, written


def _pin_account(pins: PinUpdate, written: list[str], paint: Paint) -> str:
    moved = [(path, pins) for path, pins in pins.counts.items() if path in written]
    text = "".join(f"Moved {counted(pins, 'pin')} in {file_name(path)}.\n" for path, pins in moved)
    if not pins.stale.errors:
        return text
    stale = counted(pins.stale.errors, "pin is", "pins are")
    commands = ", ".join(f"`{command}`" for command in dict.fromkeys(pins.commands))
    places = concise.render(pins.stale.findings(), Context(paint))
    step = visible(f"run {commands}") if commands else "correct them by hand"
    return f"{text}{places}{stale} stale: {step}.\n"


def _account(update: Update, found: Inventory, paint: Paint) -> str:
    """What the author has approved. Of a first lock, only the risky grants."""
    reviews = gains_first(with_exclusions(update.reviews(), found))
    policies = counted(len(update.entries), "policy", "policies")
    closing = f"Wrote {file_name(update.project.lock_path)} with {policies}."
    if update.old is None:
        risky = sum(review.has_risky_gain for review in reviews)
        count = f"{counted(risky, 'has', 'have')} risky grants." if risky else "No risky grants."
        return f"{review_text.risk_listing(reviews, paint)}{closing} {count}\n"
    damage = f"Replaced a damaged lock: {visible(update.damage)}.\n" if update.damage else ""
    return f"{review_text.listing(reviews, paint)}{damage}{closing} {review_text.census(reviews)}\n"
