"""Working through a long list in batches, which forked processes may share."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import IO, NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_PER_PROCESS = 1000  # below this, starting a process costs more than it saves
MAX_PROCESSES = 8
_WAITERS_PER_CORE = 4  # a disk takes flushes and renames faster when many are queued
_MOST_BATCHES = 256  # a batch's number is one byte


def process_count(items: int, *, waiting: bool = False) -> int:
    """How many processes to use. Work that is mostly `waiting` for a disk can share a core."""
    # Elsewhere fork is missing or unsafe, and a fresh interpreter would have to list it all again.
    if sys.platform != "linux":
        return 1
    cores = len(os.sched_getaffinity(0)) * (_WAITERS_PER_CORE if waiting else 1)
    return max(1, min(cores, items // ITEMS_PER_PROCESS, MAX_PROCESSES))


def map_batches(
    work: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    processes: int | None = None,
    progress: Callable[[float], None] | None = None,
    size: int = 100,
) -> list[Result]:
    """The result of `work` on each batch of at least `size` items, in order.

    This process makes up for any worker that fails or cannot be started, so `work` must be safe to
    repeat. `progress` is told the fraction that is done.
    """
    size = max(size, -(-len(items) // _MOST_BATCHES))
    batches = [items[start : start + size] for start in range(0, len(items), size)]

    def work_here(number: int) -> Result:
        if progress:
            progress(number / len(batches))
        return work(batches[number])

    done: dict[int, Result] = {}
    if (processes := processes or process_count(len(items))) > 1:
        done = _share_out(len(batches), processes, work_here, lambda number: work(batches[number]))
    results = [done[n] if n in done else work_here(n) for n in range(len(batches))]
    if progress:
        progress(1)
    return results


def _share_out(
    jobs: int, processes: int, here: Callable[[int], Result], there: Callable[[int], Result]
) -> dict[int, Result]:
    """The results of the jobs that were finished, by number. All processes take from one queue.

    `concurrent.futures` would do, but importing and starting it costs a sixth of a large run.
    """
    import pickle

    parent, done = os.getpid(), {}
    workers: list[tuple[int, IO[bytes]]] = []
    try:
        queue, filler = os.pipe()
    except OSError:
        return {}
    os.write(filler, bytes(range(jobs)))
    os.close(filler)
    numbers = map(ord, iter(lambda: os.read(queue, 1), b""))

    def serve(sender: IO[bytes]) -> NoReturn:
        try:
            # Work that outlived a killed command would go on changing files.
            own = takewhile(lambda _: os.getppid() == parent, numbers)
            # Nobody reads until the queue is empty, and pickles take the least room until then.
            sender.writelines([pickle.dumps((n, there(n)), pickle.HIGHEST_PROTOCOL) for n in own])
            sender.flush()
        finally:
            os._exit(0)  # any failure, Ctrl-C too, is the parent's to meet and report

    try:
        with suppress(OSError):
            for _ in range(processes - 1):
                receiver, sender = map(open, os.pipe(), ("rb", "wb"))
                with sender:
                    if (worker := os.fork()) == 0:
                        receiver.close()
                        serve(sender)
                workers.append((worker, receiver))
        done = {number: here(number) for number in numbers}
    finally:  # after a failure here, too, no worker is left at work
        os.read(queue, jobs)
        os.close(queue)
        for worker, receiver in workers:
            # A worker may have been killed in the middle of an answer.
            with receiver, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    done.update([pickle.load(receiver)])
            with suppress(ChildProcessError):  # SIGCHLD is ignored
                os.waitpid(worker, 0)
    return done
