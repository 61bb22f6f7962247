"""Sharing a long list between processes.

`concurrent.futures` would do, but importing and starting it costs a tenth of a large run.
"""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn, TypeVar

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
    """The result of `work` on each share of the items, in order.

    This process takes the first share, and that of any worker that fails or cannot be started.
    So `work` must be safe to repeat.
    """
    if processes == 1:
        return [work(items)]

    import pickle

    size = -(-len(items) // processes)
    first, *others = (items[start : start + size] for start in range(0, len(items), size))
    workers = [_start(work, share) for share in others]
    results = [work(first)]
    for share, worker in zip(others, workers, strict=True):
        answer = _answer(*worker) if worker else None
        results.append(pickle.loads(answer) if answer else work(share))
    return results


def _start(
    work: Callable[[Sequence[Item]], object], share: Sequence[Item]
) -> tuple[int, int] | None:
    """A worker's process id, and the pipe that it answers on."""
    with suppress(OSError):
        receiver, sender = os.pipe()
        try:
            if (process := os.fork()) == 0:
                os.close(receiver)
                _serve(work, share, sender)
        except OSError:
            os.close(receiver)
            raise
        finally:
            os.close(sender)
        return process, receiver
    return None


def _serve(
    work: Callable[[Sequence[Item]], object], share: Sequence[Item], sender: int
) -> NoReturn:
    import pickle

    status = 1
    try:
        with open(sender, "wb") as pipe:
            pipe.write(pickle.dumps(work(share), pickle.HIGHEST_PROTOCOL))
        status = 0
    finally:
        os._exit(status)  # any failure, Ctrl-C too, is the parent's to meet and report


def _answer(process: int, receiver: int) -> bytes | None:
    with open(receiver, "rb") as pipe:
        answer = pipe.read()
    try:
        return answer if os.waitpid(process, 0)[1] == 0 else None
    except ChildProcessError:  # SIGCHLD is ignored, so there is no status to trust
        return None
