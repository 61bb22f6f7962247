"""The command in a fork of a process that has imported it, which spares each test Python's start.

It still has a process of its own, with its own folder, variables and streams.
"""

import gc
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
import threading
from functools import cache
from importlib import import_module
from pathlib import Path

STREAMS = ("stdin", "stdout", "stderr")


@cache
def _server(thread):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-X", "utf8", __file__], **pipes)


def run(arguments, cwd, variables, stdin):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in STREAMS]
        paths[0].write_bytes(stdin)
        job = [list(map(os.fsdecode, arguments)), str(cwd), variables, folder]
        server = _server(threading.get_ident())
        print(json.dumps(job), file=server.stdin, flush=True)
        status = int(server.stdout.readline())
        return subprocess.CompletedProcess(arguments, status, *(p.read_bytes() for p in paths[1:]))


def _become_the_command(arguments, cwd, variables, folder):
    for number, name in enumerate(STREAMS):
        os.dup2(os.open(Path(folder, name), os.O_RDWR | os.O_CREAT), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv = ["__main__.py", *arguments]
    try:
        import_module("sharness_lint.cli").run()
    except SystemExit as stop:  # as after --help
        sys.stdout.flush()
        os._exit(stop.code or 0)


def _serve():
    package = import_module("sharness_lint")
    for module in pkgutil.walk_packages(package.__path__, "sharness_lint."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            _become_the_command(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
