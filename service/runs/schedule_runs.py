"""Fires schedules, once per tick however many schedulers run, and keeps each one's history."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, exists, func, select, union, update
from sqlalchemy.orm import Session

from ...engine.core.formats import listed
from ...engine.core.settings import FitSettings
from ..datasets.datasets import get_dataset
from ..datasets.reviews import measure_reviews
from ..datasets.sources import pulls
from ..datasets.sources.sources import failing_sources
from ..fits import fits
from ..fits.next_settings import next_settings
from ..jobs import jobs
from ..jobs.attempts import Attempt
from ..kit.cron import next_run
from ..kit.database import locked, transaction
from ..kit.paging import Page, page_of
from ..notify import webhooks
from ..notify.alerts import look_for_alerts
from ..tables.base import new_id, now
from ..tables.datasets import Dataset
from ..tables.fits import FitRow
from ..tables.jobs import Job
from ..tables.reviews import Review, Upload, Withdrawal
from ..tables.schedules import Schedule, ScheduleRun
from .schedules import get_schedule

KEPT_RUNS = 200
LONGEST_PULLS = timedelta(minutes=30)
"""A run waits this long for its pulls. A slower one goes on, and the next run fits its reviews."""


class ScheduledRunJob(jobs.JobArguments):
    kind = "scheduled run"
    queue = "imports"

    run: str
    pulls: list[str] | None = None
    """The jobs that pull the dataset's sources, once they have been started."""


class RunView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    due_at: datetime
    outcome: Literal["skipped", "promoted", "passed over", "failed", "cancelled"] | None = Field(
        description="Null while the run is going."
    )
    note: str | None = Field(description="The reason for the outcome, or why the run is waiting.")
    fit_id: str | None


def list_runs(session: Session, schedule_id: str, page: Page | None = None) -> list[ScheduleRun]:
    """Newest first."""
    query = select(ScheduleRun).where(ScheduleRun.schedule_id == get_schedule(session, schedule_id).id)
    return page_of(session, query, page, ScheduleRun.due_at, descending=True)


def fire_due_schedules() -> None:
    """The next run is counted from now, so ticks that were missed in a downtime come to one run."""
    with transaction() as session:
        due = session.scalars(select(Schedule).where(Schedule.next_run_at <= now())).all()
    for row in due:
        assert row.next_run_at is not None
        claim = update(Schedule).where(Schedule.id == row.id, Schedule.next_run_at == row.next_run_at)
        claim = claim.values(next_run_at=next_run(row.cron, row.timezone, now())).returning(Schedule.id)
        with transaction() as session:
            if session.scalar(claim):
                _fire(session, row, row.next_run_at)


def run_now(session: Session, schedule_id: str) -> ScheduleRun:
    return _fire(session, locked(session, get_schedule, schedule_id), now())


def _fire(session: Session, schedule: Schedule, due_at: datetime) -> ScheduleRun:
    """Add a run to the history and queue its job. The caller must have locked the schedule's row."""
    earlier = list_runs(session, schedule.id)
    run = ScheduleRun(id=new_id(), schedule_id=schedule.id, due_at=due_at)
    if any(one.outcome is None for one in earlier):
        run.outcome, run.note = "skipped", "The last run was still going."
    else:
        run.job = jobs.enqueue(session, ScheduledRunJob(run=run.id), dataset_id=schedule.dataset_id)
    session.add(run)
    old = [one.id for one in earlier[KEPT_RUNS - 1 :] if one.outcome]
    session.execute(delete(ScheduleRun).where(ScheduleRun.id.in_(old)))
    return run


def start_ended(session: Session, job: Job, arguments: ScheduledRunJob) -> None:
    if job.status != "succeeded" and (run := session.get(ScheduleRun, arguments.run)):
        run.outcome, run.note = job.status, job.error
        if job.status == "failed":
            data = {"dataset": job.dataset_id, "fit": None, "origin": "scheduled", "error": job.error}
            webhooks.announce(session, "fit.failed", data)


