"""Working through a long list in batches, which several processes may share."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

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
    processes: int,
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
    if processes > 1:
        from sharness_lint.project.workers import share_out

        done = share_out(len(batches), processes, work_here, lambda number: work(batches[number]))
    results = [done[n] if n in done else work_here(n) for n in range(len(batches))]
    if progress:
        progress(1)
    return results
