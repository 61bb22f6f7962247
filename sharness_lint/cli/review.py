"""`sharness-lint review`"""

import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parsed, Parser, disk_with, options_from
from sharness_lint.cli.console import complain, paint_for, say
from sharness_lint.cli.hash import examine
from sharness_lint.cli.results import print_findings
from sharness_lint.core.change import failing_gains
from sharness_lint.core.entry import Difference
from sharness_lint.core.errors import UsageError
from sharness_lint.engine.inventory.model import UNSEARCHED, Inventory
from sharness_lint.engine.options import Options
from sharness_lint.engine.review.run import Review, against_locks, against_revision
from sharness_lint.formats import are_comparable
from sharness_lint.lock.text import MAX_LOCK_BYTES
from sharness_lint.project.discovery import discover
from sharness_lint.project.paths import absolute
from sharness_lint.project.workspace import Workspace
from sharness_lint.report import advice, json, markdown, review_text


def _parse(arguments: Sequence[str]) -> Parsed:
    about = "Say what changed in access: against the lock, a base, or between two files."
    parser = Parser("review", "[OLD NEW]", about)
    help = "compare with this revision, from where the change left it; or A...B"
    parser.add("--base", metavar="REV", help=help)
    parser.add("--head", metavar="REV", help="with --base: review this, not the disk")
    parser.add("--base-lock", metavar="FILE", help="compare with this lock")
    parser.add_gate()
    parser.add("--format", choices=("text", "markdown", "json"), default="text")
    parsed = parser.parse(arguments)
    bases = [parsed.base is not None, parsed.base_lock is not None, bool(parsed.operands)]
    if sum(bases) > 1 or len(parsed.operands) not in (0, 2):
        parser.error("give two files, or --base, or --base-lock, or nothing")
    if parsed.head is not None and (parsed.base is None or "..." in parsed.base):
        parser.error("--head goes with a --base that names one revision")
    if parsed.base and "..." in parsed.base:
        parsed.base, parsed.head = (side or "HEAD" for side in parsed.base.split("...", 1))
    return parsed


def main(arguments: Sequence[str]) -> int:
    parsed = _parse(arguments)
    result = _two_files(parsed) if parsed.operands else _project(parsed, options_from(parsed))
    if not result or result.found.tally.errors:
        print_findings(result.found.tally.findings() if result else [], parsed, sys.stderr)
        complain("no verdict: a policy has errors")
        if parsed.format == "markdown":
            say(markdown.FAILURE)
        return 1
    reviews, excluded = result.reviews, len(result.found.excluded)
    complain(*result.found.notes)
    if unread := len(result.found.paths(UNSEARCHED)):
        complain(f"{unread:,} of the files could not be read, and may be policies")
    if parsed.format == "json":
        say(json.render_review(reviews, excluded))
    elif parsed.format == "markdown":
        say(markdown.render(reviews, excluded))
    else:
        paint = paint_for(sys.stdout, parsed.color)
        text = review_text.render(reviews, paint, excluded)
        if count := advice.count_of(reviews, parsed.fail_on):
            settings_of = (result.workspace or Workspace()).settings_file
            text += f"Failed: {count}.\n{advice.help_for(reviews, parsed.fail_on, settings_of)}"
        say(text)
    return int(any(failing_gains(review, parsed.fail_on) for review in reviews))


def _two_files(parsed: Parsed) -> Review | None:
    old, new = (examine(name, parsed, for_review=True) for name in parsed.operands)
    if not (old and new):
        return None
    if not are_comparable(old, new):
        raise UsageError(f"a {old.kind} and a {new.kind} cannot be compared")
    if not new.differs_from(old):
        return Review(Inventory(), [])
    return Review(Inventory(), [Difference(new.key, old, new).review()])


def _project(parsed: Parsed, options: Options) -> Review:
    if parsed.base is not None:
        return against_revision(parsed.base, parsed.head, options)
    discovery = discover(Workspace(disk_with({}, [parsed.base_lock or ""], MAX_LOCK_BYTES)))
    if parsed.base_lock is None:
        return against_locks(discovery, options)
    top, *inner = discovery.scopes
    if inner:
        complain("--base-lock speaks for this project only; those inside it are not reviewed")
    return against_locks(discovery.narrowed([top]), options, absolute(parsed.base_lock))
