"""Timing whole processes in turn, and their peak memory. Linux only."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Command(NamedTuple):
    arguments: list[str]
    folder: Path
    status: int = 0
    says: str = ""  # proof that it did the work
    before: tuple[str, ...] = ()  # an untimed command that sets the folder up again


def _prepare(command: Command) -> None:
    if command.before:
        subprocess.run(command.before, cwd=command.folder, check=True)
        os.sync()


def seconds(command: Command) -> float:
    _prepare(command)
    start = time.perf_counter()
    done = subprocess.run(command.arguments, cwd=command.folder, capture_output=True, check=False)
    elapsed = time.perf_counter() - start
    if done.returncode != command.status or command.says.encode() not in done.stdout:
        output = (done.stdout + done.stderr).decode(errors="replace")[-2000:]
        sys.exit(f"{command.arguments[:3]} gave status {done.returncode}:\n{output}")
    return elapsed


def in_turn(ours: Command, theirs: Command, rounds: int) -> tuple[float, float, float]:
    """The median of each, and of their ratio in a round, after one round to warm the caches."""
    pairs = [(seconds(ours), seconds(theirs)) for _ in range(rounds + 1)][1:]
    median = statistics.median
    return median(a for a, _ in pairs), median(b for _, b in pairs), median(a / b for a, b in pairs)


def peak_mib(command: Command) -> float:
    """The most memory resident at once in the process and its children, sampled in runs of its
    own. Pages that a forked worker shares with its parent count twice."""
    # A sample can catch a child between fork and exec, when it looks as large as its parent.
    return statistics.median(_sampled_peak(command) for _ in range(3))


def _sampled_peak(command: Command) -> float:
    _prepare(command)
    peak, quiet = 0, subprocess.DEVNULL
    with subprocess.Popen(command.arguments, cwd=command.folder, stdout=quiet, stderr=quiet) as run:
        while run.poll() is None:
            peak = max(peak, resident_kib(run.pid))
            time.sleep(0.001)
    return peak / 1024


def resident_kib(pid: int) -> int:
    with suppress(OSError, IndexError):  # it has just ended
        own = Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return int(own) + sum(resident_kib(int(child)) for child in children)
    return 0
