"""`sharness-lint [check]`"""

import sys
from collections.abc import Container, Sequence

from sharness_lint.cli import COMMANDS, COMMANDS_BY_JOB
from sharness_lint.cli.arguments import Parsed, Parser, disk_with, options_from, read_stdin
from sharness_lint.cli.console import complain, paint_for, say
from sharness_lint.cli.results import print_run
from sharness_lint.core.paths import file_name
from sharness_lint.core.text import suggestion
from sharness_lint.core.version import __version__
from sharness_lint.engine.check.run import Checked, check, lint
from sharness_lint.engine.options import Options
from sharness_lint.project.discovery import Discovery
from sharness_lint.project.parallel import map_batches
from sharness_lint.project.paths import exists
from sharness_lint.project.workspace import Workspace

_STATUSES = "exit status: 0 clean or only warnings, 1 errors found, 2 the run itself went wrong"

_NEVER_FREED: list[object] = []  # the process ends sooner than Python could free a large run


def _parser() -> Parser:
    about = "Lint policy files and folders (default: .), and verify policies.lock if there is one."
    jobs = (
        f"commands to {job}:\n" + "".join(f"  {name:12}{line}\n" for name, line in commands.items())
        for job, commands in COMMANDS_BY_JOB.items()
    )
    epilog = "\n".join([*jobs, "Each command has its own --help.", _STATUSES])
    parser = Parser("", "[PATH...]", about, epilog)
    parser.add_flag("--fix", "repair what is safe to repair, and rewrite in the chosen style")
    parser.add_flag("--diff", "print what --fix would do; status 1 if it would change a file")
    parser.add_fix_options()
    parser.add_lint_options()
    parser.add_flag("--no-lock", "do not verify the lock")
    parser.add_flag("--show-files", "list the policies that would be checked")
    parser.add("--stdin-filename", metavar="PATH", help="read standard input as this file")
    parser.add("--version", action="version", version=f"sharness-lint {__version__}")
    return parser


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    _refuse_mistyped_command(parser, arguments[:1])
    parsed = parser.parse(arguments)
    _refuse_mistyped_command(parser, parsed.operands)
    options, piped = options_from(parsed), None
    if parsed.stdin_filename or "-" in parsed.operands:
        if parsed.operands not in ([], ["-"]):
            parser.error("standard input cannot be checked together with other paths")
        piped = Discovery(Workspace()).locate(parsed.stdin_filename or "-"), read_stdin()
        discovery = _unsaved(*piped)
    else:
        discovery = Discovery(Workspace(disk_with({}, parsed.operands)))
        for operand in parsed.operands or ["."]:
            discovery.add_argument(operand)

    if parsed.show_files:
        found = lint(discovery, options).found
        say("".join(file_name(path) + "\n" for path in sorted({*found.policies()})))
        return 0
    if parsed.diff:
        return _preview(discovery, parsed, is_piped=bool(piped))
    if parsed.fix and piped:
        return _fix_piped(*piped, parsed)
    if parsed.fix:
        return fix_and_check(discovery, parsed, options)[0]
    return print_run(run_check(discovery, parsed, options), parsed, sys.stdout)


def _refuse_mistyped_command(parser: Parser, words: Sequence[str]) -> None:
    for word in words:
        if word.isalpha() and not exists(word):
            if word in COMMANDS:
                parser.error(f"the command comes before the options: sharness-lint {word} ...")
            if nearest := suggestion(word, COMMANDS):
                parser.error(f"{word}: no such command, file or folder; {nearest.rstrip()}")


def run_check(discovery: Discovery, parsed: Parsed, options: Options) -> Checked:
    run = lint(discovery, options) if parsed.no_lock else check(discovery, options)
    _NEVER_FREED.append((discovery, run))
    # Note what git hides in a named folder. A whole repository is walked only if it seems bare.
    for path in discovery.named_folders:
        top = discovery.tree.repos.top(path)
        if top and (path != top or not run.found.policies()):
            from sharness_lint.engine.inventory.detect import explain_skips

            run.found.notes += explain_skips(discovery.workspace, path)
    return run


def fix_and_check(
    discovery: Discovery, parsed: Parsed, options: Options, batch: Container[str] | None = None
) -> tuple[int, list[str]]:
    """The exit status, and the files that were rewritten."""
    from sharness_lint.engine.fix import fix

    fixes = fix(discovery, parsed.style, parsed.unsafe_fixes)
    run, done = run_check(discovery, parsed, options), (len(fixes.rewrites), "rewritten")
    complain(*fixes.notes, *fixes.failures)
    status = print_run(run, parsed, sys.stdout, done, quiet=bool(discovery.hook), batch=batch)
    return 2 if fixes.failures else status, [rewrite.path for rewrite in fixes.rewrites]


def _unsaved(path: str, data: bytes) -> Discovery:
    discovery = Discovery(Workspace(disk_with({path: data})))
    discovery.add_file(path)
    return discovery


def _preview(discovery: Discovery, parsed: Parsed, *, is_piped: bool) -> int:
    from sharness_lint.engine.fix import Fixes, plan, rewrites
    from sharness_lint.project.writes import Rewrite
    from sharness_lint.report import diff

    how, paint = (parsed.style, parsed.unsafe_fixes), paint_for(sys.stdout, parsed.color)
    fixes = Fixes(rewrites(discovery, *how)) if is_piped else plan(discovery, *how)

    def render(batch: Sequence[Rewrite]) -> str:
        return "".join(diff.render(path, old or b"", new, paint) for path, old, new, _ in batch)

    for text in map_batches(render, sorted(fixes.rewrites)):
        say(text)
    complain(*fixes.notes)
    run = run_check(discovery, parsed, options_from(parsed))
    done = len(fixes.rewrites), "would be rewritten"
    return print_run(run, parsed, sys.stderr, done) or int(bool(fixes.rewrites))


def _fix_piped(path: str, data: bytes, parsed: Parsed) -> int:
    from sharness_lint.engine.fix import rewrites

    made = rewrites(_unsaved(path, data), parsed.style, parsed.unsafe_fixes)
    result = made[0].new if made else data
    run = run_check(_unsaved(path, result), parsed, options_from(parsed))
    # An editor replaces its buffer with this output, so all of the input has to come back.
    say(result)
    while rest := sys.stdin.buffer.read(1 << 16):
        say(rest)
    return print_run(run, parsed, sys.stderr, (len(made), "rewritten"))
