"""Threads for the jobs that only wait on the network. Each lane has its own, so a slow peer holds up only itself."""

import threading
from collections.abc import Callable

from ..service.jobs.runner import Lane


class Lanes:
    """A lane's threads end when it has no job left, so a lane that is no longer used costs nothing."""

    def __init__(self, run: Callable[[str], None]) -> None:
        self._run = run
        self._changed = threading.Condition()
        self._waiting: dict[Lane, list[str]] = {}
        self._threads: dict[Lane, int] = {}

    def submit(self, lane: Lane, job_id: str) -> None:
        with self._changed:
            waiting = self._waiting.setdefault(lane, [])
            if job_id in waiting:  # The sweep sends a queued job's message again and again.
                return
            waiting.append(job_id)
            if self._threads.get(lane, 0) < lane.threads:
                threading.Thread(target=self._drain, args=[lane]).start()
                self._threads[lane] = self._threads.get(lane, 0) + 1

    def _drain(self, lane: Lane) -> None:
        while job_id := self._next_or_leave(lane):
            self._run(job_id)

    def _next_or_leave(self, lane: Lane) -> str | None:
        with self._changed:
            if self._waiting[lane]:
                return self._waiting[lane].pop(0)
            self._threads[lane] -= 1
            if not self._threads[lane]:
                del self._threads[lane], self._waiting[lane]
                self._changed.notify_all()
            return None

    def close(self) -> None:
        """Wait for the running jobs. The others are still queued in the database."""
        with self._changed:
            for waiting in self._waiting.values():
                waiting.clear()
            self._changed.wait_for(lambda: not self._threads)
