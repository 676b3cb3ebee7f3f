"""Announces the complaints that rose or fell, once each."""

import hashlib

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...engine.reports.change import what_changed
from ..datasets.datasets import get_dataset, lock_dataset
from ..fits.reports import open_fit
from ..jobs import jobs
from ..jobs.attempts import Attempt
from ..kit.database import transaction
from ..tables.fits import FitRow
from ..tables.webhooks import RaisedAlert
from . import webhooks


class AlertsJob(jobs.JobArguments):
    """It has no arguments, since the job's row names the dataset."""

    kind = "alerts"
    queue = "fits"


def look_for_alerts(session: Session, dataset_id: str) -> None:
    if webhooks.list_webhooks(session, "alert.raised"):
        jobs.enqueue(session, AlertsJob(), dataset_id=dataset_id)


def after_fit(session: Session, row: FitRow) -> None:
    if row.job.status != "cancelled":
        look_for_alerts(session, row.dataset_id)


def raise_alerts(attempt: Attempt, _: AlertsJob) -> None:
    """Announce what changed in the current fit and newer reviews. No change is repeated while its periods overlap."""
    assert attempt.dataset_id is not None
    with transaction() as session:
        fit_id = get_dataset(session, attempt.dataset_id).current_fit
        if fit_id is None:
            return
        fit = open_fit(session, fit_id)
    report = what_changed(fit)
    if report.recent is None:
        return
    periods = report.model_dump(mode="json", include={"recent", "baseline"})
    with attempt.finishing() as session:
        ours = RaisedAlert.dataset_id == lock_dataset(session, attempt.dataset_id).id
        session.execute(delete(RaisedAlert).where(ours, RaisedAlert.period_end < report.recent.start))
        raised = set(session.scalars(select(RaisedAlert.subject).where(ours)))
        for change in report.alerts:
            subject = hashlib.sha256(repr((change.topic, change.by, change.segment, change.direction)).encode())
            if subject.hexdigest() not in raised:
                session.add(
                    RaisedAlert(
                        dataset_id=attempt.dataset_id, subject=subject.hexdigest(), period_end=report.recent.end
                    )
                )
                data = {"dataset": attempt.dataset_id, "fit": fit_id} | change.model_dump(mode="json") | periods
                webhooks.announce(session, "alert.raised", data)
