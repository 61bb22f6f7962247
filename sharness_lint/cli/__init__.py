"""The command: arguments in, text and a status out."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from sharness_lint.cli.console import complain
from sharness_lint.core.errors import UsageError

COMMANDS = (
    "check",
    "lock",
    "review",
    "hash",
    "list",
    "log",
    "explain",
    "hook",
    "init",
    "schema",
    "server",
)
INTERRUPTED = 130


def main(arguments: Sequence[str]) -> int:
    """Run a command and return its status. Each is a module, imported only when it runs."""
    command, *rest = arguments if arguments and arguments[0] in COMMANDS else ("check", *arguments)
    try:
        status: int = import_module(f"sharness_lint.cli.{command}").main(rest)
    except KeyboardInterrupt:
        complain("interrupted")
        return INTERRUPTED
    except (UsageError, OSError) as error:
        complain(str(error))
        return 2
    except MemoryError:
        complain("out of memory")
        return 2
    except Exception as error:
        if os.environ.get("SHARNESS_LINT_DEBUG"):
            raise
        complain(f"internal error: {error!r}; please report it (SHARNESS_LINT_DEBUG=1 shows more)")
        return 2
    return status


def run() -> NoReturn:
    if (
        sys.getfilesystemencoding() != "utf-8"
        and os.name == "posix"
        and "utf8" not in sys._xoptions
    ):
        # Names in git, settings and policies are UTF-8, whatever the locale says.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed: the status still tells the verdict
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    gc.disable()  # a short process that makes many objects and few cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # All output is flushed as it is written. Python's own way out would add a tenth to a short run.
    os._exit(main(sys.argv[1:]))
