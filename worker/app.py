"""The Celery worker. Its one task hands a job's id to the service.

Jobs run in a child process, which is forked on Linux and spawned on macOS. A spawned child inherits only Celery's
configuration, so that holds the slot and names this module, whose import registers the task and the signals.
"""

import contextlib
import gc
import os
import threading
import time
import warnings
from collections.abc import Iterator

import structlog
from celery import current_app, shared_task, signals
from celery.exceptions import SecurityWarning
from sqlalchemy.exc import SQLAlchemyError

from ..service.jobs import broker, processes
from ..service.jobs.runner import Runner
from ..service.kit.database import get_engine
from ..service.kit.logs import set_up_logging
from ..service.kit.settings import get_settings
from .lanes import Lanes
from .slot import Slot

FIT_NICENESS = 10
"""A fit takes every core, so it gives way to the pages and imports that someone is waiting for."""

_counting = threading.Lock()

log = structlog.get_logger()


def own_slot() -> Slot:
    slot: Slot = current_app.conf.whystars_slot
    return slot


def load_runner() -> Runner:
    """Call it only in the child. It loads numba and scipy, whose threads would not survive a fork."""
    from ..service.registry import RUNNER

    return RUNNER


def abandon(job_id: str) -> None:
    """End this process, which Celery replaces: a thread cannot be stopped inside a long step such as tokenising."""
    log.info("attempt abandoned", job=job_id)
    os._exit(0)


def run_job(job_id: str) -> None:
    slot = own_slot()
    try:
        with _counted(slot):
            if not slot.is_stopping():
                # Only fits are abandoned: ending an import's process would also cut off its webhooks.
                load_runner().run_job(
                    job_id, slot.is_stopping, lambda: abandon(job_id) if slot.queue == "fits" else None
                )
    except Exception:
        log.exception("job left to the sweep", job=job_id)


@contextlib.contextmanager
def _counted(slot: Slot) -> Iterator[None]:
    with _counting:
        slot.busy += 1
    try:
        yield
    finally:
        with _counting:
            slot.busy -= 1


_lanes = Lanes(run_job)


def take_job(job_id: str) -> None:
    try:
        lane = load_runner().lane_of(job_id)
    except SQLAlchemyError:
        log.exception("job left to the sweep", job=job_id)
        return
    if lane:
        _lanes.submit(lane, job_id)
    else:
        run_job(job_id)


def keep_announcing(queue: str) -> None:
    while True:
        try:
            processes.forget_dead_here()
            processes.announce(queue)
        except Exception as error:
            log.warning("database not answering", error=type(error).__name__)
        time.sleep(get_settings().lease_seconds / 3)


def prepare_child(**_: object) -> None:
    gc.set_threshold(20_000)  # As in the whystars command: frequent searches for garbage slow the imports to come.
    slot = own_slot()
    slot.busy = 0  # The child before this one may have died in a job.
    load_runner()
    threading.Thread(target=keep_announcing, args=[slot.queue], daemon=True).start()
    log.info("worker ready", queue=slot.queue)


def end_child(**_: object) -> None:
    processes.withdraw()
    _lanes.close()


shared_task(name=broker.TASK)(take_job)
signals.setup_logging.connect(lambda **_: set_up_logging(), weak=False)
signals.worker_process_init.connect(prepare_child)
signals.worker_process_shutdown.connect(end_child)
signals.worker_shutting_down.connect(lambda **_: own_slot().stop(), weak=False)


def run_worker(slot: Slot) -> None:
    """One job at a time, in a child process that is replaced if it dies. A stop signal hands the job back."""
    if slot.queue == "fits":
        os.nice(FIT_NICENESS)
    # Its warning about root is for workers that unpickle their messages. These take only JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    get_engine().dispose()
    app = broker.get_celery()
    app.conf.update(imports=[__name__], whystars_slot=slot)
    app.set_default()
    worker = app.Worker(
        queues=[slot.queue],
        pool="prefork",
        concurrency=1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    raise SystemExit(worker.exitcode)
