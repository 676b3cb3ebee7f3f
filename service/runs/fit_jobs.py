"""A fit on workers. It resumes from checkpoints in the database, and shares its tasks with idle workers."""

import contextlib
import io
import math
from collections.abc import Iterator
from importlib.metadata import version

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...engine.core.arrays import written
from ...engine.core.errors import EncoderUnavailableError, LimitError
from ...engine.core.machine import usable_cores, usable_memory
from ...engine.core.settings import FitSettings
from ...engine.fitting.large.shards import is_shard
from ...engine.fitting.lineage import Lineage
from ...engine.fitting.meaning import CHECKPOINT, wanted_encoder
from ...engine.fitting.memory import estimate_memory
from ...engine.fitting.run import FitRun
from ...engine.gold.teaching import teach_from_spans
from ...engine.meaning.encoder import open_encoder
from ...engine.reports.summary import summary as summarise
from ..datasets.datasets import get_dataset, lock_dataset
from ..datasets.removals import request_erasure
from ..datasets.reviews import load_reviews, measure_reviews
from ..fits import cache, fits, results
from ..fits.lineage import earlier_fits, fit_to_start_from, reserve_numbers
from ..gold import fit_labels
from ..jobs import processes
from ..jobs.attempts import Attempt
from ..jobs.jobs import JobArguments
from ..kit import blobs
from ..kit.database import transaction
from ..kit.settings import get_settings
from ..notify import alerts, fit_news
from ..tables.fits import FitRow
from ..tables.jobs import OPEN, Job
from . import promotion, schedule_runs

GB = 2**30
MOST_TASKS_ALONE = 32
"""After so many a worker looks again for idle ones to share the rest with."""
UNATTENDED = ("scheduled", "replacement")
"""The origins of fits that nobody is watching, which must not go from meaning to words alone by themselves."""


class SamplingJob(JobArguments):
    """One worker's share of a fit's tasks: rounds of chains, or shards to read."""

    kind = "fit pieces"
    queue = "fits"

    fit: str
    pieces: list[str]
    """Some of the names that `FitRun.pending` gave."""


def worker_memory() -> int:
    return get_settings().worker_memory or usable_memory()


def worker_threads() -> int:
    return get_settings().threads or usable_cores()


def refuse_if_too_big(row: FitRow, settings: FitSettings) -> None:
    with transaction() as session:
        reviews, characters = measure_reviews(session, row.dataset_id, as_of=row.revision)
    need, have = estimate_memory(reviews, characters, settings, worker_threads()), worker_memory()
    if need > have:
        words_alone = "fit from words alone, " if wanted_encoder(settings) else ""
        raise LimitError(
            f"This fit needs about {need / GB:.1f} GB of memory, and the worker has {have / GB:.1f} GB. "
            f"Use fewer chains, topics or reviews, {words_alone}or give the worker more memory."
        )


def _work_prefix(row: FitRow, reviews: int) -> str:
    return f"fits/{row.id}/work/{version('whystars')}-{reviews}-"


def forget_checkpointed_vectors(attempt: Attempt, dataset_id: str) -> None:
    """Remove the vectors that unfinished fits saved before they lost reviews. No worker would resume from those."""
    unfinished = select(FitRow).join(FitRow.job).where(FitRow.dataset_id == dataset_id, Job.status.in_(OPEN))
    outdated = []
    with transaction() as session:
        for row in session.scalars(unfinished).all():
            if saved := [name for name in blobs.names(session, f"fits/{row.id}/work/") if name.endswith(CHECKPOINT)]:
                valid = _work_prefix(row, len(load_reviews(session, dataset_id, as_of=row.revision)))
                outdated += [name for name in saved if not name.startswith(valid)]
    with attempt.transaction() as session:
        for name in outdated:
            blobs.remove(session, name)


