"""Notices when a queue has no worker, or no scheduler runs, and says so in the API's log and on the dashboard."""

import time
from contextlib import suppress

import structlog
from sqlalchemy.exc import SQLAlchemyError

from ..kit.database import transaction
from ..kit.settings import get_settings
from . import processes

WARNINGS = {
    "imports": "No worker is running for imports, so uploads and messages wait.",
    "fits": "No worker is running for fits, so they wait.",
    "scheduler": "No scheduler is running, so schedules, digests and retries wait.",
}

log = structlog.get_logger()

warnings: list[str] = []
"""Those that held at the last look."""


def keep_looking() -> None:
    """The first look leaves the other parts the time of two leases to start."""
    lease = get_settings().lease_seconds
    time.sleep(2 * lease)
    while True:
        with suppress(SQLAlchemyError):
            _look()
        time.sleep(lease / 6)


def _look() -> None:
    with transaction() as session:
        found = [warning for duty, warning in WARNINGS.items() if not processes.alive(session, duty)]
    for warning in found:
        if warning not in warnings:
            log.warning(warning)
    warnings[:] = found
