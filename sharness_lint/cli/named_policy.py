"""One named policy, for the commands that want its content and not a verdict on a project."""

import sys

from sharness_lint.cli.arguments import Parsed, options_from
from sharness_lint.cli.operands import disk_with, read_stdin
from sharness_lint.cli.results import print_findings, print_notes
from sharness_lint.core.entry import Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory.take import take_inventory, total
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.paths import absolute
from sharness_lint.project.workspace import Workspace


def examine(operand: str, parsed: Parsed, *, for_review: bool = False) -> Entry | None:
    """The entry of a file, or None if it is refused. Findings go to standard error."""
    tree = disk_with({absolute("-"): read_stdin()} if operand == "-" else {}, [operand])
    discovery = Discovery(Workspace(tree))
    path = discovery.locate(operand)
    if not tree.kind(path) or discovery.is_folder(path):
        raise UsageError(f"{operand}: no such file")
    discovery.add_alone(path)
    options = options_from(parsed)._replace(advice=not for_review, named_levels=for_review)
    # A review prints a bundle's rules, so it reads only those that a lock may hold.
    found = total(take_inventory(discovery, options, lambda s: for_review and bool(s.bundles)))
    print_findings(found.tally.findings(), parsed, sys.stderr)
    print_notes(found.notes)
    return found.entries[0] if found.entries and not found.tally.errors else None
