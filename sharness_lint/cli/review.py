"""`sharness-lint review`"""

import argparse
import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser, options_from
from sharness_lint.cli.console import Progress, complain, paint_for, write
from sharness_lint.cli.results import print_findings
from sharness_lint.cli.subject import examine
from sharness_lint.core.change import GAINS, PolicyReview, overall
from sharness_lint.core.entry import Difference
from sharness_lint.core.errors import UsageError
from sharness_lint.engine import review as reviewing
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.disk import DiskTree
from sharness_lint.project.paths import absolute
from sharness_lint.project.workspace import Workspace
from sharness_lint.report import json, markdown, review_text


def main(arguments: Sequence[str]) -> int:
    about = "Say what changed in access: against the lock, a base, or between two files."
    parser = Parser("review", "[OLD NEW]", about)
    parser.add_argument("--base", metavar="REV", help="compare with the lock of this revision")
    parser.add_argument("--base-lock", metavar="FILE", help="compare with this lock")
    parser.add_argument("--fail-on", choices=("wider",), help="status 1 if wider or mixed")
    parser.add_argument("--format", choices=("text", "markdown", "json"), default="text")
    parsed = parser.parse(arguments)
    bases = [parsed.base is not None, parsed.base_lock is not None, bool(parsed.operands)]
    if sum(bases) > 1 or len(parsed.operands) not in (0, 2):
        parser.error("give two files, or --base, or --base-lock, or nothing")

    reviews = _two_files(parsed) if parsed.operands else _project(parsed)
    if reviews is None:
        complain("no verdict: a policy has errors")
        if parsed.format == "markdown":
            write(sys.stdout, markdown.FAILURE)
        return 1
    if parsed.format == "json":
        write(sys.stdout, json.render_review(reviews))
    elif parsed.format == "markdown":
        write(sys.stdout, markdown.render(reviews))
    else:
        write(sys.stdout, review_text.render(reviews, paint_for(sys.stdout, parsed.color)))
    return int(bool(parsed.fail_on) and overall(review.verdict for review in reviews) in GAINS)


def _two_files(parsed: argparse.Namespace) -> list[PolicyReview] | None:
    old, new = (examine(operand, parsed, advice=False) for operand in parsed.operands)
    if not (old and new):
        return None
    if old.kind != new.kind:
        raise UsageError("a policy and a bundle cannot be compared")
    if old.hash == new.hash:
        return []
    return [Difference(new.key, old, new).review()]


def _project(parsed: argparse.Namespace) -> list[PolicyReview] | None:
    discovery = Discovery(Workspace(tree := DiskTree()))
    discovery.add_project(".")
    top, *inner = discovery.scopes
    if parsed.base is not None:
        base = reviewing.locks_of_revision(tree, top, parsed.base)
    elif parsed.base_lock is not None:
        if inner:
            complain("--base-lock speaks for this project only; those inside it are not reviewed")
        discovery = discovery.narrowed([top])
        base = {top.project.root: (tree, absolute(parsed.base_lock))}
    else:
        base = {s.project.root: (tree, s.project) for s in discovery.scopes if s.project.has_lock}
    with Progress() as progress:
        options = options_from(parsed)._replace(advice=False, progress=progress)
        found, reviews = reviewing.review_scopes(discovery, base, options)
    if found.tally.errors:
        print_findings(found.tally.findings(), parsed, sys.stderr)
        return None
    if not base:
        complain("there is no lock to compare with, so every policy is new")
    return reviews
