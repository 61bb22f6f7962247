"""One named policy, for the commands that want its content and not a verdict on a project."""

import sys

from sharness_lint.cli.arguments import Parsed, options_from
from sharness_lint.cli.operands import disk_with, read_stdin
from sharness_lint.cli.results import print_findings, print_notes
from sharness_lint.core.entry import Entry
from sharness_lint.engine.hash import examine_file
from sharness_lint.engine.inventory.model import Inventory
from sharness_lint.project.paths import absolute


def examine(operand: str, parsed: Parsed, *, for_review: bool = False) -> Entry | None:
    """The entry of a file, or None if it is refused."""
    tree = disk_with({absolute("-"): read_stdin()} if operand == "-" else {}, [operand])
    found = examine_file(tree, operand, options_from(parsed), for_review=for_review)
    return only_entry(found, parsed)


def only_entry(found: Inventory, parsed: Parsed) -> Entry | None:
    """The entry, unless there are errors. Findings and notes go to standard error."""
    print_findings(found.tally.findings(), parsed, sys.stderr)
    print_notes(found.notes)
    return found.entries[0] if found.entries and not found.tally.errors else None
