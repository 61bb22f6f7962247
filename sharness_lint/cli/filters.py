"""The options that ask about a path, a port or a date."""

import re
from argparse import ArgumentTypeError
from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial
from typing import Any

from sharness_lint.cli.arguments import Parser
from sharness_lint.core.change import PathOrPort
from sharness_lint.core.text import quoted
from sharness_lint.formats.v0.shape import normalised
from sharness_lint.formats.v0.values import PATH_LISTS

_SOCKET = r"(?:sock|socket|/bus|^/dev/log)$"


def add_filters(parser: Parser, subject: str) -> None:
    shared: dict[str, Any] = {"dest": "filters", "default": [], "action": "append"}
    for access in PATH_LISTS:
        help = f"{subject} {access} access to this, or to anything below it"
        read = partial(_path, access)
        parser.add(f"--{access}", metavar="PATH", type=read, help=help, **shared)
    parser.add("--port", metavar="N", type=_port, help=f"{subject} this TCP port", **shared)


def socket_notes(filters: Iterable[PathOrPort]) -> Iterator[str]:
    for _, place in filters:
        if re.search(_SOCKET, str(place)):
            yield f"no v0 policy restricts Unix sockets by path, so each may connect to {place}"


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{quoted(text)} is not a date such as 2027-06-30") from None


def _path(access: str, text: str) -> PathOrPort:
    clean = normalised(text) if text.startswith("/") else None
    if not clean:
        raise ArgumentTypeError(f"{quoted(text)} is not an absolute path without ..")
    return access, clean


def _port(text: str) -> PathOrPort:
    if not (text.isdecimal() and len(text) <= 5 and 1 <= int(text) <= 65535):
        raise ArgumentTypeError(f"{quoted(text)} is not a port from 1 to 65535")
    return "port", int(text)
