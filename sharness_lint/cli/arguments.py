"""The command line: the options that commands share, and what its names stand for."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn

from sharness_lint.cli.console import show_progress
from sharness_lint.core.errors import UsageError
from sharness_lint.core.source import STYLES
from sharness_lint.core.text import shell_word
from sharness_lint.engine.options import Choice, Options
from sharness_lint.formats.v0.values import MAX_BYTES
from sharness_lint.lock.commands import Commands
from sharness_lint.project.paths import absolute, exists
from sharness_lint.project.reads import read_pipe
from sharness_lint.project.trees.disk import DiskTree
from sharness_lint.project.trees.tree import OverlayTree, Tree
from sharness_lint.project.workspace import CENTRAL_VARIABLE, use_central_guardrails
from sharness_lint.report import FORMATS

Parsed = SimpleNamespace  # `operands`, and each option under its name
_GUARDED = ("", "lock", "review", "ci", "verify", "hook", "server", "exceptions")
_HANDED_OVER = r"/dev/stdin|/(?:dev|proc/self)/fd/\d+"  # as a shell spells <(...)
_PLAIN: dict[str, Any] = {"allow_abbrev": False, "add_help": False}
_PLAIN |= {"color": False} if sys.version_info >= (3, 14) else {}


class Parser:
    """Imports argparse only if options are given: the import slows a small run by a tenth."""

    def __init__(self, command: str, operands: str, about: str, epilog: str = "") -> None:
        self._program = f"sharness-lint {command}".strip()
        self._texts = f"%(prog)s [OPTIONS] {operands}", about, epilog
        self._options: dict[str, dict[str, Any]] = {}
        help = "default: auto, which is colour on a terminal"
        self.add("--color", choices=("auto", "always", "never"), default="auto", help=help)
        if command not in ("explain", "log", "init", "schema"):
            help = "where qed's built-in rules are: installed (default), a folder, or none"
            self.add("--qed-builtin", metavar="PACK", help=help)
        if command.partition(" ")[0] in _GUARDED:
            help = f"central guardrails to add to the repository's (or set {CENTRAL_VARIABLE})"
            self.add("--guardrails", metavar="FILE", help=help)

    def add(self, name: str, **details: Any) -> None:
        """Add an option, with the details that argparse takes."""
        self._options[name] = {"dest": name.removeprefix("--").replace("-", "_"), **details}

    def add_flag(self, name: str, help: str) -> None:
        self.add(name, action="store_true", default=False, help=help)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self._program} --help`)")

    def parse(self, arguments: Sequence[str], *, files_first: bool = False) -> Parsed:
        """Parse, taking a dashed name of a file for that file unless it is exactly an option.

        With `files_first` it is the file even then: a hook runner puts no `--` before the
        names, and committing a file called `--no-lock` must not switch anything off.
        """
        end = arguments.index("--") if "--" in arguments else len(arguments)
        words, files = [], list(arguments[end + 1 :])
        for word in arguments[:end]:
            is_option = word == "-" or word.partition("=")[0] in ("-h", "--help", *self._options)
            if word.startswith("-") and (files_first or not is_option) and exists(word):
                files.append(os.path.join(os.curdir, word))
            else:
                words.append(word)
        defaults = {option["dest"]: option.get("default") for option in self._options.values()}
        parsed = Parsed(operands=words, **defaults)
        if any(word.startswith("-") for word in words):
            self._read_options(words, parsed)
        parsed.operands += files
        if "" in (vars(parsed).get("guardrails"), vars(parsed).get("qed_builtin")):
            self.error("an option is empty; is a shell variable not set?")
        use_central_guardrails(vars(parsed).get("guardrails"))
        return parsed

    def _read_options(self, words: list[str], parsed: Parsed) -> None:
        import argparse

        # A fixed width spares the import that measures the terminal.
        layout: Any = partial(argparse.RawDescriptionHelpFormatter, width=90)
        parser = argparse.ArgumentParser(self._program, *self._texts, [], layout, **_PLAIN)
        parser.error = self.error  # type: ignore[method-assign]
        # Unlike a parser, a group makes no formatter for each option, which is slow on Python 3.14.
        group = parser.add_argument_group("options")
        group.add_argument("-h", "--help", action="help", help="show this help message and exit")
        group.add_argument("operands", nargs="*", help=argparse.SUPPRESS)
        for name, details in self._options.items():
            group.add_argument(name, **details)
        del parsed.operands
        parser.parse_intermixed_args(words, parsed)

    def add_lint_options(self) -> None:
        self.add("--format", choices=FORMATS, default="full", help="default: full")
        self.add_flag("--strict", "warnings fail the run")
        for name, help in (
            ("--select", "warn of these only: codes, prefixes or names, with commas between"),
            ("--extend-select", "warn of these too"),
            ("--ignore", "do not warn of these; of the errors, only those on pins can be ignored"),
        ):
            self.add(name, metavar="RULES", type=_selectors, action="extend", help=help)

    def add_update_pins(self) -> None:
        self.add_flag("--update-pins", "when locking, move pinned hashes to their new values")

    def add_fix_options(self) -> None:
        self.add_flag("--unsafe-fixes", "also repair paths with a trailing /, a // or a /./")
        self.add("--style", choices=STYLES, help="the layout that fixing writes")

    def parse_options(self, arguments: Sequence[str], hint: str = "") -> Parsed:
        """Parse for a command that has no operands."""
        if (parsed := self.parse(arguments)).operands:
            self.error(f"it takes no names{hint and f'; {hint}'}")
        return parsed

    def add_gate(self) -> None:
        help = "status 1 on any gain, or only on a risky one"
        self.add("--fail-on", choices=("wider", "risky"), help=help)


def _selectors(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _lock_flags(given: dict[str, Any]) -> str:
    """The options that a printed `lock` command has to repeat."""
    pack, flags = given.get("qed_builtin"), " --staged" if given.get("staged") else ""
    if central := given.get("guardrails"):
        flags += f" --guardrails {shell_word(absolute(central))}"
    if pack and pack not in ("installed", "none"):
        pack = absolute(pack)
    return f"{flags} --qed-builtin {shell_word(pack)}" if pack else flags


def options_from(parsed: Parsed, commands: Commands | None = None) -> Options:
    """The options of any command. One that it does not have keeps its default."""
    given, commands = vars(parsed), commands or Commands()
    select = given.get("select")
    rules = Choice(
        None if select is None else tuple(select),
        tuple(given.get("extend_select") or ()),
        tuple(given.get("ignore") or ()),
    )
    commands = commands._replace(flags=commands.flags + _lock_flags(given))
    pack = given.get("qed_builtin") or None
    return Options(rules, given.get("strict", False), pack, commands, show_progress)


def read_stdin(limit: int = MAX_BYTES) -> bytes:
    if sys.stdin is None:
        raise UsageError("standard input is closed")
    return sys.stdin.buffer.read(limit + 1)


def is_pipe(operand: str) -> bool:
    return operand.startswith(("/dev/", "/proc/")) and bool(re.fullmatch(_HANDED_OVER, operand))


def disk_with(
    unsaved: dict[str, bytes], operands: Iterable[str] = (), limit: int = MAX_BYTES
) -> Tree:
    """The disk, under some unsaved text and the content of each pipe that the shell handed over."""
    unsaved = unsaved | {name: read_pipe(name, limit) for name in set(operands) if is_pipe(name)}
    return OverlayTree(DiskTree(), unsaved) if unsaved else DiskTree()