class LoadedFit:
    """A fit in this worker's memory, ready to sample. It stores its checkpoints through the current `attempt`."""

    def __init__(self, attempt: Attempt, row: FitRow) -> None:
        self.attempt, self.dataset_id = attempt, row.dataset_id
        settings = FitSettings.model_validate(row.settings)
        refuse_if_too_big(row, settings)
        self._insist_on_encoder(row, settings)
        attempt.progress(0, "Loading the reviews")
        with transaction() as session:
            reviews = load_reviews(session, row.dataset_id, as_of=row.revision)
            previous = fit_to_start_from(session, row.previous_id) if row.previous_id else None
        cache.clear()
        # A deletion or an upgrade changes this prefix, so that checkpoints made from other inputs are not resumed.
        start = previous and f"{row.previous_id}-{previous.record.removed_reviews}"
        self.prefix = f"{_work_prefix(row, len(reviews))}{reviews.scale}-{start}/"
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
            fetching=self._show_download,
            lineage=lambda: self._lineage(row.id),
        )

    def _insist_on_encoder(self, row: FitRow, settings: FitSettings) -> None:
        """Raises `EncoderUnavailableError` if the fit may not fall back on words alone, and would have to."""
        if row.origin not in UNATTENDED or (name := wanted_encoder(settings)) is None:
            return
        with transaction() as session:
            current = get_dataset(session, row.dataset_id).current_fit
            has_encoder = current is not None and results.load_record(session, current).encoder is not None
        if has_encoder:
            open_encoder(name, self._show_download)
        with self.attempt.transaction() as session:
            schedule_runs.note_wait(session, row.id, None)

    def _show_download(self, done: float, stage: str) -> None:
        """A job's bar never goes back, so the download's progress is given in words."""
        self.attempt.progress(0, f"{stage}: {done:.0%}" if 0 < done < 1 else stage)

    def _lineage(self, fit_id: str) -> Lineage:
        """Called after sampling, so that the lineage includes the fits that finished meanwhile."""
        with transaction() as session:
            earlier = earlier_fits(session, fit_id)
        cache.clear()
        return Lineage(earlier, self._reserve)

    def _reserve(self, prefix: str, count: int, floor: int) -> range:
        with self.attempt.transaction() as session:
            return reserve_numbers(session, self.dataset_id, prefix, count, floor)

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
                spans = fit_labels.label_spans(session, self.dataset_id, revision)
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


@contextlib.contextmanager
def _waiting_for_encoder(attempt: Attempt, fit_id: str) -> Iterator[None]:
    """For a fit that may not do without its encoder: an unattended one, or one that has begun with it."""
    try:
        yield
    except EncoderUnavailableError as error:
        reason = f"Waiting for the encoder, and trying again every few minutes. {error}"
        with attempt.transaction() as session:
            schedule_runs.note_wait(session, fit_id, reason)
        attempt.wait(reason)


def run_fit(attempt: Attempt, arguments: fits.FitJob) -> None:
    with _waiting_for_encoder(attempt, arguments.fit):
        _run_fit(attempt, arguments)


def _run_fit(attempt: Attempt, arguments: fits.FitJob) -> None:
    with _load(attempt, arguments.fit) as loaded:
        while pending := loaded.run.pending():
            # A chain takes one thread, and a shard all of them.
            are_shards = is_shard(pending[0])
            most = len(pending) if are_shards else math.ceil(len(pending) / worker_threads())
            with transaction() as session:
                workers = min(1 + processes.idle_slots(session, "fits"), most)
            if workers > 1:
                parts = [SamplingJob(fit=arguments.fit, pieces=pending[start::workers]) for start in range(workers)]
                attempt.split(parts, f"{'Reading' if are_shards else 'Sampling'} on {workers} workers")
                return
            loaded.run.advance(pending[:MOST_TASKS_ALONE])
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
    with _waiting_for_encoder(attempt, arguments.fit), _load(attempt, arguments.fit) as loaded:
        loaded.run.advance(arguments.pieces)


def fit_ended(session: Session, job: Job, arguments: fits.FitJob) -> None:
    """All that follows a fit, whether it succeeded, failed or was cancelled."""
    row = fits.get_fit(session, arguments.fit)
    blobs.remove(session, f"fits/{row.id}/work/")
    fit_news.announce_fit(session, row)
    alerts.after_fit(session, row)
    promotion.prune(session, row)
    schedule_runs.record_outcome(session, row)
