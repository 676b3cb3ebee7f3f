import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from whystars.engine.core.report import Report
from whystars.service.fits import cache


class Rows(Report):
    rows: list[Report] | None = None


@pytest.fixture(autouse=True)
def empty_cache():
    yield cache.clear()
    cache.clear()


def test_five_values_of_any_size_are_kept_and_the_least_recently_used_goes():
    huge = Rows.model_construct(rows=[None] * cache.BUDGET)
    for key in "abcdeaf":
        cache.get(key, lambda: huge)
    assert [cache.get(key, Rows) is huge for key in "acdefb"] == [True] * 5 + [False]


def test_a_failure_is_not_remembered():
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", Rows) == Rows()


def test_callers_share_one_computation_which_blocks_no_other_key():
    started, release = threading.Event(), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(cache.get, "slow", lambda: started.set() or (release.wait(30) and Rows()))
        started.wait()
        second = pool.submit(cache.get, "slow", Rows)
        assert cache.get("quick", Rows) == Rows()
        assert not first.done()
        release.set()
        assert first.result() is second.result()
