"""`sharness-lint log`"""

import os
import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser
from sharness_lint.cli.console import complain, paint_for, write
from sharness_lint.cli.results import print_notes
from sharness_lint.core.text import quoted, short_hash, visible, word
from sharness_lint.engine.log import LockHistory, PolicyLog
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.workspace import Workspace
from sharness_lint.report.colour import BOLD, Paint
from sharness_lint.report.json import change_record, dump
from sharness_lint.report.review_text import every_change_line

_SHALLOW = "the history is shallow, so the story may start earlier; `git fetch --unshallow` gets it"


def main(arguments: Sequence[str]) -> int:
    about = "Tell a policy's story from the lock's history. A hash may be cut to 8 digits."
    parser = Parser("log", "ID|HASH", about)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parsed = parser.parse(arguments)
    if len(parsed.operands) != 1:
        parser.error("name one id or hash")
    tree = DiskTree()
    history = LockHistory(Workspace(tree), tree.require_git(os.getcwd(), "log"))
    log = history.log(parsed.operands[0])
    print_notes([*(log.notes if log else ()), *([_SHALLOW] if history.is_shallow else ())])
    if not log:
        complain(f"no lock in this history has had the id or hash {quoted(parsed.operands[0])}")
        return 1
    if parsed.format == "json":
        write(sys.stdout, _json(log, history.is_shallow))
    else:
        write(sys.stdout, _text(log, paint_for(sys.stdout, parsed.color)))
    return 0


def _json(log: PolicyLog, is_shallow: bool) -> str:
    entries = [
        {
            "commit": commit.id,
            "date": commit.date,
            "author": commit.author,
            "hash": review.new_hash or None,
            "status": review.status,
            "verdict": review.verdict,
            "changes": list(map(change_record, review.changes)),
        }
        for commit, review in log.entries
    ]
    facts = {"hash": log.asked_hash, "approved": log.is_approved, "shallow": is_shallow}
    return dump({"version": 1, "id": log.id, **facts, "entries": entries})


def _text(log: PolicyLog, paint: Paint) -> str:
    state = "is still approved" if log.is_approved else "is no longer approved"
    opening = f"Policy {word(log.id)} {state}."
    if log.asked_hash:
        opening = f"{log.asked_hash} is a hash of {word(log.id)}, and {state}."
    lines = [visible(opening)]
    for commit, review in log.entries:
        digest = f", {short_hash(review.new_hash)}" if review.new_hash else ""
        mark = " (the hash you asked about)" if review.new_hash == log.asked_hash else ""
        heading = f"{paint(BOLD, short_hash(commit.id))} {commit.date} {visible(commit.author)}"
        lines += ["", f"{heading}: {review.status}, {review.verdict}{digest}{mark}"]
        lines += every_change_line(review.changes, paint)
    return "\n".join(lines) + "\n"
