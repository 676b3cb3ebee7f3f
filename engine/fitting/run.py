"""From reviews to a `Fit`: in one call, or in tasks that several workers share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl
from threadpoolctl import threadpool_limits

from ..core.machine import thread_count
from ..core.progress import Progress
from ..core.settings import FitSettings
from ..gold.teaching import saw_held_out
from ..reading.items import tell_items_apart
from ..reading.table import Reviews
from ..result.fit import Fit
from ..sampling.chain import Round
from ..sampling.loop import ChainTask, Checkpoints, MemoryCheckpoints, run_tasks
from ..sampling.plan import BAR, Plan, Step
from .assembly import assemble
from .lineage import Lineage
from .meaning import open_encoding
from .preparation import PreparedReviews, prepare
from .warm_start import WarmStart, warm_start

READING_PART = 0.6
"""The part of the progress bar that reading for meaning fills."""


def fit_reviews(
    reviews: Reviews,
    settings: FitSettings,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    previous: Fit | None = None,
    labels: pl.DataFrame | None = None,
) -> Fit:
    """`previous` makes it a re-fit that keeps its topics. `labels` are sentences with their aspects, to learn from."""
    return FitRun(reviews, settings, threads=threads, progress=progress, previous=previous, labels=labels).finish()


class FitRun:
    """Runs with the same arguments and checkpoints give the same draws, however the tasks are shared out."""

    def __init__(
        self,
        reviews: Reviews,
        settings: FitSettings,
        *,
        checkpoints: Checkpoints | None = None,
        previous: Fit | None = None,
        labels: pl.DataFrame | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
        fetching: Progress | None = None,
    ) -> None:
        """`fetching` follows a download of the encoder. By default that fills the progress bar, which starts again."""
        self._reviews = replace(reviews, table=tell_items_apart(reviews.table))
        self._settings, self._previous, self._labels = settings, previous, labels
        self._store = MemoryCheckpoints() if checkpoints is None else checkpoints
        self._threads = thread_count(threads)
        self._progress = progress or (lambda done, stage: None)
        self._fetching = fetching or self._progress
        self._done = self._reading_part = 0.0
        self._step: Step | None = None
        self._compiled = False

    def pending(self) -> list[str]:
        """The tasks that can run now, each apart from the others. Empty when only `finish` is left."""
        with threadpool_limits(1):
            while not (names := self._unfinished()):
                self._step = next(self._steps, None)
                if self._step is None:
                    break
        return names

    def advance(self, names: Sequence[str]) -> None:
        """Run those of these tasks that are still pending."""
        wanted = set(names) & set(self.pending())
        if (step := self._step) is None or not wanted:
            return
        tasks = [task for task in step.tasks if task.name in wanted]
        (low, high), part = step.bar, len(tasks) / len(step.tasks)
        with threadpool_limits(1):
            self._compile(tasks[0])
            before = 1 - len(self._unfinished()) / len(step.tasks)
            run_tasks(
                tasks,
                self._store,
                self._threads,
                lambda done: self._report(low + (high - low) * (before + part * done), step.stage),
            )

    def finish(self, lineage: Lineage | None = None) -> Fit:
        """By default the fit carries on the ids of `previous` alone."""
        while names := self.pending():
            self.advance(names)
        stage = "Reading each review with the model"
        self._report(BAR[1], stage)
        assert self._plan.posterior is not None
        with threadpool_limits(1):
            return assemble(
                self._prepared,
                self._plan.posterior,
                lineage or Lineage.of(self._previous),
                self._warm_start.origins if self._warm_start else [],
                self._threads,
                lambda done: self._report(BAR[1] + 0.06 * done, stage),
            )

    def _report(self, done: float, stage: str) -> None:
        """The progress of the stages from the sampler on."""
        self._advance_bar(self._reading_part + (1 - self._reading_part) * done, stage)

    def _advance_bar(self, done: float, stage: str) -> None:
        self._done = max(self._done, done)
        self._progress(self._done, stage)

    def _unfinished(self) -> list[str]:
        tasks = self._step.tasks if self._step else []
        return [task.name for task in tasks if self._store.load(task.name) is None]

    def _compile(self, task: ChainTask) -> None:
        """Sweep a few reviews once, so that compiling is not counted as sampling."""
        if not self._compiled:
            given, topics = self._prepared.sampling, task.model.given.topics
            rows = given.training_rows[:50]
            model = given.model(topics, rows)
            effects = given.effect_sampler(model, rows, list(range(topics)))
            trial = ChainTask("trial", "trial-state", model, Round(1, 1, 1), (0,), task.near, effects)
            run_tasks([trial], MemoryCheckpoints(), 1, lambda _: self._report(BAR[0], "Preparing the sampler"))
            self._compiled = True

    @cached_property
    def _prepared(self) -> PreparedReviews:
        encoding = open_encoding(self._settings, self._previous, self._store, self._threads, self._fetching)
        self._reading_part = READING_PART if encoding.source else 0.0
        return prepare(
            self._reviews,
            self._settings,
            self._previous,
            self._labels,
            lambda done, stage: self._advance_bar(done * max(self._reading_part, BAR[0] / 2), stage),
            encoding,
        )

    @cached_property
    def _warm_start(self) -> WarmStart | None:
        prepared, previous = self._prepared, self._previous
        if previous is None or (start := warm_start(previous, prepared)) is None:
            return None
        if saw_held_out(previous.reviews, self._reviews.table):
            prepared.notes.append("The earlier fit saw reviews that are now kept for testing, so this one began anew.")
            return None
        return start

    @cached_property
    def _plan(self) -> Plan:
        sampling, start = self._prepared.sampling, self._warm_start
        if start is None or self._previous is None:
            return Plan(sampling, self._store)
        earlier = {topic.id for topic in self._previous.record.topics if topic.tentative}
        tentative = [k for k, origin in enumerate(start.origins) if origin in earlier and k >= len(sampling.aspects)]
        return Plan(sampling, self._store, start.parameters, tentative)

    @cached_property
    def _steps(self) -> Iterator[Step]:
        return self._plan.steps()
