"""`sharness-lint exceptions`"""

import sys
from collections.abc import Sequence
from datetime import date

from sharness_lint.cli.arguments import Parser, options_from
from sharness_lint.cli.console import complain, say
from sharness_lint.cli.filters import day
from sharness_lint.cli.results import print_findings
from sharness_lint.core.paths import relative
from sharness_lint.core.text import counted, visible
from sharness_lint.engine.exceptions import ListedException, survey
from sharness_lint.engine.inventory.model import Violation
from sharness_lint.guardrails.exceptions import OF_GUARDRAILS, grant_of
from sharness_lint.report.advice import exception_lines
from sharness_lint.report.json import dump
from sharness_lint.report.tables import aligned, as_csv, cell

_COLUMNS = ("policy", "rule", "grant", "reason", "expires", "expired", "used", "path", "settings")


def main(arguments: Sequence[str]) -> int:
    parser = Parser("exceptions", "", "List the exceptions, the soonest to expire first.")
    help = "print one for each grant that breaks a guardrail, as TOML to append"
    parser.add_flag("--draft", help)
    parser.add("--reason", metavar="TEXT", help="with --draft: the reason of each")
    parser.add("--expires", metavar="DATE", type=day, help="with --draft: their last day")
    parser.add("--format", choices=("text", "json", "csv"), default="text")
    parsed = parser.parse_options(arguments)
    if parsed.draft != bool((parsed.reason or "").strip()) or (parsed.expires and not parsed.draft):
        parser.error("--draft needs --reason, and --reason and --expires need --draft")
    exceptions, violations, found = survey(options_from(parsed))
    broken = [f for f in found.tally.findings() if f.rule not in OF_GUARDRAILS]
    print_findings(broken, parsed, sys.stderr)
    complain(*found.notes)
    records = list(map(_record, exceptions))
    if parsed.draft:
        say(_draft(violations, parsed.reason, parsed.expires))
    elif parsed.format == "json":
        say(dump({"version": 1, "exceptions": records}))
    else:
        say(as_csv(_COLUMNS, records) if parsed.format == "csv" else _text(exceptions))
    if broken:
        complain("what has errors could not be held to the guardrails, so this may be incomplete")
    return int(bool(broken))


def _record(listed: ListedException) -> dict[str, object]:
    exception = listed.exception
    return {
        "policy": exception.policy or None,
        "rule": exception.rule,
        "grant": grant_of(exception),
        "reason": exception.reason,
        "expires": exception.expires and exception.expires.isoformat(),
        "expired": listed.has_expired,
        "used": listed.is_used,
        "path": exception.path,
        "settings": relative(exception.settings),
    }


def _text(exceptions: Sequence[ListedException]) -> str:
    rows = [
        (
            f"{'expired' if has_expired else 'until'} {own.expires}" if own.expires else "for good",
            cell(own.subject),
            own.rule,
            visible(grant_of(own) or "any grant"),
            "used" if is_used else "unused",
            visible(own.reason),
        )
        for own, is_used, has_expired in exceptions
    ]
    return "\n".join([*aligned(rows), f"{counted(len(rows), 'exception')}.\n"])


def _draft(violations: Sequence[Violation], reason: str, expires: date | None) -> str:
    """Each settings file gets its own part: only it can excuse from its guardrails."""
    lines = []
    for settings in dict.fromkeys(violation["settings"] for violation in violations):
        lines += ["", f"# For {relative(settings)}"]
        for violation in (own for own in violations if own["settings"] == settings):
            keys = {k: v for k, v in violation.items() if k != "settings"} | {"reason": reason}
            lines += exception_lines(settings, keys)
            lines += [f"expires = {expires}"] if expires else []
    return "".join(visible(line) + "\n" for line in lines)
