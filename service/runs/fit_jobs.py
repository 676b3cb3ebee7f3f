"""A fit on workers. It resumes from checkpoints in the database, and shares its sampling with idle workers."""

import contextlib
import io
import math
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import polars as pl
import psutil
from sqlalchemy.orm import Session

from ...engine.core.arrays import written
from ...engine.core.errors import LimitError
from ...engine.core.machine import usable_cores
from ...engine.core.settings import FitSettings
from ...engine.fitting.memory import estimate_memory
from ...engine.fitting.run import FitRun
from ...engine.gold.teaching import teach_from_spans
from ...engine.reports.summary import summary as summarise
from ..datasets.datasets import lock_dataset
from ..datasets.removals import request_erasure
from ..datasets.reviews import load_reviews, measure_reviews
from ..fits import cache, fits, results
from ..fits.reports import AS_FITTED, open_fit
from ..gold import corrections
from ..jobs import processes
from ..jobs.attempts import Attempt
from ..jobs.jobs import JobArguments
from ..kit import blobs
from ..kit.database import transaction
from ..kit.settings import get_settings
from ..notify import alerts, webhooks
from ..tables.fits import FitRow
from ..tables.jobs import Job
from . import promotion, schedule_runs

GB = 2**30
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


class SamplingJob(JobArguments):
    """One worker's share of a fit's sampling."""

    kind = "fit pieces"
    queue = "fits"

    fit: str
    pieces: list[str]
    """Some of the names that `FitRun.pending` gave."""


def worker_memory() -> int:
    """The setting, or else the smaller of the machine's memory and the container's limit."""
    if stated := get_settings().worker_memory:
        return stated
    limits = [psutil.virtual_memory().total]
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(CGROUP_LIMIT.read_text()))
    return min(limits)


def worker_threads() -> int:
    return get_settings().threads or usable_cores()


def refuse_if_too_big(row: FitRow, settings: FitSettings) -> None:
    with transaction() as session:
        reviews, characters = measure_reviews(session, row.dataset_id, as_of=row.revision)
    need, have = estimate_memory(reviews, characters, settings), worker_memory()
    if need > have:
        raise LimitError(
            f"This fit needs about {need / GB:.1f} GB of memory, and the worker has {have / GB:.1f} GB. "
            "Use fewer chains, topics or reviews, or give the worker more memory."
        )


class LoadedFit:
    """A fit in this worker's memory, ready to sample. It stores its checkpoints through the current `attempt`."""

    def __init__(self, attempt: Attempt, row: FitRow) -> None:
        self.attempt, self.dataset_id = attempt, row.dataset_id
        settings = FitSettings.model_validate(row.settings)
        refuse_if_too_big(row, settings)
        attempt.progress(0, "Loading the reviews")
        with transaction() as session:
            reviews = load_reviews(session, row.dataset_id, as_of=row.revision)
            previous = open_fit(session, row.previous_id, snapshot=AS_FITTED) if row.previous_id else None
        cache.clear()
        # A deletion or an upgrade changes this prefix, so that checkpoints made from other inputs are not resumed.
        self.prefix = f"fits/{row.id}/work/{version('whystars')}-{len(reviews)}-{reviews.scale}-{row.previous_id}/"
        labels = self._frozen_labels(row.revision)
        if labels is not None:
            reviews, labels = teach_from_spans(reviews, labels)
        self.run = FitRun(
            reviews,
            settings,
            checkpoints=self,
            previous=previous,
            labels=labels,
            threads=worker_threads(),
            progress=lambda done, stage: self.attempt.progress(done, stage),
        )

    def load(self, name: str) -> bytes | None:
        with transaction() as session:
            return blobs.load(session, self.prefix + name)

    def save(self, name: str, data: bytes) -> None:
        if len(data) <= blobs.CHUNK_BYTES:
            with self.attempt.transaction() as session:
                blobs.save(session, self.dataset_id, self.prefix + name, data)
        else:
            staged = blobs.stage(self.dataset_id, io.BytesIO(data))
            with self.attempt.transaction() as session:
                blobs.publish(session, staged, self.prefix + name)

    def _frozen_labels(self, revision: int) -> pl.DataFrame | None:
        """The labels as they were when the fit first started, since an analyst may go on labelling."""
        data = self.load("labels.parquet")
        if data is None:
            with transaction() as session:
                spans = corrections.label_spans(session, self.dataset_id, revision)
            data = b"" if spans is None else written(spans.write_parquet)
            self.save("labels.parquet", data)
        return pl.read_parquet(data) if data else None


_unfinished: dict[tuple[object, ...], LoadedFit] = {}
"""The last fit that this process left unfinished, so that its next job need not tokenise the reviews again."""


@contextlib.contextmanager
def _load(attempt: Attempt, fit_id: str) -> Iterator[LoadedFit]:
    with transaction() as session:
        row = fits.get_fit(session, fit_id)
        key = (row.id, row.previous_id, row.dataset.deletions)
    loaded = _unfinished.pop(key, None)
    _unfinished.clear()
    loaded = loaded or LoadedFit(attempt, row)
    loaded.attempt = attempt
    yield loaded
    _unfinished[key] = loaded


def run_fit(attempt: Attempt, arguments: fits.FitJob) -> None:
    with _load(attempt, arguments.fit) as loaded:
        while pending := loaded.run.pending():
            with transaction() as session:
                workers = min(1 + processes.idle_slots(session, "fits"), math.ceil(len(pending) / worker_threads()))
            if workers > 1:
                parts = [SamplingJob(fit=arguments.fit, pieces=pending[start::workers]) for start in range(workers)]
                attempt.split(parts, f"Sampling on {workers} workers")
                return
            loaded.run.advance(pending)
        fit, dataset_id = loaded.run.finish(), loaded.dataset_id
    # Free the tokens and the sampler first, since saving needs as much memory again.
    _unfinished.clear()
    del loaded
    attempt.progress(0.99, "Saving the results")
    summary = summarise(fit)
    trial = promotion.try_out(arguments.fit, fit)
    staged = results.stage_parts(dataset_id, fit, summary)
    with attempt.finishing() as session:
        row = fits.get_fit(session, arguments.fit)
        results.publish(session, row, fit, summary, staged)
        promotion.conclude(session, row, trial)
        if row.deletions < (dataset := lock_dataset(session, dataset_id)).deletions:
            request_erasure(session, dataset)


def run_sampling(attempt: Attempt, arguments: SamplingJob) -> None:
    with _load(attempt, arguments.fit) as loaded:
        loaded.run.advance(arguments.pieces)


def fit_ended(session: Session, job: Job, arguments: fits.FitJob) -> None:
    """All that follows a fit, whether it succeeded, failed or was cancelled."""
    row = fits.get_fit(session, arguments.fit)
    blobs.remove(session, f"fits/{row.id}/work/")
    webhooks.announce_fit(session, row)
    alerts.after_fit(session, row)
    promotion.prune(session, row)
    schedule_runs.record_outcome(session, row)
