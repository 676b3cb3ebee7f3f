"""A fit on workers. It resumes from checkpoints in the database, and shares its pieces with idle workers."""

import contextlib
import io
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import polars as pl
import psutil

from ...engine.core.arrays import written
from ...engine.core.errors import LimitError
from ...engine.core.machine import usable_cores
from ...engine.core.settings import FitSettings
from ...engine.fitting.memory import estimate_memory
from ...engine.fitting.run import FitRun
from ...engine.gold.teaching import taught
from ..datasets.reviews import load_reviews, measure_reviews
from ..fits import fits, results
from ..gold import corrections
from ..jobs import processes
from ..jobs.attempts import Attempt
from ..jobs.jobs import job_kind
from ..kit import blobs
from ..kit.database import transaction
from ..kit.settings import get_settings
from ..tables.fits import FitRow
from . import promotion

GB = 2**30
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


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


class Bench:
    """One fit, ready to run on this worker, and its checkpoint store. It serves whichever attempt holds it."""

    def __init__(self, attempt: Attempt, row: FitRow) -> None:
        self.attempt, self.dataset_id = attempt, row.dataset_id
        settings = FitSettings.model_validate(row.settings)
        refuse_if_too_big(row, settings)
        attempt.progress(0, "Loading the reviews")
        with transaction() as session:
            reviews = load_reviews(session, row.dataset_id, as_of=row.revision)
            previous = results.read_fit(session, row.previous_id) if row.previous_id else None
        # Only a deletion or an upgrade can change a fit's inputs, and its checkpoints are then void.
        self.prefix = f"fits/{row.id}/work/{version('whystars')}-{len(reviews)}-{reviews.scale}-{row.previous_id}/"
        labels = self._frozen_labels(row.revision)
        if labels is not None:
            reviews, labels = taught(reviews, labels)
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


_kept: dict[tuple[object, ...], Bench] = {}
"""The last fit that this process left unfinished, so that its next part need not tokenise the reviews again."""


@contextlib.contextmanager
def _bench_for(attempt: Attempt) -> Iterator[Bench]:
    with transaction() as session:
        row = fits.get_fit(session, attempt.arguments["fit"])
        key = (row.id, row.previous_id, row.dataset.deletions)
    bench = _kept.pop(key, None)
    _kept.clear()
    bench = bench or Bench(attempt, row)
    bench.attempt = attempt
    yield bench
    _kept[key] = bench


@job_kind("fit", queue="fits", on_end=fits.fit_ended)
def run_fit(attempt: Attempt) -> None:
    with _bench_for(attempt) as bench:
        while pending := bench.run.pending():
            with transaction() as session:
                shares = min(1 + processes.idle_slots(session, "fits"), -(-len(pending) // worker_threads()))
            if shares > 1:
                parts = [attempt.arguments | {"pieces": pending[start::shares]} for start in range(shares)]
                attempt.split("fit pieces", parts, f"Sampling on {shares} workers")
                return
            bench.run.advance(pending)
        fit, dataset_id = bench.run.finish(), bench.dataset_id
    # The tokens and the sampler take as much memory as saving does.
    _kept.clear()
    del bench
    attempt.progress(0.99, "Saving the results")
    summary = fit.summary()
    trial = promotion.try_out(attempt.arguments["fit"], fit)
    staged = results.stage_parts(dataset_id, fit, summary)
    with attempt.finishing() as session:
        row = fits.get_fit(session, attempt.arguments["fit"])
        results.publish(session, row, fit, summary, staged)
        promotion.conclude(session, row, trial)


@job_kind("fit pieces", queue="fits")
def run_pieces(attempt: Attempt) -> None:
    with _bench_for(attempt) as bench:
        bench.run.advance(attempt.arguments["pieces"])
