"""The Celery worker. Its one task hands a job's id to the service."""

import contextlib
import ctypes
import multiprocessing
import os
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import structlog
from celery import signals
from celery.exceptions import SecurityWarning
from sqlalchemy.exc import SQLAlchemyError

from ..service.jobs import broker, processes
from ..service.jobs.runner import Runner
from ..service.kit.database import get_engine
from ..service.kit.settings import get_settings

FIT_NICENESS = 10
"""A fit takes every core, so it gives way to the pages and imports that someone is waiting for."""

stopping = multiprocessing.RawValue(ctypes.c_bool, False)
busy = multiprocessing.RawValue(ctypes.c_int, 0)
"""Whether the worker is shutting down, and how many jobs it runs. Both are shared with the child that it forks."""

_counting = threading.Lock()
_threads = ThreadPoolExecutor(16)
"""For jobs that only wait on the network. The pool starts its threads at the first job, and so after the fork."""

log = structlog.get_logger()


def load_runner() -> Runner:
    """Call it only after the fork. It loads numba and scipy, whose threads would not survive one."""
    from ..service.registry import RUNNER

    return RUNNER


def abandon(job_id: str) -> None:
    """End this process, which Celery replaces: a thread cannot be stopped inside a long step such as tokenising."""
    log.info("attempt abandoned", job=job_id)
    os._exit(0)


def run_job(job_id: str, queue: str) -> None:
    try:
        with _counted():
            if not stopping.value:
                # Only fits are abandoned: ending an import's process would also cut off its webhooks.
                load_runner().run_job(
                    job_id, lambda: stopping.value, lambda: abandon(job_id) if queue == "fits" else None
                )
    except Exception:
        log.exception("job left to the sweep", job=job_id)


@contextlib.contextmanager
def _counted() -> Iterator[None]:
    with _counting:
        busy.value += 1
    try:
        yield
    finally:
        with _counting:
            busy.value -= 1


def take_job(job_id: str, queue: str) -> None:
    try:
        on_thread = load_runner().runs_on_thread(job_id)
    except SQLAlchemyError:
        log.exception("job left to the sweep", job=job_id)
        return
    if on_thread:
        _threads.submit(run_job, job_id, queue)
    else:
        run_job(job_id, queue)


def keep_announcing(queue: str) -> None:
    while True:
        try:
            processes.forget_dead_here()
            processes.announce(queue)
        except Exception as error:
            log.warning("database not answering", error=type(error).__name__)
        time.sleep(get_settings().lease_seconds / 3)


def run_worker(queue: str) -> None:
    """One job at a time, in a child process that is replaced if it dies. A stop signal hands the job back."""

    def prepare_child(**_: object) -> None:
        busy.value = 0  # The child before this one may have died in a job.
        load_runner()
        threading.Thread(target=keep_announcing, args=[queue], daemon=True).start()
        log.info("worker ready", queue=queue)

    def task(job_id: str) -> None:
        take_job(job_id, queue)

    def end_child(**_: object) -> None:
        processes.withdraw()
        _threads.shutdown(cancel_futures=True)

    def begin_stopping(**_: object) -> None:
        stopping.value = True

    if queue == "fits":
        os.nice(FIT_NICENESS)
    # Its warning about root is for workers that unpickle their messages. These take only JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    get_engine().dispose()
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_process_init.connect(prepare_child, weak=False)
    signals.worker_process_shutdown.connect(end_child, weak=False)
    signals.worker_shutting_down.connect(begin_stopping, weak=False)
    app = broker.get_celery()
    app.task(name=broker.TASK)(task)
    worker = app.Worker(
        queues=[queue],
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
