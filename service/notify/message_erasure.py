"""Takes the words of deleted reviews out of stored webhook messages."""

import json
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.result.theme_view import theme_index
from ...engine.result.topic_lookup import topic_index
from ..datasets.datasets import get_dataset
from ..fits.reports import Snapshot, open_fit
from ..jobs import jobs
from ..kit.database import transaction
from ..kit.errors import NotFoundError
from ..tables.jobs import OPEN, Job
from ..tables.watch import GraveRow
from . import webhooks


def erase_from_messages(dataset_id: str) -> None:
    """An alert names a topic or theme and a segment, in words that may have come from deleted reviews alone.

    A message that has ended keeps no data. One still to be sent takes the present name, or is cancelled. A fit's
    message stays, without its finding.
    """
    with transaction() as session:
        query = select(Job).where(Job.dataset_id == dataset_id, Job.kind == webhooks.WebhookJob.kind)
        messages = [(job, json.loads(webhooks.WebhookJob.of(job).body)) for job in session.scalars(query)]
    for job, body in messages:
        if body["type"] not in webhooks.FROM_REVIEWS or body["data"] is None:
            continue
        with transaction() as session:
            if body["type"] == "fit.succeeded":
                data = body["data"] | {"finding": None}
            elif job.status not in OPEN:
                data = None
            elif body["type"] == "alert.grave_review":
                data = body["data"] if session.get(GraveRow, body["data"]["id"]) else None
            else:
                data = _reworded(session, body["data"])
        with transaction() as session:
            if locked := jobs.change(session, job.id, attempt=Job.attempt):
                locked.arguments = locked.arguments | {"body": json.dumps(body | {"data": data})}
                session.flush()
            if data is None:
                jobs.end(session, job.id, "cancelled", on_end=lambda *_: None)


def _reworded(session: Session, alert: dict[str, Any]) -> dict[str, Any] | None:
    """None if the alert's fit has been deleted, or all the reviews of its segment have."""
    try:
        fit = open_fit(session, alert["fit"], snapshot=Snapshot(get_dataset(session, alert["dataset"]).revision))
    except NotFoundError:
        return None
    if alert.get("by") and alert["segment"] not in fit.reviews[alert["by"]]:
        return None
    if "theme" in alert:
        name = fit.record.themes[theme_index(fit.record, alert["theme"])].name
        return alert | {"name": name, "message": alert["message"].replace(f"“{alert['name']}”", f"“{name}”", 1)}
    name = fit.record.topics[topic_index(fit, alert["topic"])].name
    return alert | {"name": name, "message": alert["message"].replace(f" {alert['name']} ", f" {name} ", 1)}
