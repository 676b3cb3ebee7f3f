"""Announces the complaints that rose, fell or are new, once each."""

import hashlib
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...engine.core.formats import counted
from ...engine.reports.change import ChangeReport, ThemeChange, what_changed
from ...engine.result.fit import Fit
from ...engine.result.theme_view import reviews_saying, shown_themes
from ..datasets.datasets import get_dataset, lock_dataset
from ..fits.fits import awaits_reading, get_fit
from ..fits.reports import open_fit
from ..jobs import jobs
from ..jobs.attempts import Attempt
from ..kit.database import transaction
from ..tables.fits import FitRow
from ..tables.webhooks import RaisedAlert
from . import webhooks

MOST_WAITS = 8
"""Waits for newer reviews to be read, about a quarter of an hour in all. Alerts then use those read so far."""
MOST_NEW_THEMES = 5
"""For one fit. A fit that starts afresh can have dozens."""


class _Alert(NamedTuple):
    event: webhooks.Event
    subject: tuple[str | None, ...]
    """What makes it the same as an earlier one."""
    period_end: date
    data: dict[str, Any]


class AlertsJob(jobs.JobArguments):
    """It has no arguments, since the job's row names the dataset."""

    kind = "alerts"
    queue = "fits"


def look_for_alerts(session: Session, dataset_id: str) -> None:
    if any(webhooks.list_webhooks(session, event) for event in webhooks.ALERTS):
        jobs.enqueue(session, AlertsJob(), dataset_id=dataset_id)


def after_fit(session: Session, row: FitRow) -> None:
    if row.job.status != "cancelled":
        look_for_alerts(session, row.dataset_id)


def raise_alerts(attempt: Attempt, _: AlertsJob) -> None:
    """Announce what changed in the current fit and newer reviews. No change is repeated while its periods overlap."""
    assert attempt.dataset_id is not None
    with transaction() as session:
        dataset = get_dataset(session, attempt.dataset_id)
        fit_id, deletions = dataset.current_fit, dataset.deletions
        if fit_id is None:
            return
        fit, is_behind = open_fit(session, fit_id), awaits_reading(get_fit(session, fit_id))
    if is_behind and attempt.number <= MOST_WAITS:
        attempt.wait("Waiting for newer reviews to be read")
        return
    report = what_changed(fit)
    alerts = [*_changes(report), *_new_themes(fit)]
    with attempt.finishing() as session:
        if lock_dataset(session, attempt.dataset_id).deletions != deletions:
            look_for_alerts(session, attempt.dataset_id)  # These alerts may hold words of reviews just deleted.
            return
        ours = RaisedAlert.dataset_id == attempt.dataset_id
        if report.recent:
            session.execute(delete(RaisedAlert).where(ours, RaisedAlert.period_end < report.recent.start))
        raised = set(session.scalars(select(RaisedAlert.subject).where(ours)))
        for alert in alerts:
            if (subject := hashlib.sha256(repr(alert.subject).encode()).hexdigest()) not in raised:
                session.add(RaisedAlert(dataset_id=attempt.dataset_id, subject=subject, period_end=alert.period_end))
                webhooks.announce(session, alert.event, {"dataset": attempt.dataset_id, "fit": fit_id} | alert.data)


def _changes(report: ChangeReport) -> Iterator[_Alert]:
    if report.recent is None:
        return
    periods = report.model_dump(mode="json", include={"recent", "baseline"})
    for change in (*report.alerts, *report.theme_alerts):
        theme = change.theme if isinstance(change, ThemeChange) else None
        subject = theme or change.topic, change.by, change.segment, change.direction
        data = change.model_dump(mode="json") | periods
        yield _Alert("alert.theme_raised" if theme else "alert.raised", subject, report.recent.end, data)


def _new_themes(fit: Fit) -> Iterator[_Alert]:
    """The commonest complaints that the fit before did not have. Each is announced once for good."""
    counts = reviews_saying(fit).totals()
    new = [(int(counts[k]), one) for k, one in shown_themes(fit.record).items() if one.new and one.kind == "complaint"]
    for reviews, theme in sorted(new, key=lambda pair: -pair[0])[:MOST_NEW_THEMES]:
        if reviews:
            message = f"“{theme.name}” is a new complaint, made in {counted(reviews, 'review')}."
            data = {"theme": theme.id, "topic": theme.topic, "name": theme.name, "reviews": reviews, "message": message}
            yield _Alert("alert.new_theme", (theme.id, "new"), date.max, data)
