"""`sharness-lint [check]`"""

import os
import sys
from collections.abc import Sequence

from sharness_lint import __version__, engine
from sharness_lint.cli import COMMANDS
from sharness_lint.cli.arguments import Parser, options_from, read_stdin
from sharness_lint.cli.console import Progress, paint_for, write
from sharness_lint.cli.results import print_run
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.paths import absolute
from sharness_lint.report.concise import file_name

_OTHER_COMMANDS = """\
other commands, each with its own --help:
  lock      write policies.lock, or verify it with --check
  review    say what a change grants
  hash      print a policy's hash
  explain   describe a rule, or list them all

exit status: 0 clean or only warnings, 1 errors found, 2 the run itself went wrong"""


def _parser() -> Parser:
    about = "Lint policy files and folders (default: .), and verify policies.lock if there is one."
    parser = Parser("", "[PATH...]", about, _OTHER_COMMANDS)
    parser.add_flag("--fix", "repair what is safe to repair, and rewrite in the chosen style")
    parser.add_flag("--diff", "print what --fix would do; status 1 if it would change a file")
    parser.add_fix_options()
    parser.add_lint_options()
    parser.add_flag("--no-lock", "do not verify the lock")
    parser.add_flag("--show-files", "list the policies that would be checked")
    parser.add_argument("--stdin-filename", metavar="PATH", help="read standard input as this file")
    parser.add_argument("--version", action="version", version=f"sharness-lint {__version__}")
    return parser


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    parsed = parser.parse(arguments)
    options, discovery, piped = options_from(parsed), Discovery(), None
    if parsed.stdin_filename or "-" in parsed.operands:
        if parsed.operands not in ([], ["-"]):
            parser.error("standard input cannot be checked together with other paths")
        piped = absolute(parsed.stdin_filename or "-")
        discovery.add_file(piped, read_stdin())
    else:
        for operand in parsed.operands or ["."]:
            if operand in COMMANDS and not os.path.lexists(operand):
                parser.error(f"the command comes before the options: sharness-lint {operand} ...")
            discovery.add_argument(operand)
    scopes = discovery.scopes()

    if parsed.show_files:
        policies = engine.check(scopes, options._replace(lock=False, advice=False)).policies
        write(sys.stdout, "".join(file_name(path) + "\n" for path in sorted(policies)))
        return 0
    if parsed.diff or parsed.fix:
        options = options._replace(fixing="preview" if parsed.diff else "write")
    with Progress() as progress:
        run = engine.check(scopes, options._replace(progress=progress))

    if parsed.diff:
        from sharness_lint.report import diff

        for rewrite in sorted(run.previews):
            write(sys.stdout, diff.render(*rewrite, paint_for(sys.stdout, parsed.color)))
        return print_run(run, parsed, sys.stderr) or int(bool(run.previews))
    if piped and parsed.fix:
        # An editor replaces its buffer with this output, so all of the input has to come back.
        write(sys.stdout, scopes[0].project.tree.given[piped])
        while rest := sys.stdin.buffer.read(1 << 16):
            write(sys.stdout, rest)
        return print_run(run, parsed, sys.stderr)
    return print_run(run, parsed, sys.stdout)
