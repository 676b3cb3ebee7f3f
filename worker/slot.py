"""What a worker shares with the child process that runs its jobs, whether it forks that child or spawns it."""

import mmap
import os
import tempfile
from typing import Any

from billiard.reduction import DupFd

STOPPING, BUSY = 0, 1


class Slot:
    """Two numbers in a nameless file that both processes map, so a killed worker leaves nothing behind."""

    def __init__(self, queue: str, inherited: Any = None) -> None:
        self.queue = queue
        if inherited is None:
            with tempfile.TemporaryFile() as file:
                file.truncate(8)
                self._descriptor = os.dup(file.fileno())
        else:
            self._descriptor = inherited.detach()
        self._numbers = memoryview(mmap.mmap(self._descriptor, 8)).cast("i")

    def __reduce__(self) -> tuple[Any, ...]:
        return Slot, (self.queue, DupFd(self._descriptor))

    def stop(self) -> None:
        self._numbers[STOPPING] = 1

    def is_stopping(self) -> bool:
        return bool(self._numbers[STOPPING])

    @property
    def busy(self) -> int:
        """How many jobs the child is running. Only the child sets it."""
        return self._numbers[BUSY]

    @busy.setter
    def busy(self, jobs: int) -> None:
        self._numbers[BUSY] = jobs
