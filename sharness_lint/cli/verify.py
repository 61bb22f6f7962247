"""`sharness-lint verify`"""

import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parsed, Parser, disk_with, is_pipe, options_from, read_stdin
from sharness_lint.cli.console import complain, paint_for, say, write
from sharness_lint.cli.results import print_findings
from sharness_lint.core.errors import UsageError
from sharness_lint.core.text import all_counted
from sharness_lint.engine.options import Choice
from sharness_lint.engine.verify.run import verify
from sharness_lint.lock.read import Lock
from sharness_lint.lock.store import load_lock
from sharness_lint.lock.text import MAX_LOCK_BYTES, LockError
from sharness_lint.project.names import MAX_TEXT_BYTES
from sharness_lint.project.paths import absolute
from sharness_lint.project.reads import read_pipe
from sharness_lint.report import json, markdown, review_text


def _parse(arguments: Sequence[str]) -> Parsed:
    about = (
        "Say whether a lock approves each policy and pin in some files, folders or standard input\n"
        "(-). It needs no git, and reads no settings from what it checks."
    )
    parser = Parser("verify", "--lock FILE PATH...", about)
    help = "a lock that approves; may be repeated"
    parser.add("--lock", metavar="FILE", action="append", default=[], help=help)
    parser.add("--format", choices=("text", "markdown", "json"), default="text")
    parsed = parser.parse(arguments)
    if not (parsed.lock and parsed.operands and all((*parsed.lock, *parsed.operands))):
        parser.error("give --lock FILE, and at least one file, folder or -")
    return parsed


def main(arguments: Sequence[str]) -> int:
    parsed = _parse(arguments)
    streams = {name: _read_stream(name) for name in parsed.operands if name == "-" or is_pipe(name)}
    options = options_from(parsed)._replace(rules=Choice(select=()))
    locks = {absolute(name): _read_lock(name) for name in parsed.lock}
    found, reviews, pins = verify(parsed.operands, streams, locks, options)
    print_findings(found.tally.findings(), parsed, sys.stderr)
    complain(*found.notes)
    count, errors = len(found.policies()), found.tally.errors
    problems = all_counted(
        (errors, "error", ""), (len(reviews), "is not approved", "are not approved")
    )
    approved = all_counted((count, "policy", "policies"), (pins, "pin", ""))
    is_verified = bool(approved) and not problems
    closing = f"Not verified: {problems or 'no policy was found, and no pin'}."
    closing = f"Verified {approved} against the lock." if is_verified else closing
    if parsed.format == "json":
        say(json.render_review(reviews, verified=is_verified, checked=count))
        write(sys.stderr, closing + "\n")
    elif parsed.format == "markdown":
        say(f"**{closing}**\n\n{markdown.render(reviews, room=60_000) if reviews else ''}")
    else:
        say(f"{review_text.listing(reviews, paint_for(sys.stdout, parsed.color))}{closing}\n")
    return int(not is_verified)


def _read_lock(name: str) -> Lock:
    try:
        return load_lock(disk_with({}, [name], MAX_LOCK_BYTES), absolute(name))
    except LockError as error:
        raise UsageError(f"{name}: {error}") from error


def _read_stream(name: str) -> bytes:
    data = read_stdin(MAX_TEXT_BYTES) if name == "-" else read_pipe(name, MAX_TEXT_BYTES)
    if len(data) > MAX_TEXT_BYTES:
        raise UsageError(f"{name}: the input is larger than 16 MiB; verify it in parts")
    return data
