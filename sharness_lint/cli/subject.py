"""One named policy, for the commands that want its content and not a verdict on a project."""

import argparse
import sys

from sharness_lint.cli.arguments import options_from, read_stdin
from sharness_lint.cli.results import print_findings, print_notes
from sharness_lint.core.entry import Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory import take_inventory, total
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.disk import DiskTree
from sharness_lint.project.overlay import OverlayTree
from sharness_lint.project.paths import absolute
from sharness_lint.project.workspace import Workspace


def examine(
    operand: str, parsed: argparse.Namespace, *, advice: bool = True, levels: bool = False
) -> Entry | None:
    """The entry of a file, or None if it is refused. Findings go to standard error."""
    path = absolute(operand)
    tree = OverlayTree(DiskTree(), {path: read_stdin()} if operand == "-" else {})
    discovery = Discovery(Workspace(tree))
    if not tree.kind(path) or discovery.is_folder(path):
        raise UsageError(f"{operand}: no such file")
    discovery.add_alone(path)
    options = options_from(parsed)._replace(advice=advice, named_levels=levels)
    found = total(take_inventory(discovery, options, for_lock=lambda _: False))
    print_findings(found.tally.findings(), parsed, sys.stderr)
    print_notes(found.notes)
    return found.entries[0] if found.entries and not found.tally.errors else None
