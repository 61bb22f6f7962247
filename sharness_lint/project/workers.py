"""Forked workers that take numbered jobs from one queue, so that none waits for a slower one.

`concurrent.futures` would do, but importing and starting it costs a sixth of a large run.
"""

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NoReturn, TypeVar

Result = TypeVar("Result")


def share_out(
    jobs: int, processes: int, here: Callable[[int], Result], there: Callable[[int], Result]
) -> dict[int, Result]:
    """The results of those of at most 256 jobs that were finished, by their numbers."""
    try:
        queue, filler = os.pipe()
    except OSError:
        return {}
    with open(filler, "wb") as numbers:
        numbers.write(bytes(range(jobs)))
    workers: list[tuple[int, int] | None] = []
    done: dict[int, Result] = {}
    try:
        workers += (_start(there, queue) for _ in range(processes - 1))
        for number in _taken_from(queue):
            done[number] = here(number)
    finally:  # after a failure here, too, no worker is left at work
        os.read(queue, jobs)
        os.close(queue)
        for worker in filter(None, workers):
            done.update(_answers(*worker))
    return done


def _taken_from(queue: int) -> Iterator[int]:
    while number := os.read(queue, 1):
        yield number[0]


def _start(work: Callable[[int], object], queue: int) -> tuple[int, int] | None:
    """A worker's process id, and the pipe that it answers on."""
    parent = os.getpid()
    with suppress(OSError):
        receiver, sender = os.pipe()
        try:
            if (process := os.fork()) == 0:
                os.close(receiver)
                # Work that outlived a killed command would go on changing files.
                jobs = takewhile(lambda _: os.getppid() == parent, _taken_from(queue))
                _serve(work, jobs, sender)
        except OSError:
            os.close(receiver)
            raise
        finally:
            os.close(sender)
        return process, receiver
    return None


def _serve(work: Callable[[int], object], jobs: Iterator[int], sender: int) -> NoReturn:
    try:
        # Nobody reads until the queue is empty, and pickled results take the least room until then.
        answers = [pickle.dumps((n, work(n)), pickle.HIGHEST_PROTOCOL) for n in jobs]
        with open(sender, "wb") as pipe:
            pipe.writelines(answers)
    finally:
        os._exit(0)  # any failure, Ctrl-C too, is the parent's to meet and report


def _answers(process: int, receiver: int) -> Iterator[tuple[int, Result]]:
    """Each whole answer. A worker may have been killed in the middle of one."""
    with open(receiver, "rb") as pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)
    with suppress(ChildProcessError):  # SIGCHLD is ignored
        os.waitpid(process, 0)
