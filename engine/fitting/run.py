"""From reviews to a `Fit`: in one call, or in pieces that several workers share."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import polars as pl
from threadpoolctl import threadpool_limits

from ..core.machine import thread_count
from ..core.settings import FitSettings
from ..gold.teaching import saw_held_out
from ..reading.table import Reviews
from ..result.fit import Fit
from ..sampling.chain import Stretch
from ..sampling.loop import Checkpoints, MemoryCheckpoints, Piece, run_pieces
from ..sampling.plan import BAR, Plan, Step
from .assembly import assemble
from .material import Material
from .topic_identity import carried_parameters

Progress = Callable[[float, str], None]
"""Called with the share done and the stage, from the thread that runs the fit. Raise from it to cancel."""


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
    """Runs with the same arguments and checkpoints give the same draws, however the pieces are shared out."""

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
    ) -> None:
        self._reviews, self._settings, self._previous, self._labels = reviews, settings, previous, labels
        self._store = MemoryCheckpoints() if checkpoints is None else checkpoints
        self._threads = thread_count(threads)
        self._progress = progress or (lambda done, stage: None)
        self._done = 0.0
        self._step: Step | None = None
        self._compiled = False

    def pending(self) -> list[str]:
        """The pieces that can run now, each apart from the others. Empty when only `finish` is left."""
        with threadpool_limits(1):
            while not (names := self._unfinished()):
                self._step = next(self._steps, None)
                if self._step is None:
                    break
        return names

    def advance(self, names: Sequence[str]) -> None:
        """Run those of these pieces that are still pending."""
        wanted = set(names) & set(self.pending())
        if (step := self._step) is None or not wanted:
            return
        pieces = [piece for piece in step.pieces if piece.name in wanted]
        (low, high), part = step.bar, len(pieces) / len(step.pieces)
        with threadpool_limits(1):
            self._compile(pieces[0])
            before = 1 - len(self._unfinished()) / len(step.pieces)
            run_pieces(
                pieces,
                self._store,
                self._threads,
                lambda done: self._report(low + (high - low) * (before + part * done), step.stage),
            )

    def finish(self) -> Fit:
        while names := self.pending():
            self.advance(names)
        stage = "Reading each review with the model"
        self._report(BAR[1], stage)
        with threadpool_limits(1):
            return assemble(
                self._material,
                self._plan,
                self._previous,
                self._threads,
                lambda done: self._report(BAR[1] + 0.06 * done, stage),
            )

    def _report(self, done: float, stage: str) -> None:
        self._done = max(self._done, done)
        self._progress(self._done, stage)

    def _unfinished(self) -> list[str]:
        pieces = self._step.pieces if self._step else []
        return [piece.name for piece in pieces if self._store.load(piece.name) is None]

    def _compile(self, piece: Piece) -> None:
        """Sweep a few reviews once, so that compiling is not counted as sampling."""
        if not self._compiled:
            model = self._material.model(piece.model.problem.topics, self._material.training_rows[:50])
            trial = Piece("trial", "trial-state", model, Stretch(1, 1, 1), (0,), piece.near)
            run_pieces([trial], MemoryCheckpoints(), 1, lambda _: self._report(BAR[0], "Preparing the sampler"))
            self._compiled = True

    @cached_property
    def _material(self) -> Material:
        self._report(0.01, "Splitting the reviews into sentences and words")
        material = Material(self._reviews, self._settings, self._previous, self._labels)
        self._report(0.05, "Learning praise from complaint")
        _ = material.valence
        return material

    @cached_property
    def _plan(self) -> Plan:
        material, previous = self._material, self._previous
        warm = previous is not None and _continues(previous, material)
        if previous and warm and saw_held_out(previous.reviews, self._reviews.table):
            warm = False
            material.notes.append("The earlier fit saw reviews that are now kept for testing, so this one began anew.")
        return Plan(
            material, self._store, carried_parameters(previous, material.vocabulary) if previous and warm else None
        )

    @cached_property
    def _steps(self) -> Iterator[Step]:
        return self._plan.steps()


def _continues(previous: Fit, material: Material) -> bool:
    """Whether the earlier fit is of the same model, so that chains can start from its parameters."""
    before, now = previous.record.settings, material.settings
    seeds = {topic.id: topic.seeds for topic in previous.record.topics if topic.seeds}
    topics = previous.scorer.word_probabilities.shape[1]
    return (
        (before.model, before.preset, before.stickiness) == (now.model, now.preset, now.stickiness)
        and list(seeds.items()) == list(material.aspects.seeds.items())
        and now.topics in (None, "auto", topics)
    )
