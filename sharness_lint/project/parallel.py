"""Sharing a long list between processes."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_PER_PROCESS = 1000  # below this, starting a process costs more than it saves
MAX_PROCESSES = 8


def process_count(items: int) -> int:
    # Elsewhere fork is missing or unsafe, and a fresh interpreter would have to list it all again.
    if sys.platform != "linux":
        return 1
    return max(1, min(len(os.sched_getaffinity(0)), items // ITEMS_PER_PROCESS, MAX_PROCESSES))


def map_shares(
    work: Callable[[Sequence[Item]], Result], items: Sequence[Item], processes: int
) -> list[Result]:
    """`work` on each share of the items. This process takes the first share."""
    if processes == 1:
        return [work(items)]

    import multiprocessing

    context = multiprocessing.get_context("fork")
    size = -(-len(items) // processes)
    workers = []
    for start in range(size, len(items), size):
        receiver, sender = context.Pipe(duplex=False)
        arguments = work, items[start : start + size], receiver, sender
        worker = context.Process(target=_serve, args=arguments, daemon=True)
        worker.start()
        sender.close()
        workers.append((worker, receiver))
    results = [work(items[:size])]
    for worker, receiver in workers:
        result = receiver.recv()
        if isinstance(result, Exception):
            raise result
        results.append(result)
        worker.join()
    return results


def _serve(
    work: Callable[[Sequence[Item]], Result],
    share: Sequence[Item],
    receiver: "Connection",
    sender: "Connection",
) -> None:
    import signal

    # Ctrl-C is the parent's to report. If the parent is gone, the send ends this process quietly.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    receiver.close()
    try:
        sender.send(work(share))
    except Exception as error:
        sender.send(error)
