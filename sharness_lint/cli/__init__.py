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

# By job. Each is a module of this package, with the line that `--help` gives it.
COMMANDS_BY_JOB = {
    "check and approve": {
        "check": "lint the policies, and verify the lock (the default)",
        "lock": "approve policies in policies.lock, or verify it with --check",
        "hash": "print a policy's hash",
    },
    "gate a change or a deployment": {
        "review": "say what a change grants",
        "ci": "verify the lock and review the change, in a CI job",
        "verify": "say whether a lock approves the policies that are deployed",
    },
    "ask": {
        "list": "list the policies, or those that can reach a path or a port",
        "log": "say who changed which policy, from the lock's history",
        "exceptions": "list the exceptions to guardrails, or draft those that are needed",
        "explain": "describe a rule, or list them all",
    },
    "set up": {
        "init": "add the hook and the settings to a repository",
        "hook": "what the pre-commit hooks run",
        "server": "the language server, for editors",
        "schema": "print a JSON Schema of Policy v0",
    },
}
COMMANDS = [name for commands in COMMANDS_BY_JOB.values() for name in commands]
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
    is_utf_8 = sys.getfilesystemencoding() == "utf-8" or "utf8" in sys._xoptions
    if os.name == "posix" and not is_utf_8:
        # Names in git, settings and policies are UTF-8, whatever the locale says.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed: the status still tells the verdict
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    if os.name == "nt":  # its working folder keeps whatever case was typed
        os.chdir(os.path.realpath(os.curdir))  # noqa: TID251
    gc.disable()  # a short process that makes many objects and few cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # All output is flushed as it is written. Python's own way out would add a tenth to a short run.
    os._exit(main(sys.argv[1:]))
