"""Working through a long list in batches, which several processes may share."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_PER_PROCESS = 1000  # below this, starting a process costs more than it saves
MAX_PROCESSES = 8
_SMALLEST_BATCH = 100
_MOST_BATCHES = 256  # a batch's number is one byte


def process_count(items: int) -> int:
    # Elsewhere fork is missing or unsafe, and a fresh interpreter would have to list it all again.
    if sys.platform != "linux":
        return 1
    return max(1, min(len(os.sched_getaffinity(0)), items // ITEMS_PER_PROCESS, MAX_PROCESSES))


def map_batches(
    work: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    processes: int,
    progress: Callable[[float], None] | None = None,
) -> list[Result]:
    """The result of `work` on each batch of the items, in order.

    This process makes up for any worker that fails or cannot be started, so `work` must be safe to
    repeat. `progress` is told the fraction that is done.
    """
    size = max(_SMALLEST_BATCH, -(-len(items) // _MOST_BATCHES))
    batches = [items[start : start + size] for start in range(0, len(items), size)]

    def work_here(number: int) -> Result:
        if progress:
            progress(number / len(batches))
        return work(batches[number])

    done: dict[int, Result] = {}
    if processes > 1:
        from sharness_lint.project.workers import share_out

        done = share_out(len(batches), processes, work_here, lambda number: work(batches[number]))
    return [done[number] if number in done else work_here(number) for number in range(len(batches))]
