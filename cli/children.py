"""Workers and the scheduler as child processes, which are kept running until their parent is stopped."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import structlog

log = structlog.get_logger()


class Children:
    """Starts each part, replaces one that dies, and stops them all."""

    def __init__(self, parts: Sequence[str]) -> None:
        self.parts = parts
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self.stopped = threading.Event()
        self.supervisor = threading.Thread(target=self._supervise, daemon=True)

    def start(self) -> None:
        if not self.supervisor.is_alive():
            self.supervisor.start()

    def _supervise(self) -> None:
        while not self.stopped.is_set():
            for part in self.parts:
                if child := self.running.get(part):
                    if child.poll() is None:
                        continue
                    log.warning("part died and starts again", part=part, status=child.returncode)
                # Each child has its own process group, so that Ctrl-C reaches only the parent, which stops them in
                # order. A new session would undo the fit worker's low priority: Linux gives sessions equal shares.
                command = [sys.executable, "-P", "-m", "whystars.worker.child", part]
                self.running[part] = subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
            self.stopped.wait(2)

    def stop(self) -> None:
        self.stopped.set()
        if self.supervisor.is_alive():
            self.supervisor.join()
        for child in self.running.values():
            assert child.stdin is not None
            child.stdin.close()
        deadline = time.monotonic() + 4
        for child in self.running.values():
            try:
                child.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()


@contextmanager
def until_stopped(parts: Sequence[str]) -> Iterator[Children]:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    children = Children(parts)
    with suppress(KeyboardInterrupt):
        try:
            yield children
        finally:
            children.stop()
