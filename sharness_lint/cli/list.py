"""`sharness-lint list`"""

import sys
from collections.abc import Sequence

from sharness_lint.cli.arguments import Parser, options_from
from sharness_lint.cli.console import complain, say, write
from sharness_lint.cli.filters import add_filters, socket_notes
from sharness_lint.core.paths import relative
from sharness_lint.core.text import counted, short_hash, visible
from sharness_lint.engine.list import Answer, Listed, ListedLaunch, launches_of, query, workspace_at
from sharness_lint.project.discovery import discover
from sharness_lint.report.json import dump
from sharness_lint.report.tables import aligned, as_csv, cell

_UNJUDGED_SHOWN = 5
_COLUMNS = ("id", "kind", "path", "hash", "locked", "ceiling", "because")
_LAUNCH_COLUMNS: tuple[str, ...] = ("path", "line", "policy", "pinned", "runs")


def main(arguments: Sequence[str]) -> int:
    about = "List the policies of the project here. With filters, only those that meet them all."
    parser = Parser("list", "", about)
    add_filters(parser, "those that have")
    parser.add_flag("--launches", "list where they are started, and those that nothing starts")
    parser.add("--rev", metavar="REV", help="ask of this revision, not of the disk")
    parser.add("--format", choices=("text", "json", "csv"), default="text")
    parsed = parser.parse_options(arguments, "to ask who can reach a path, use --read PATH")
    discovery = discover(workspace_at(parsed.rev))
    answer = query(discovery, parsed.filters, options_from(parsed))
    complain(*answer.notes, *socket_notes(parsed.filters))
    if parsed.launches:
        launches, unlaunched = launches_of(discovery, answer, parsed.filters)
        columns, text = _LAUNCH_COLUMNS, _launch_text(launches, unlaunched)
        records: list[dict[str, object]] = [
            dict(zip(columns, (relative(own.path), *own[1:]), strict=True)) for own in launches
        ]
        document = {"launches": records, "unlaunched": unlaunched}
    else:
        columns, text, records = _COLUMNS, _text(answer), list(map(_record, answer.policies))
        document = {"policies": records}
    if parsed.format == "json":
        text = dump({"version": 1, **document, "unjudged": len(answer.unjudged)})
    say(as_csv(columns, records) if parsed.format == "csv" else text)
    if answer.unjudged:
        write(sys.stdout if parsed.format == "text" else sys.stderr, _unjudged(answer))
    return 0


def _record(listed: Listed) -> dict[str, object]:
    return {
        "id": listed.entry.id,
        "kind": listed.entry.kind,
        "path": relative(listed.entry.path),
        "hash": listed.entry.hash,
        "locked": listed.is_locked,
        "because": listed.because,
        **({"ceiling": True} if listed.is_ceiling else {}),
    }


def _text(answer: Answer) -> str:
    rows = [
        (
            cell(entry.id),
            "ceiling" if is_ceiling else entry.kind,
            cell(relative(entry.path)),
            short_hash(entry.hash).removeprefix("sha256:"),
            "locked" if is_locked else "not locked",
        )
        for entry, is_locked, _, is_ceiling in answer.policies
    ]
    lines = []
    for line, listed in zip(aligned(rows), answer.policies, strict=True):
        lines += [line, *(f"    {visible(text)}" for text in listed.because)]
    return "\n".join([*lines, f"{counted(len(rows), 'policy', 'policies')}.\n"])


def _launch_text(launches: list[ListedLaunch], unlaunched: list[str]) -> str:
    rows = [
        (
            cell(f"{relative(path)}:{line}"),
            cell(policy) if policy else "(we cannot tell which policy)",
            "pinned" if is_pinned else "not pinned",
            visible(runs),
        )
        for path, line, policy, is_pinned, runs in launches
    ]
    lead = "Nothing launches" if all(own.policy for own in launches) else "No known launch starts"
    idle = f" {lead} {', '.join(map(cell, unlaunched))}." if unlaunched else ""
    return "\n".join([*aligned(rows), f"{counted(len(rows), 'launch', 'launches')}.{idle}\n"])


def _unjudged(answer: Answer) -> str:
    names = [cell(relative(path)) for path in answer.unjudged[:_UNJUDGED_SHOWN]]
    more = ", ..." if len(answer.unjudged) > len(names) else ""
    count = counted(len(answer.unjudged), "policy", "policies")
    return f"Could not judge {count}: {', '.join(names)}{more}\n"
