"""The Celery app. A message holds only a job's id: it wakes a worker, and the database row is the truth."""

import functools
import ssl
import time
import uuid
from pathlib import Path
from typing import Any, Literal, get_args

import structlog
from celery import Celery
from kombu import Exchange, Queue
from kombu.transport import filesystem
from kombu.utils.json import dumps

from ..kit.errors import UnavailableError
from ..kit.settings import get_settings

QueueName = Literal["imports", "fits"]
QUEUES: tuple[QueueName, ...] = get_args(QueueName)
TASK = "whystars.run_job"

log = structlog.get_logger()


class FolderChannel(filesystem.Channel):  # type: ignore[misc]
    """Writes a message's file, then renames it. With kombu's own channel a worker can take a half-written file."""

    supports_fanout = False

    def _put(self, queue: str, payload: object, **_: object) -> None:
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}"
        draft.write_text(dumps(payload), encoding="utf-8")
        draft.rename(f"{draft}.{queue}.msg")


class FolderTransport(filesystem.Transport):  # type: ignore[misc]
    Channel = FolderChannel


@functools.cache
def get_celery() -> Any:
    settings = get_settings()
    app = Celery("whystars", set_as_current=False)
    app.conf.update(
        task_queues=[Queue(name, Exchange(name), name) for name in QUEUES],
        task_default_queue=QUEUES[0],
        task_acks_late=False,
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_proc_alive_timeout=120,
    )
    if settings.broker_url is None:
        folder = str(settings.folder("queue"))
        options = {"data_folder_in": folder, "data_folder_out": folder, "control_folder": folder}
        app.conf.update(
            broker_url="filesystem://localhost",
            broker_transport=f"{__name__}:FolderTransport",
            broker_transport_options=options | {"polling_interval": 0.05},
            # No limit on prefetching: with a limit this transport takes 2 s to notice that a worker is free.
            # Each queue has a single worker here, so prefetching keeps no job from another.
            worker_prefetch_multiplier=0,
        )
    else:
        app.conf.update(
            broker_url=settings.broker_url,
            broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0},
            worker_disable_prefetch=True,
        )
        if settings.broker_url.lower().startswith("rediss://"):
            # kombu's own default is to verify nothing. Any ssl_ options in the URL replace these.
            app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return app


def wake(job_id: str, queue: str) -> None:
    """Tell a worker of a job. If the message cannot be sent, `job_upkeep.sweep` sends another later."""
    try:
        get_celery().send_task(TASK, args=[job_id], queue=queue)
    except Exception as error:
        log.warning("message not sent", job=job_id, error=type(error).__name__)


def check_broker() -> None:
    try:
        with get_celery().connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except Exception as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise UnavailableError(
                "The broker's certificate is not trusted, has expired or is for another name. "
                "If your own authority signed it, add ?ssl_ca_certs=FILE to WHYSTARS_BROKER_URL."
            ) from error
        raise UnavailableError("The broker is not answering. Check it and WHYSTARS_BROKER_URL.") from error
