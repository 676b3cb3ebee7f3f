"""The scheduler: a loop over the service's chores. It needs only the database, and any number may run."""

import signal
import threading
import time

import structlog

from ..service.jobs import processes
from ..service.kit.settings import get_settings
from ..service.registry import CHORES, Chore

log = structlog.get_logger()


def tick(chores: dict[Chore, float], due: dict[Chore, float]) -> None:
    """Run the chores whose time has come. One that fails is tried again, and does not hold up the others."""
    for chore, seconds in chores.items():
        if time.monotonic() >= due.get(chore, 0):
            try:
                chore()
                due[chore] = time.monotonic() + seconds
            except Exception:
                log.exception("chore failed", chore=chore.__name__)


def announce_alive() -> None:
    processes.announce("scheduler")


def run_scheduler() -> None:
    stop, settings = threading.Event(), get_settings()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    chores = CHORES | {announce_alive: settings.lease_seconds / 3}
    due: dict[Chore, float] = {}
    log.info("scheduler ready")
    while not stop.is_set():
        tick(chores, due)
        stop.wait(settings.tick_seconds)
    processes.withdraw()
