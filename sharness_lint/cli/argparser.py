"""Parsing options with argparse. Its import is kept out of the benchmark row "One policy"."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NoReturn

_PLAIN: dict[str, Any] = {"color": False} if sys.version_info >= (3, 14) else {}


class BadOptionError(Exception):
    """The message is argparse's."""


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # A fixed width spares the import that measures the terminal.
        super().__init__(prog, width=90)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadOptionError(message)


def read_options(
    into: SimpleNamespace,
    arguments: Sequence[str],
    options: Mapping[str, Mapping[str, Any]],
    texts: Mapping[str, Any],
) -> None:
    """Set the options that are given, and `operands`. The `texts` are those of the help."""
    parser = _Parser(
        **texts, **_PLAIN, allow_abbrev=False, add_help=False, formatter_class=_Formatter
    )
    # Unlike a parser, a group makes no formatter to try an option on, which is slow on Python 3.14.
    group = parser.add_argument_group("options")
    group.add_argument("-h", "--help", action="help", help="show this help message and exit")
    group.add_argument("operands", nargs="*", help=argparse.SUPPRESS)
    for name, details in options.items():
        group.add_argument(name, **details)
    parser.parse_intermixed_args(arguments, into)