def start_run(attempt: Attempt, arguments: ScheduledRunJob) -> None:
    """Pull the sources, then queue the re-fit or skip it.

    This is a job because opening the current fit would hold up the scheduler.
    """
    if _waits_for_pulls(attempt, arguments):
        return
    with transaction() as session:
        if (run := session.get(ScheduleRun, arguments.run)) is None:
            return
        schedule = get_schedule(session, run.schedule_id)
        dataset = get_dataset(session, schedule.dataset_id)
        changed, current = _changed_reviews(session, dataset), dataset.current_fit
        enough = dataset.reviews > 0 and changed >= schedule.min_new_reviews
        settings = _settings(session, schedule, current) if enough else None
    with attempt.finishing() as session:
        if (run := session.get(ScheduleRun, run.id)) is None:
            return
        run.note = None
        if settings:
            run.fit = fits.request_fit(session, dataset.id, settings, origin="scheduled", previous_id=current)
            return
        run.outcome = "skipped"
        needed = max(schedule.min_new_reviews, 1)
        run.note = f"Reviews added, changed or removed since the current fit: {changed:,}. A run needs {needed:,}."
        if failing := [source.name for source in failing_sources(session, dataset.id)]:
            run.note += f" Pulling from {listed(failing)} failed."
        if changed:
            look_for_alerts(session, dataset.id)


def _waits_for_pulls(attempt: Attempt, arguments: ScheduledRunJob) -> bool:
    """Start the pulls, and come back while any is under way. As parts of this job, one failure would end them all."""
    with attempt.transaction() as session:
        if (run := session.get(ScheduleRun, arguments.run)) is None:
            return False
        if (started := arguments.pulls) is None:
            started = [job.id for job in pulls.pull_all(session, str(attempt.dataset_id))]
        under_way = select(Job.id).where(Job.id.in_(started), Job.status.in_(("queued", "running"))).limit(1)
        waited = now() - (jobs.get_job(session, attempt.job_id).started_at or now())
        if not session.scalar(under_way) or waited > LONGEST_PULLS:
            return False
        run.note = "Pulling reviews from the sources."
        pause = max(waited.total_seconds() / 10, 1)
        attempt.retry_in(session, pause, arguments.model_copy(update={"pulls": started}))
        return True


def _changed_reviews(session: Session, dataset: Dataset) -> int:
    """How many were added, changed or removed since the current fit. Fits that are not current are ignored."""
    if dataset.current_fit is None:
        return dataset.reviews
    fit = fits.get_fit(session, dataset.current_fit)
    since = select(Upload.id).where(Upload.dataset_id == dataset.id, Upload.revision > fit.revision)
    uploaded = select(Review.id).where(Review.upload_id.in_(since))
    seen = Withdrawal.dataset_id == dataset.id, Withdrawal.added <= fit.revision, Withdrawal.withdrawn > fit.revision
    still_there = exists().where(Review.dataset_id == dataset.id, Review.id == Withdrawal.id)
    reverted = select(Withdrawal.id).where(*seen, still_there)
    changed = session.execute(select(func.count()).select_from(union(uploaded, reverted).subquery())).scalar_one()
    removed = (fit.reviews or 0) - measure_reviews(session, dataset.id, as_of=fit.revision)[0]
    return changed + max(removed, 0)


def _settings(session: Session, schedule: Schedule, current: str | None) -> FitSettings:
    """The schedule's settings over the current fit's and its edited seeds. Another model inherits nothing."""
    inherited = next_settings(session, current).model_dump() if current else {}
    same_model = schedule.fit.get("model") in (None, inherited.get("model"))
    return FitSettings.model_validate((inherited if same_model else {}) | schedule.fit)


def note_wait(session: Session, fit_id: str, reason: str | None) -> None:
    """Say in the history why a run's fit is waiting, or with None that it no longer is."""
    session.execute(update(ScheduleRun).where(ScheduleRun.fit_id == fit_id).values(note=reason))


def record_outcome(session: Session, row: FitRow) -> None:
    outcome: str = row.job.status
    if outcome == "succeeded":
        outcome = "passed over" if row.passed_over else "promoted"
    values = {"outcome": outcome, "note": row.passed_over or row.job.error}
    session.execute(update(ScheduleRun).where(ScheduleRun.fit_id == row.id).values(values))
