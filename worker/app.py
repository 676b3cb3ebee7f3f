"""The Celery worker. Its one task hands a job's id to the service."""

import ctypes
import multiprocessing
import os
import threading
import time
import warnings

import structlog
from celery import signals
from celery.exceptions import SecurityWarning

from ..service import attempts, broker, processes
from ..service.database import get_engine
from ..service.features import load_features
from ..service.settings import get_settings

stopping = multiprocessing.RawValue(ctypes.c_bool, False)
busy = multiprocessing.RawValue(ctypes.c_bool, False)
"""Both are in memory that the worker shares with the process that it forks to run jobs."""

log = structlog.get_logger()


def abandon(job_id: str) -> None:
    """End this process, which Celery replaces: a thread cannot be stopped inside a long step such as tokenising."""
    log.info("attempt abandoned", job=job_id)
    busy.value = False
    os._exit(0)


def run_job(job_id: str, queue: str) -> None:
    busy.value = True
    try:
        if not stopping.value:
            # An import is never abandoned, since it must delete its temporary files, which hold review text.
            attempts.run_job(job_id, lambda: stopping.value, lambda: abandon(job_id) if queue == "fits" else None)
    except Exception:
        log.exception("job left to the sweep", job=job_id)
    finally:
        busy.value = False


def stay_listed(queue: str) -> None:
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
        # Only here, after the fork, are the numerical libraries loaded: their threads would not survive one.
        load_features()
        threading.Thread(target=stay_listed, args=[queue], daemon=True).start()
        log.info("worker ready", queue=queue)

    def task(job_id: str) -> None:
        run_job(job_id, queue)

    def begin_stopping(**_: object) -> None:
        stopping.value = True

    # Its warning about root is for workers that unpickle their messages. These take only JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    get_engine().dispose()
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_process_init.connect(prepare_child, weak=False)
    signals.worker_process_shutdown.connect(lambda **_: processes.withdraw(), weak=False)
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
