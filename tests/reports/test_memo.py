import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from whystars.service.kit.memo import Memo


def test_the_least_recently_used_go_when_the_budget_is_passed():
    memo = Memo(5, len)
    for key in ("aa", "bb", "aa", "cc"):
        memo.get(key, key.upper)
    assert [memo.get(key, str) for key in ("aa", "bb", "cc")] == ["AA", "", "CC"]
    memo.get("too large", "too large".upper)
    assert memo.get("too large", str) == "TOO LARGE"


def test_a_failure_is_not_remembered():
    memo = Memo(5)
    with pytest.raises(ZeroDivisionError):
        memo.get("key", lambda: 1 / 0)
    assert memo.get("key", lambda: 1) == 1


def test_callers_share_one_computation_which_blocks_no_other_key():
    memo, started, release = Memo(5), threading.Event(), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(memo.get, "slow", lambda: started.set() or (release.wait(30) and "first"))
        started.wait()
        second = pool.submit(memo.get, "slow", lambda: "second")
        assert memo.get("quick", lambda: 1) == 1
        release.set()
        assert first.result() == second.result() == "first"
