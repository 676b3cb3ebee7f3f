"""A cache for threads, bounded by the size of what it holds."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """Callers who ask for one key at the same time share one computation. The newest value is kept, however large."""

    def __init__(self, budget: int, weigh: Callable[[Value], int] = lambda _: 1) -> None:
        self._budget, self._weigh = budget, weigh
        self._lock = threading.Lock()
        self._values: dict[Hashable, Future[Value]] = {}
        self._weights: OrderedDict[Hashable, int] = OrderedDict()
        self._held = 0

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        mine: Future[Value] = Future()
        with self._lock:
            future = self._values.setdefault(key, mine)
            if key in self._weights:
                self._weights.move_to_end(key)
        if future is not mine:
            return future.result()
        try:
            value = compute()
            weight = self._weigh(value)
        except BaseException as error:
            with self._lock:
                del self._values[key]
            mine.set_exception(error)
            raise
        mine.set_result(value)
        with self._lock:
            self._weights[key] = weight
            self._held += weight
            while len(self._weights) > 1 and self._held > self._budget:
                oldest, freed = self._weights.popitem(last=False)
                del self._values[oldest]
                self._held -= freed
        return value
