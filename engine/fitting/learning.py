"""Learns a model from some reviews: prepares them, runs the sampler's tasks, and assembles what those found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl

from ..core.progress import Progress
from ..core.settings import FitSettings
from ..gold.teaching import saw_held_out
from ..reading.table import HAS_TEXT, Reviews
from ..result.fit import Fit
from ..sampling.chain import Round
from ..sampling.loop import ChainTask, Checkpoints, MemoryCheckpoints, run_tasks
from ..sampling.plan import BAR, Plan, Step
from .assembly import assemble
from .learnt import Learnt
from .lineage import Lineage
from .meaning import open_encoding
from .preparation import PreparedReviews, prepare
from .warm_start import WarmStart, warm_start

READING_PART = 0.6
"""The part of the progress bar that reading for meaning fills."""


class Learning:
    """Its tasks are those of the sampler."""

    def __init__(
        self,
        whole: Reviews,
        table: pl.DataFrame,
        settings: FitSettings,
        store: Checkpoints,
        previous: Fit | None,
        labels: pl.DataFrame | None,
        threads: int,
        progress: Progress,
        fetching: Progress,
    ) -> None:
        """`table` holds the reviews to learn from: all those of the `whole` that have a text, or a sample of them."""
        self._whole, self._table = whole, table
        self._settings, self._store, self._previous, self._labels = settings, store, previous, labels
        self._threads, self._progress, self._fetching = threads, progress, fetching
        self._reading_part = 0.0
        self._step: Step | None = None
        self._compiled = False

    def pending(self) -> list[str]:
        while not (names := self._unfinished()):
            self._step = next(self._steps, None)
            if self._step is None:
                break
        return names

    def advance(self, names: Sequence[str]) -> None:
        wanted = set(names) & set(self.pending())
        if (step := self._step) is None or not wanted:
            return
        tasks = [task for task in step.tasks if task.name in wanted]
        (low, high), part = step.bar, len(tasks) / len(step.tasks)
        self._compile(tasks[0])
        before = 1 - len(self._unfinished()) / len(step.tasks)
        run_tasks(
            tasks,
            self._store,
            self._threads,
            lambda done: self._report(low + (high - low) * (before + part * done), step.stage),
        )

    def finish(self, lineage: Lineage) -> Learnt:
        """Call this once no task is pending."""
        stage = "Reading each review with the model"
        self._report(BAR[1], stage)
        assert self._plan.posterior is not None
        return assemble(
            self._prepared,
            self._plan.posterior,
            lineage,
            self._warm_start.origins if self._warm_start else [],
            self._threads,
            lambda done: self._report(BAR[1] + (1 - BAR[1]) * done, stage),
        )

    def _report(self, done: float, stage: str) -> None:
        """The progress of the stages from the sampler on."""
        self._progress(self._reading_part + (1 - self._reading_part) * done, stage)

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
            replace(self._whole, table=self._table),
            self._settings,
            self._previous,
            self._labels,
            lambda done, stage: self._progress(done * max(self._reading_part, BAR[0] / 2), stage),
            encoding,
            self._table.height / max(self._whole.table.select(HAS_TEXT.sum()).item(), 1),
        )

    @cached_property
    def _warm_start(self) -> WarmStart | None:
        prepared, previous = self._prepared, self._previous
        if previous is None or (start := warm_start(previous, prepared)) is None:
            return None
        if saw_held_out(previous.reviews, self._whole.table):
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
