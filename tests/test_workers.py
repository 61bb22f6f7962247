import os
import signal
import sys

import pytest

from sharness_lint.project.parallel import map_shares

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked")
ITEMS = list(range(10))


def tagged(share):
    return os.getpid(), list(share)


def test_each_share_goes_to_a_process_of_its_own_and_comes_back_in_order():
    results = map_shares(tagged, ITEMS, 3)
    assert [item for _, share in results for item in share] == ITEMS
    assert len({process for process, _ in results}) == 3 and results[0][0] == os.getpid()


def test_the_share_of_a_worker_that_dies_is_not_lost():
    parent = os.getpid()

    def work(share):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return list(share)

    assert map_shares(work, ITEMS, 2) == [ITEMS[:5], ITEMS[5:]]


def test_with_no_worker_to_be_had_this_process_does_it_all(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert map_shares(tagged, ITEMS, 2) == [(os.getpid(), ITEMS[:5]), (os.getpid(), ITEMS[5:])]


def test_an_error_in_a_workers_share_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_shares(lambda share: [1 / (item - 9) for item in share], ITEMS, 2)
