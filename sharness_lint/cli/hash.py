"""`sharness-lint hash`"""

import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parsed, Parser, disk_with, options_from, read_stdin
from sharness_lint.cli.console import complain, say
from sharness_lint.cli.results import print_findings
from sharness_lint.core.entry import Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.core.text import word
from sharness_lint.engine.hash import examine_file, locked_entry
from sharness_lint.engine.inventory.model import Inventory
from sharness_lint.project.paths import absolute

LAUNCH_REFUSED = 125


def main(arguments: Sequence[str]) -> int:
    parser = Parser("hash", "[FILE]", "Print the hash of a policy. A refused file gets none.")
    parser.add_flag("--canonical", "print exactly the canonical bytes instead")
    parser.add("--locked", metavar="ID", help="print the hash that the lock has for ID")
    parser.add("--expect-hash", metavar="H", help="status 125 unless FILE hashes to H")
    parsed = parser.parse(arguments)
    if parsed.locked is not None:
        if parsed.operands or parsed.canonical or parsed.expect_hash is not None:
            parser.error("--locked takes an id, and no file or other mode")
        locked = only_entry(locked_entry(parsed.locked, options_from(parsed)), parsed)
        say(locked.hash + "\n" if locked else "")
        return int(not locked)
    if len(parsed.operands) != 1:
        parser.error("name one file, or - for standard input")
    if parsed.expect_hash is None:
        subject, refusal = examine(parsed.operands[0], parsed), 1
    else:
        subject, refusal = _expected(parsed.operands[0], parsed), LAUNCH_REFUSED
    if not subject:
        return refusal
    if subject.hash_caveat:
        complain(f"{relative(subject.path)}: {subject.hash_caveat}")
    if subject.caveat:
        complain(subject.caveat)
    say(subject.canonical if parsed.canonical else subject.hash + "\n")
    return 0


def _expected(operand: str, parsed: Parsed) -> Entry | None:
    """The entry, if it has the expected hash. As for a launcher, every refusal is the same."""
    try:
        subject = examine(operand, parsed)
    except UsageError as error:
        complain(str(error))
        return None
    if subject and subject.hash == parsed.expect_hash:
        return subject
    found = f"hashes to {subject.hash}" if subject else "is refused and has no hash"
    complain(f"expected {word(parsed.expect_hash)}, but {operand} {found}")
    return None


def examine(operand: str, parsed: Parsed, *, for_review: bool = False) -> Entry | None:
    """The entry of a file, or None if it is refused."""
    tree = disk_with({absolute("-"): read_stdin()} if operand == "-" else {}, [operand])
    found = examine_file(tree, operand, options_from(parsed), for_review=for_review)
    return only_entry(found, parsed)


def only_entry(found: Inventory, parsed: Parsed) -> Entry | None:
    """The entry, unless there are errors. Findings and notes go to standard error."""
    print_findings(found.tally.findings(), parsed, sys.stderr)
    complain(*found.notes)
    if len(found.entries) > 1:
        problem = f"{relative(found.entries[0].path)} holds {len(found.entries)} policies"
        raise UsageError(f"{problem}; `sharness-lint list` shows the hash of each")
    if not (found.entries or found.tally.errors or found.notes):
        complain("the file holds no policy that can be read")
    return found.entries[0] if found.entries and not found.tally.errors else None
