"""One named policy, for the commands that want its content and not a verdict on a project."""

import sys

from sharness_lint.cli.arguments import Parsed, options_from
from sharness_lint.cli.console import complain
from sharness_lint.cli.operands import disk_with, read_stdin
from sharness_lint.cli.results import print_findings, print_notes
from sharness_lint.core.entry import Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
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
    if len(found.entries) > 1:
        problem = f"{relative(found.entries[0].path)} holds {len(found.entries)} policies"
        raise UsageError(f"{problem}; `sharness-lint list` shows the hash of each")
    if not (found.entries or found.tally.errors or found.notes):
        complain("the file holds no policy that can be read")
    return found.entries[0] if found.entries and not found.tally.errors else None
