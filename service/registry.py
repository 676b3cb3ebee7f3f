"""Everything that the service does in the background: the jobs that workers run and the chores of the scheduler."""

from collections.abc import Callable

from .access import sessions
from .datasets import discarding, import_jobs, removals, skipped_rows, waiting_uploads
from .datasets.sources import pulls
from .fits import fits, newer_reviews
from .gold import grids
from .jobs import job_upkeep, processes
from .jobs.runner import Kind, Lane, Runner
from .kit import blobs, database, disk, receipts
from .notify import alerts, fit_news, watching, webhook_sending, webhooks
from .notify.digests import sending
from .runs import erasure, fit_jobs, schedule_runs

RUNNER = Runner(
    [
        Kind(import_jobs.ImportJob, import_jobs.run_import, on_end=import_jobs.import_ended),
        Kind(pulls.PullJob, pulls.run_pull, on_end=pulls.pull_ended, lane=lambda _: Lane("pulls")),
        Kind(fits.FitJob, fit_jobs.run_fit, on_end=fit_jobs.fit_ended),
        Kind(fit_jobs.SamplingJob, fit_jobs.run_sampling),
        Kind(schedule_runs.ScheduledRunJob, schedule_runs.start_run, on_end=schedule_runs.start_ended),
        Kind(newer_reviews.ReadingJob, newer_reviews.run_reading),
        Kind(removals.ErasureJob, erasure.run_erasure),
        Kind(grids.GridJob, grids.share_out),
        Kind(grids.GridCellJob, grids.fit_cell),
        Kind(alerts.AlertsJob, alerts.raise_alerts),
        Kind(fit_news.FitNewsJob, fit_news.send_fit_news),
        Kind(watching.WatchJob, watching.run_watch),
        Kind(webhooks.WebhookJob, webhook_sending.deliver, lane=webhook_sending.lane_of),
        Kind(sending.DigestJob, sending.deliver, on_end=sending.delivery_ended, lane=lambda _: Lane("digests")),
    ]
)

Chore = Callable[[], object]

CHORES: dict[Chore, float] = {
    disk.keep_reserve: 10,
    RUNNER.sweep: 0,
    job_upkeep.gather_progress: 0,
    job_upkeep.note_pace: 0,
    schedule_runs.fire_due_schedules: 0,
    newer_reviews.queue_readings: 0,
    watching.queue_watching: 0,
    sending.queue_due_digests: 0,
    sending.queue_grave_reviews: 0,
    database.empty_journal: 30,
    pulls.pull_before_forgotten: 600,
    removals.resume_erasures: 600,
    waiting_uploads.stop_overdue: 600,
    discarding.remove_abandoned: 600,
    blobs.remove_abandoned: 600,
    skipped_rows.remove_old: 600,
    job_upkeep.prune_jobs: 600,
    processes.forget_silent: 600,
    receipts.forget_old: 600,
    sessions.forget_expired: 600,
}
"""Each chore with the fewest seconds between its runs; 0 is every tick. Two schedulers may run one at the same time."""
