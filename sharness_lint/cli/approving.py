"""Approving policies for `lock` and for the hook, and telling the author what that did."""

import os
import sys

from sharness_lint.cli.arguments import Parsed
from sharness_lint.cli.console import complain, paint_for, write
from sharness_lint.cli.results import print_findings
from sharness_lint.core.change import PolicyReview
from sharness_lint.core.paths import file_name, relative
from sharness_lint.core.text import counted, visible
from sharness_lint.engine.lock.plan import Update
from sharness_lint.engine.lock.selection import Request
from sharness_lint.engine.lock.write import Approval, approve, stage
from sharness_lint.engine.options import Options
from sharness_lint.engine.pins.stale import PinUpdate
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.report import Context, Paint, is_for_people, review_text
from sharness_lint.report.advice import count_of
from sharness_lint.report.terminal import as_concise

_NO_SUCCESSOR = "edit by hand, or add `--base main` if the new lock is already committed"


def lock_by_hand(
    discovery: Discovery, projects: list[str], paths: list[str], parsed: Parsed, options: Options
) -> int:
    """Returns the exit status."""
    request = Request(projects, paths, parsed.id, parsed.update_pins)
    approval = approve(discovery, request, options)
    status = _print(approval, parsed, by_hand=True)
    if parsed.add and not status:
        for path in stage(DiskTree().require_git(os.getcwd(), "--add"), approval):
            complain(f"{relative(path)} has a conflict, so it is not staged; resolve it first")
    return status


def lock_in_hook(discovery: Discovery, parsed: Parsed, options: Options) -> tuple[int, list[str]]:
    """The exit status, and the files that were written."""
    request = Request(discovery.folders[:1], moves_pins=parsed.update_pins)
    approval = approve(discovery, request, options)
    return _print(approval, parsed, by_hand=False), approval.written


def _print(approval: Approval, parsed: Parsed, *, by_hand: bool) -> int:
    (head, updates, obstacles), pins, written, failures, reviews = approval
    stream = sys.stdout if is_for_people(parsed.format) else sys.stderr
    paint = paint_for(stream, parsed.color)
    if obstacles.errors:
        print_findings(obstacles.findings(), parsed, sys.stdout, parsed.format)
        write(stream, f"The lock was not written: {counted(obstacles.errors, 'error')}.\n")
        return 1
    for update in updates:
        if update.project.lock_path in written:
            write(stream, _account(update, reviews[update.project.lock_path], paint))
        elif by_hand and not update.needed and update.chosen != set():
            subject = "is up to date" if update.chosen is None else "already approves that"
            write(stream, f"{file_name(update.project.lock_path)} {subject}.\n")
    if by_hand and not updates:
        write(stream, "No policies found.\n")
    write(stream, _pin_account(pins, written, paint, has_base=bool(vars(parsed).get("base"))))
    complain(*head.found.notes, *failures)
    return 2 if failures else 0


def _pin_account(pins: PinUpdate, written: list[str], paint: Paint, *, has_base: bool) -> str:
    moved = [(path, pins) for path, pins in pins.counts.items() if path in written]
    text = "".join(f"Moved {counted(pins, 'pin')} in {file_name(path)}.\n" for path, pins in moved)
    if pins.records:
        hashes = counted(sum(pins.records.values()), "old hash", "old hashes")
        text += f"Left {hashes} alone in records, such as {file_name(min(pins.records))}.\n"
    if not pins.stale.errors:
        return text
    stale = counted(pins.stale.errors, "pin is", "pins are")
    commands = ", ".join(f"`{command}`" for command in dict.fromkeys(pins.commands))
    places = as_concise(pins.stale.findings(), Context(paint))
    step = visible(f"run {commands}") if commands else "edit by hand" if has_base else _NO_SUCCESSOR
    return f"{text}{places}{stale} stale: {step}.\n"


def _account(update: Update, reviews: list[PolicyReview], paint: Paint) -> str:
    """What the author has approved. Of a first lock, only the risky grants."""
    policies = counted(len(update.entries), "policy", "policies")
    closing = f"Wrote {file_name(update.project.lock_path)} with {policies}."
    if update.old is None:
        risky = sum(review.has_risky_gain for review in reviews)
        verdict = f"{counted(risky, 'has', 'have')} risky grants." if risky else "No risky grants."
        return f"{review_text.risk_listing(reviews, paint)}{closing} {verdict}\n"
    damage = f"Replaced a damaged lock: {visible(update.damage)}.\n" if update.damage else ""
    approved = f" That approves {count}." if (count := count_of(reviews, "risky")) else ""
    return f"{review_text.listing(reviews, paint)}{damage}{closing}{approved}\n"
