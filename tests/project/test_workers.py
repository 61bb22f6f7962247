import os
import pickle
import signal
import sys

import pytest

from sharness_lint.project.parallel import map_batches

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="workers are forked"),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),  # pytest's is
]
ITEMS = list(range(1050))


def joined(batches):
    return [item for batch in batches for item in batch]


@pytest.fixture
def in_worker():
    """Wraps work so that a worker is sure to do some: this process waits until one has begun."""
    parent, (receiver, sender) = os.getpid(), os.pipe()

    def wrap(work):
        def wrapped(batch):
            if os.getpid() != parent:
                os.write(sender, b"x" * len(ITEMS))
                return work(batch)
            os.read(receiver, 1)
            return list(batch)

        return wrapped

    yield wrap
    os.close(receiver)
    os.close(sender)


def test_batches_are_shared_and_come_back_in_order(in_worker):
    results = joined(map_batches(in_worker(lambda batch: [*map(float, batch)]), ITEMS, 3))
    assert results == ITEMS and float in map(type, results)


def test_a_long_list_is_not_cut_short():
    assert joined(map_batches(list, range(100_001), 2)) == list(range(100_001))


def test_the_batches_of_a_worker_that_dies_are_not_lost(in_worker):
    work = in_worker(lambda batch: os.kill(os.getpid(), signal.SIGKILL))
    assert joined(map_batches(work, ITEMS, 2)) == ITEMS


@pytest.mark.parametrize("kept", [0, 1, 20, -1])
def test_half_an_answer_is_not_believed(in_worker, monkeypatch, kept):
    whole = pickle.dumps

    def cut_short(*arguments):
        monkeypatch.setattr(pickle, "dumps", lambda *_: b"")
        return whole(*arguments)[:kept]

    monkeypatch.setattr(pickle, "dumps", cut_short)
    assert joined(map_batches(in_worker(lambda batch: ["cut"] * 100), ITEMS, 2)) == ITEMS


@pytest.mark.parametrize("call", ["fork", "pipe"])
def test_with_no_worker_to_be_had_this_process_does_it_all(monkeypatch, call):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, call, refuse)
    assert joined(map_batches(list, ITEMS, 2)) == ITEMS


def test_an_error_in_any_batch_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_batches(lambda batch: [1 / (item - 999) for item in batch], ITEMS, 2)


def test_progress_only_grows():
    told = []
    map_batches(list, ITEMS, 1, told.append)
    assert told == [number / 11 for number in range(12)]


KILLED_PARENT = """
import os, signal, time
from sharness_lint.project.parallel import map_batches

parent = os.getpid()

def work(batch):
    if os.getpid() == parent:
        signal.pause()
    os.write(1, b"begun ")
    while os.getppid() == parent:
        os.kill(parent, signal.SIGKILL)
        time.sleep(0.01)

map_batches(work, range(1000), 2)
"""


def test_a_worker_begins_nothing_once_the_command_is_killed(folder):
    assert folder.run(sys.executable, "-c", KILLED_PARENT).out == "begun "
