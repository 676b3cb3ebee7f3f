from datetime import timedelta

from sqlalchemy import select, update

from support.scenes import demo_csv, start_fit
from support.servers import upload
from whystars.service.jobs import job_upkeep, jobs
from whystars.service.kit.database import transaction
from whystars.service.notify import webhooks
from whystars.service.notify.alerts import AlertsJob
from whystars.service.registry import RUNNER
from whystars.service.tables import jobs as job_table
from whystars.service.tables.base import now
from whystars.service.tables.jobs import Job


def test_time_left_follows_the_recent_pace(service_on_both, monkeypatch):
    start = now()
    with transaction() as session:
        job_id = jobs.enqueue(session, AlertsJob()).id

    def left(second, progress, status="running"):
        for module in (job_upkeep, job_table):
            monkeypatch.setattr(module, "now", lambda: start + timedelta(seconds=second))
        with transaction() as session:
            jobs.change(session, job_id, status=status, progress=progress)
        job_upkeep.note_pace()
        return service_on_both.api.get(f"/jobs/{job_id}").json()["seconds_left"]

    assert [left(0, 0, "queued"), left(1, 0), left(20, 0)] == [None] * 3
    assert left(24, 0.25) == 12  # The 19 seconds at a standstill do not count.
    assert left(40, 0.5) == 20
    assert left(60, 0.625) == 60  # Nor does the quick stage, by now.
    assert left(100, 0.625) is None
    assert left(102, 0.75) == 4
    with transaction() as session:
        jobs.requeue(session, job_id)
    assert left(110, 0.875) is None


def test_only_old_jobs_that_nothing_shows_are_pruned(service_on_both):
    api = service_on_both.api
    dataset = upload(service_on_both, demo_csv(50))
    _, fit_job = start_fit(service_on_both, dataset)
    api.post(f"/jobs/{fit_job}/cancel").raise_for_status()
    api.post("/webhooks", json={"url": "http://127.0.0.1/unused"}).raise_for_status()
    with transaction() as session:
        old = jobs.enqueue(session, AlertsJob(), dataset_id=dataset).id
        jobs.end(session, old, "succeeded", on_end=RUNNER.on_end)
        session.execute(update(Job).values(finished_at=now() - timedelta(31)))
        jobs.end(session, jobs.enqueue(session, AlertsJob(), dataset_id=dataset).id, "succeeded", on_end=RUNNER.on_end)
        webhooks.announce(session, "fit.failed", {"dataset": dataset})
        session.execute(update(Job).values(created_at=now() - timedelta(40)))
        before = set(session.scalars(select(Job.id)))
    histories = [api.get(f"/datasets/{dataset}/{name}").json() for name in ("fits", "uploads")]
    job_upkeep.prune_jobs()
    assert {job["id"] for job in api.get("/jobs").json()} == before - {old}
    assert [api.get(f"/datasets/{dataset}/{name}").json() for name in ("fits", "uploads")] == histories
