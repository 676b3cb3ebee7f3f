"""Announces a fit that has ended. One that succeeded comes with its first finding, which takes a job to work out."""

from typing import Any

from sqlalchemy.orm import Session

from ...engine.reports.headlines.overview import overview
from ..datasets.datasets import get_dataset, lock_dataset
from ..fits import reports
from ..jobs import jobs
from ..jobs.attempts import Attempt
from ..kit.database import transaction
from ..kit.errors import NotFoundError
from ..tables.fits import FitRow
from . import webhooks


class FitNewsJob(jobs.JobArguments):
    kind = "fit news"
    queue = "imports"

    data: dict[str, Any]
    """The message, but for its finding."""


def announce_fit(session: Session, row: FitRow) -> None:
    data: dict[str, Any] = {"dataset": row.dataset_id, "fit": row.id, "origin": row.origin}
    if row.job.status == "succeeded" and webhooks.list_webhooks(session, "fit.succeeded"):
        data |= {name: getattr(row, name) for name in ("verdict", "reviews", "rmse", "r2", "passed_over")}
        data |= {"current": row.dataset.current_fit == row.id}
        jobs.enqueue(session, FitNewsJob(data=data), dataset_id=row.dataset_id)
    elif row.job.status == "failed":
        webhooks.announce(session, "fit.failed", data | {"error": row.job.error})


def send_fit_news(attempt: Attempt, arguments: FitNewsJob) -> None:
    dataset_id = arguments.data["dataset"]
    with transaction() as session:
        deletions, finding = get_dataset(session, dataset_id).deletions, first_finding(session, arguments.data["fit"])
    with attempt.finishing() as session:
        # A finding can name a theme in the words of a review that has just been deleted.
        is_sound = lock_dataset(session, dataset_id).deletions == deletions
        webhooks.announce(session, "fit.succeeded", arguments.data | {"finding": finding if is_sound else None})


def first_finding(session: Session, fit_id: str) -> dict[str, Any] | None:
    """As on the fit's Overview. None if it has no finding, or has been deleted."""
    try:
        findings = reports.report(session, fit_id, overview).findings
    except NotFoundError:
        return None
    return findings[0].model_dump(mode="json") if findings else None
