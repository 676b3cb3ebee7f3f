"""Several parts of the service under one parent: `whystars up`, and a `whystars worker` with both queues."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import structlog

from ..api.server import listen, serve
from ..service import processes, sessions
from ..service.broker import QUEUES
from ..service.database import transaction
from ..service.logs import set_up_logging
from ..service.schema import migrate
from ..service.settings import PORT_FILE, get_settings

log = structlog.get_logger()


class Children:
    """Starts each part, replaces one that dies, and stops them all."""

    def __init__(self, parts: Sequence[str]) -> None:
        self.parts = parts
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self.stopped = threading.Event()
        self.keeper = threading.Thread(target=self._keep, daemon=True)

    def start(self) -> None:
        if not self.keeper.is_alive():
            self.keeper.start()

    def _keep(self) -> None:
        while not self.stopped.is_set():
            for part in self.parts:
                if child := self.running.get(part):
                    if child.poll() is None:
                        continue
                    log.warning("part died and starts again", part=part, status=child.returncode)
                # A group of its own, so that Ctrl-C reaches only this process, which stops the rest in order. Not a
                # session: Linux shares the cores equally between sessions, whatever their priority.
                command = [sys.executable, "-P", "-m", "whystars.worker.child", part]
                self.running[part] = subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
            self.stopped.wait(2)

    def stop(self) -> None:
        self.stopped.set()
        if self.keeper.is_alive():
            self.keeper.join()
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


def run_workers(queues: Sequence[str]) -> None:
    """Each queue has a worker of its own, so that a long fit never holds up an import."""
    if len(queues) == 1:
        from ..worker.app import run_worker

        run_worker(queues[0])
    else:
        with until_stopped(queues) as children:
            children.start()
            children.stopped.wait()


def settle() -> None:
    """Tune the interpreter for serving, once the app is built."""
    # A report lets go of the GIL in hundreds of short calls. After each it could wait 5 ms behind a template.
    sys.setswitchinterval(0.001)
    threading.Thread(target=_warm_up, daemon=True).start()


def _warm_up() -> None:
    import polars as pl

    from ..engine.analyses.pooling import codes

    codes(pl.Series([""]))  # numba sets itself up at the first call of any kernel, which no reader should wait for.
    gc.freeze()  # What is loaded now lasts, and each search of it for garbage would stop every request.


def run_everything(host: str, port: int, demo: bool) -> None:
    set_up_logging()
    listener = listen(host, port)
    migrate()
    processes.hasten_recovery()
    host, port = listener.getsockname()[:2]
    (get_settings().folder() / PORT_FILE).write_text(str(port))

    def announce() -> None:
        settle()
        with transaction() as session:
            link = sessions.create_link(session, port, host=host)
        print(f"whystars is ready. Sign in with this link, which works once:\n\n    {link}\n", flush=True)
        print("`whystars login` prints another. Press Ctrl-C to stop.", flush=True)
        children.start()  # Last, so that they do not slow the start. Their messages wait for them.

    with until_stopped([*QUEUES, "scheduler"]) as children:
        if demo:
            from .demo import prepare_demo

            prepare_demo(children.start)
        serve(listener, announce)
