"""`sharness-lint hash`"""

import os
import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parsed, Parser
from sharness_lint.cli.console import complain, write
from sharness_lint.cli.named_policy import examine
from sharness_lint.cli.results import print_findings, print_notes
from sharness_lint.core.entry import Entry
from sharness_lint.core.errors import UsageError
from sharness_lint.core.paths import relative
from sharness_lint.core.tally import Tally
from sharness_lint.core.text import quoted, suggestion, word
from sharness_lint.lock import store
from sharness_lint.lock.commands import Commands
from sharness_lint.lock.text import LockError
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Workspace

LAUNCH_REFUSED = 125
_PACKLESS = "without the built-in pack, this is not the policy_hash that qed records"


def main(arguments: Sequence[str]) -> int:
    parser = Parser("hash", "[FILE]", "Print the hash of a policy. A refused file gets none.")
    parser.add_flag("--canonical", "print exactly the canonical bytes instead")
    parser.add_argument("--locked", metavar="ID", help="print the hash that the lock has for ID")
    parser.add_argument("--expect-hash", metavar="H", help="status 125 unless FILE hashes to H")
    parsed = parser.parse(arguments)
    if parsed.locked is not None:
        if parsed.operands or parsed.canonical or parsed.expect_hash is not None:
            parser.error("--locked takes an id, and no file or other mode")
        return _print_locked(parsed)
    if len(parsed.operands) != 1:
        parser.error("name one file, or - for standard input")
    if parsed.expect_hash is None:
        subject, refusal = examine(parsed.operands[0], parsed), 1
    else:
        subject, refusal = _expected(parsed.operands[0], parsed), LAUNCH_REFUSED
    if not subject:
        return refusal
    if subject.values.get("builtin") == "none":
        complain(f"{relative(subject.path)}: {_PACKLESS}")
    if subject.caveat:
        complain(subject.caveat)
    write(sys.stdout, subject.canonical if parsed.canonical else subject.hash + "\n")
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


def _print_locked(parsed: Parsed) -> int:
    tree, tally = DiskTree(), Tally()
    site = Workspace(tree).site(os.getcwd())
    project = site.project
    try:
        entries = store.load_lock(tree, project, only={parsed.locked}).entries
    except LockError as error:
        if project.has_lock:
            store.report_unusable(tally, tree, project, error, Commands())
        else:
            store.report_missing(tally, tree, project, "the project has no lock", Commands())
        print_findings(tally.findings(), parsed, sys.stderr)
        return 1
    found = [entry for entry in entries.values() if entry.id == parsed.locked]
    if len(found) == 1:
        if found[0].kind == "bundle":
            _warn_of_locked(found[0], parsed.qed_builtin or site.settings.qed_builtin)
        write(sys.stdout, found[0].hash + "\n")
        return 0
    where, name = relative(project.lock_path), quoted(parsed.locked)
    if found:
        raise UsageError(f"{where} has both a policy and a bundle called {name}; rename one")
    nearest = suggestion(
        parsed.locked, [name for _, name in store.load_lock(tree, project).entries]
    )
    complain(f"{where} has no entry for {name}; {nearest}`sharness-lint lock` adds new policies")
    return 1


def _warn_of_locked(bundle: Entry, pack: str) -> None:
    from sharness_lint.formats.qed.entry import untested_caveat
    from sharness_lint.project.bundle_files import installed_qed

    if bundle.values["builtin"] == "none":
        complain(f"{word(bundle.id)}: {_PACKLESS}")
    elif pack == "installed" and (qed := installed_qed()):
        print_notes(filter(None, [untested_caveat(qed.version)]))
