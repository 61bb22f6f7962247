"""The command in a process that serves many tests, since a start costs more than most runs.

Each run goes through the real entry point, with its own folder, variables and streams, and with
empty caches. A run that needs a process to itself gets a fork. POSIX only.
"""

import gc
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from functools import cache
from importlib import import_module, invalidate_caches
from typing import NamedTuple

_PATIENCE = 300  # seconds
_real_exit = os._exit


class Job(NamedTuple):
    arguments: list[str]
    cwd: str
    variables: dict[str, str]
    stdin: bytes
    prelude: str | None  # Python code for a fork to run before the command


def run(arguments, cwd, variables, stdin, prelude=None):
    job = list(map(os.fsdecode, arguments)), str(cwd), variables, stdin, prelude
    server = _server(threading.get_ident())
    try:
        pickle.dump(job, server.stdin)
        server.stdin.flush()
        return subprocess.CompletedProcess(arguments, *pickle.load(server.stdout))
    except BaseException:  # a dead or late server must not fail the next test too
        server.kill()
        _server.cache_clear()
        raise


@cache
def _server(thread):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-X", "utf8", __file__], **pipes)


# The rest runs in the server.


def _serve():
    jobs, answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    caches, search_path = _import_everything(), sys.path[:]
    files = [tempfile.TemporaryFile(buffering=0) for _ in range(3)]  # noqa: SIM115
    while jobs.peek(1):
        job = Job(*pickle.load(jobs))
        signal.alarm(_PATIENCE)  # a hang ends the server, and so fails the test
        _set_streams(files, job.stdin)
        _set_surroundings(job, search_path)
        status = _run_here() if job.prelude is None else _run_in_a_fork(job.prelude)
        # No flush comes first, because `os._exit` would not flush either.
        output = [os.pread(file.fileno(), file.tell(), 0) for file in files[1:]]
        _clean_up(caches)
        signal.alarm(0)
        pickle.dump((status, *output), answers)
        answers.flush()


def _import_everything():
    """Returns the package's cached functions."""
    found = pkgutil.walk_packages(import_module("sharness_lint").__path__, "sharness_lint.")
    modules = [import_module(module.name) for module in found if "__main__" not in module.name]
    values = (value for module in modules for value in vars(module).values())
    return {value for value in values if hasattr(value, "cache_clear")}


def _set_streams(files, stdin):
    for stream in (sys.stdout, sys.stderr):
        stream.flush()  # or leftovers would land in this run's output
    for number, file in enumerate(files):
        os.dup2(file.fileno(), number)
        file.seek(0)
        file.truncate()
    os.pwrite(0, stdin, 0)
    sys.stdin, sys.stdout, sys.stderr = (
        open(number, mode, closefd=False)  # noqa: SIM115
        for number, mode in enumerate("rww")
    )
    sys.stderr.reconfigure(line_buffering=True, errors="backslashreplace")


def _set_surroundings(job, search_path):
    os.chdir(job.cwd)
    for name in set(os.environ) - set(job.variables):
        del os.environ[name]
    os.environ.update(set(job.variables.items()) - set(os.environ.items()))
    sys.argv = ["__main__.py", *job.arguments]
    added = filter(None, job.variables.get("PYTHONPATH", "").split(os.pathsep))
    sys.path[:] = [*added, *search_path]
    invalidate_caches()


class _Exit(BaseException):
    """Stands for `os._exit`."""


def _run_here():
    pid = os.getpid()

    def leave(status):
        if os.getpid() != pid:  # a worker that the command forked
            _real_exit(status)
        raise _Exit(status)

    os._exit = leave
    try:
        import_module("sharness_lint.cli").run()
    except _Exit as stop:
        return stop.args[0]
    except SystemExit as stop:  # as after --help
        sys.stdout.flush()
        return stop.code or 0
    except Exception:
        traceback.print_exc()
        return 1


def _run_in_a_fork(prelude):
    if not (child := os.fork()):
        try:
            exec(prelude, {})
            _real_exit(_run_here())
        finally:
            traceback.print_exc()
            _real_exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _clean_up(caches):
    """What the command leaves to the end of its process."""
    for left in gc.get_objects():  # only this run's objects, since the older ones are frozen
        if type(left) is subprocess.Popen:
            with left:
                left.kill()
    for function in caches:
        function.cache_clear()
    gc.collect()
    gc.freeze()


if __name__ == "__main__":
    _serve()
