"""The one cache of opened fits, their scorers and their reports. Each process has its own.

Nothing is ever invalidated. A key names everything that its value depends on, so a change leads to a new key.
"""

import sys
import threading
from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from cachetools import LRUCache, cached

from ...engine.core.report import Report
from ...engine.result.fit import Fit
from ...engine.result.scorer import Scorer
from ...engine.result.selection import origin

Cacheable = Fit | Scorer | Report
Value = TypeVar("Value", bound=Cacheable)

BUDGET = 1_500_000
"""In units of the memory that one review takes in a fit, which is about a kilobyte."""
HEAVIEST = BUDGET // 5
"""No entry counts for more. A page of the largest fit then has room for its reports, and for the fit in all four
forms: as stored, with newer reviews, with merges, and filtered."""
MODEL_WEIGHT = 30_000
ROW_WEIGHT = 10


def weight(value: Cacheable) -> int:
    if isinstance(value, Report):
        size = ROW_WEIGHT * (100 + sum(len(getattr(value, table) or ()) for table in value.table_names()))
        size += sys.getsizeof(getattr(value, "html", "")) // 1000
    elif isinstance(value, Fit):
        # A filtered fit keeps the whole fit's annotations alive, however few reviews it has.
        size = MODEL_WEIGHT + len(origin(value.annotations)[0].share) + value.textless.height // 10
    else:
        size = MODEL_WEIGHT
    return min(size, HEAVIEST)


@cached(LRUCache(BUDGET, weight), key=lambda key, _: key, condition=threading.Condition())
def _remembered(key: Hashable, compute: Callable[[], Cacheable]) -> Cacheable:
    return compute()


def get(key: Hashable, compute: Callable[[], Value]) -> Value:
    """Threads that ask for one key share one computation, and its result, which they must not change."""
    return cast(Value, _remembered(key, compute))


def clear() -> None:
    """Empty the cache. A worker does this to free memory for its next job."""
    _remembered.cache_clear()
