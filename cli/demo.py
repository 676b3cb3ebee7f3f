"""`whystars up --demo`: synthetic reviews go through the same import and fit as a user's."""

import io
import sys
import time
from collections.abc import Callable

from sqlalchemy import select
from sqlalchemy.orm import Session

from ..engine.core.errors import WhystarsError
from ..engine.core.settings import FitSettings
from ..engine.demo import demo_reviews
from ..service.datasets import datasets, uploads
from ..service.fits import fits
from ..service.jobs import jobs
from ..service.kit.database import transaction
from ..service.kit.settings import get_settings
from ..service.tables.datasets import Dataset
from ..service.tables.jobs import Job
from .progress import progress_bar

NAME = "Demo: synthetic hotel reviews"
FILE_NAME = "synthetic-reviews.csv"
ADDED_FILE = "demo-added"
"""In the data folder once the demo has been fitted, so that a demo which is deleted stays away."""


def _next_job(session: Session) -> Job | None:
    """The job that the demo waits for, started if need be. An interrupted demo thus resumes."""
    dataset = session.scalar(select(Dataset).where(Dataset.synthetic).order_by(Dataset.created_at))
    added = get_settings().folder() / ADDED_FILE
    if dataset is None and added.exists():
        print(f"The demo was deleted, so it is left out. To have it back, remove {added}.", file=sys.stderr)
        return None
    if dataset is None:
        dataset = datasets.create_dataset(session, NAME, synthetic=True)
        session.commit()
    if dataset.current_fit:
        added.touch()
        return None
    for job in jobs.list_jobs(session, dataset.id, only_open=True):
        if job.status != "needs_input":
            return job
    if dataset.reviews:
        return fits.request_fit(session, dataset.id, FitSettings()).job
    file = io.BytesIO(demo_reviews().write_csv().encode())
    return jobs.get_job(session, uploads.start_upload(session, dataset.id, file, FILE_NAME).job)


def prepare_demo(start_workers: Callable[[], None]) -> None:
    while True:
        with transaction() as session:
            job = _next_job(session)
        if job is None:
            return
        start_workers()
        if job.kind == "fit":
            print(
                "Fitting the demo. The first fit on a machine also compiles, which takes about half a minute.",
                file=sys.stderr,
            )
        with progress_bar() as show:
            while job.status in ("queued", "running"):
                show(job.progress, f"Demo {job.kind}: {job.stage or 'Starting'}")
                time.sleep(0.2)
                with transaction() as session:
                    job = jobs.get_job(session, job.id)
        if job.status != "succeeded":
            raise WhystarsError(f"The demo's {job.kind} did not succeed. {job.error or ''} Start without --demo.")
