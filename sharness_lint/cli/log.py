"""`sharness-lint log`"""

import sys
from collections.abc import Sequence
from datetime import date

from sharness_lint.cli.arguments import Parser
from sharness_lint.cli.console import complain, paint_for, say
from sharness_lint.cli.filters import add_filters, day, socket_notes
from sharness_lint.core.text import counted, quoted, short_hash, visible, word
from sharness_lint.engine.list import workspace_at
from sharness_lint.engine.log.run import Log, LogEntry, log
from sharness_lint.report import BOLD, Paint
from sharness_lint.report.json import change_record, dump
from sharness_lint.report.review_text import every_change_line
from sharness_lint.report.tables import as_csv

_COLUMNS = ("landed", "id", "project", "status", "verdict", "hash", "commit", "date", "author")
_COLUMNS_OF_MERGE = ("merge", "merged_by")


def main(arguments: Sequence[str]) -> int:
    about = (
        "Say who changed which policy, from the history of the locks: for one id,\n"
        "for one hash (or 8 of its digits), or for the whole project."
    )
    parser = Parser("log", "[ID|HASH]", about)
    add_filters(parser, "the changes that gained")
    for name, which in (("--since", "first"), ("--until", "last")):
        help = f"the {which} day, in UTC, on which a change reached this branch"
        parser.add(name, metavar="DATE", type=day, help=help)
    parser.add("--rev", metavar="REV", help="the history of this revision, not of HEAD")
    parser.add("--format", choices=("text", "json", "csv"), default="text")
    parsed = parser.parse(arguments)
    if len(parsed.operands) > 1:
        parser.error("name at most one id or hash")
    asked = parsed.operands[0] if parsed.operands else None
    days = parsed.since or date.min, parsed.until or date.max
    found = log(workspace_at(parsed.rev), asked, parsed.filters, days)
    complain(*found.notes, *socket_notes(parsed.filters))
    if asked is not None and not found.subject:
        complain(f"no lock in this history has had the id or hash {quoted(asked)}")
        return 1
    if parsed.format == "json":
        say(_json(found))
    elif parsed.format == "csv":
        rows = (_record(e) | {"changes": [c.text for c in e.review.changes]} for e in found.entries)
        say(as_csv((*_COLUMNS, *_COLUMNS_OF_MERGE, "changes"), rows))
    else:
        say(_text(found, paint_for(sys.stdout, parsed.color)))
    return 0


def _record(entry: LogEntry) -> dict[str, object]:
    commit, landing, review = entry
    is_merged = landing.id != commit.id
    return {
        "id": review.id,
        **({"project": review.project} if review.project else {}),
        "commit": commit.id,
        "date": commit.date,
        "author": commit.author,
        "landed": landing.time.isoformat(),
        "merge": landing.id if is_merged else None,
        "merged_by": landing.author if is_merged else None,
        "hash": review.new_hash or None,
        "status": review.status,
        "verdict": review.verdict,
    }


def _json(found: Log) -> str:
    entries = [
        _record(entry) | {"changes": list(map(change_record, entry.review.changes))}
        for entry in found.entries
    ]
    name, digest = (found.subject.key[1], found.subject.hash) if found.subject else (None, None)
    facts = {"id": name, "hash": digest, "approved": found.is_approved, "shallow": found.is_shallow}
    return dump({"version": 1, **facts, "entries": entries})


def _text(found: Log, paint: Paint) -> str:
    subject = found.subject
    state = "is still approved" if found.is_approved else "is no longer approved"
    if not subject:
        opening = f"{counted(len(found.entries), 'change')}."
    elif subject.hash:
        opening = f"{subject.hash} is a hash of {word(subject.key[1])}, and {state}."
    else:
        opening = f"Policy {word(subject.key[1])} {state}."
    lines = [visible(opening)]
    for commit, landing, review in found.entries:
        what = "" if subject else visible(f"{word(review.id)} ")
        what += f"{review.status}, {review.verdict}"
        what += f", {short_hash(review.new_hash)}" if review.new_hash else ""
        what += " (the hash you asked about)" if subject and review.new_hash == subject.hash else ""
        who = f"{paint(BOLD, short_hash(commit.id))} {commit.date} {visible(commit.author)}"
        lines += ["", f"{who}: {what}"]
        if landing.id != commit.id:
            merge = f"{short_hash(landing.id)} on {landing.time.date()}"
            lines.append(f"  merged in {merge} by {visible(landing.author)}")
        elif not commit.date.startswith(day_landed := landing.time.date().isoformat()):
            lines.append(f"  landed on {day_landed}")
        lines += every_change_line(review.changes, paint)
    return "\n".join(lines) + "\n"
