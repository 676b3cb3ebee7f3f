"""A worker or the scheduler as a child process. It ends when its stdin closes, so it cannot outlive its parent."""

import gc
import os
import signal
import sys
import threading
import time

from ..service.kit.logs import set_up_logging
from .app import run_worker
from .slot import Slot

HAND_BACK_SECONDS = 3


def end_with_parent(slot: Slot) -> None:
    os.read(0, 1)
    slot.stop()
    deadline = time.monotonic() + HAND_BACK_SECONDS
    while slot.busy and time.monotonic() < deadline:
        time.sleep(0.05)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    gc.set_threshold(20_000)  # As in the whystars command: frequent searches for garbage slow the imports to come.
    slot = Slot(sys.argv[1])
    threading.Thread(target=end_with_parent, args=[slot], daemon=True).start()
    set_up_logging()
    if sys.argv[1] == "scheduler":
        from .scheduler import run_scheduler  # It loads numba, which a worker may do only after it forks.

        run_scheduler()
    else:
        run_worker(slot)
