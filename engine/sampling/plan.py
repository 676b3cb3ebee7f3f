"""The order of sampling: choose the number of topics, make independent starts, then run chains from the best.

Each step follows from the saved outcomes of the steps before it, so any process that has the same reviews and
checkpoints finds the same next pieces.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..core.arrays import Array, Arrays, under, unpack
from ..core.record import TopicCount
from ..core.settings import FitSettings
from ..models.base import Inference, Model
from .chain import Stretch
from .convergence import Convergence, convergence
from .loop import Checkpoints, Piece

DRAWS = 100
"""Kept per chain."""
SETTLE_SWEEPS = 30
ROUNDS = (100, 200, 400, 800)
"""Sweeps per round. Sampling stops after the first round that settles."""
WARM_SETTLE_SWEEPS = 10
WARM_ROUNDS = (60, *ROUNDS)
"""A re-fit begins nearer its goal, so it first tries a shorter round."""
START_REVIEWS = 20_000
"""Independent starts only have to find the topics, so by default they see at most this many reviews."""
USUAL_WORK = 380
"""How long the rounds tend to take, in sweeps. A kept draw costs about one more."""
BAR = 0.1, 0.88
"""The part of the progress bar that sampling fills."""


class Material(Protocol):
    """The reviews of a fit, as the plan needs them."""

    settings: FitSettings

    @property
    def topic_counts(self) -> list[int]: ...

    @property
    def training_rows(self) -> Array: ...

    def model(self, topics: int, rows: Array, near: Arrays | None = None) -> Model: ...

    def infer(self, parameters: Arrays, rows: Array) -> Inference: ...

    def rating_error(self, inference: Inference, rows: Array) -> float | None: ...

    def shown(self, model: Model, draws: Arrays) -> Array: ...


@dataclass(frozen=True)
class Step:
    """Pieces that can run at once, and the part of the progress bar that they fill."""

    stage: str
    pieces: list[Piece]
    bar: tuple[float, float]


@dataclass
class Posterior:
    model: Model
    parameters: Arrays
    draws: Arrays
    convergence: Convergence
    sweeps: int
    seconds: float


@dataclass
class Plan:
    material: Material
    store: Checkpoints
    near: Arrays | None = None
    """Parameters of an earlier fit, which take the place of independent starts."""
    other_starts: list[Array] = field(default_factory=list)
    curve: list[TopicCount] | None = None
    posterior: Posterior | None = None
    _sweeps: float = 0.0
    _seconds: float = 0.0
    _done: float = BAR[0]

    def steps(self) -> Iterator[Step]:
        """Each step's pieces must be finished before the next step is asked for. `posterior` is set at the end."""
        topics = self.material.topic_counts[0]
        if self.near is not None:
            topics = self.near["word_probabilities"].shape[1]
        else:
            if len(self.material.topic_counts) > 1:
                yield from self._choose_count()
                assert self.curve is not None
                topics = best_count(self.curve)
            yield from self._starts(topics)
        yield from self._chains(topics)

    def _step(self, stage: str, pieces: list[Piece], part: float) -> Step:
        """A step that fills this part of what is left of the bar."""
        low, self._done = self._done, self._done + part * (BAR[1] - self._done)
        return Step(stage, pieces, (low, self._done))

    def _outcomes(self, pieces: list[Piece]) -> list[Arrays]:
        return [unpack(self.store.load(piece.name) or b"") for piece in pieces]

    def _sample(self, most: int) -> Array:
        rows = self.material.training_rows
        return rows.take(np.linspace(0, len(rows), min(most, len(rows)), endpoint=False).astype(int))

    def _start(self, name: str, model: Model, sweeps: int, number: int) -> Piece:
        span = max(1, sweeps // 5)
        stretch = Stretch(sweeps, span, min(span, 10), parameters_only=True)
        return Piece(name, f"{name}-state", model, stretch, (self.material.settings.seed, 0, number))

    def _choose_count(self) -> Iterator[Step]:
        """Fit each count on part of the training reviews and test it on the rest, so the held-out ones stay unseen."""
        rows = self._sample(START_REVIEWS // 2)
        test, train = rows[::5], np.delete(rows, np.s_[::5])
        models = [self.material.model(topics, train) for topics in self.material.topic_counts]
        tries = [
            [self._start(f"count-{model.problem.topics}-{i}", model, model.start_sweeps, i) for i in range(2)]
            for model in models
        ]
        yield self._step("Choosing the number of topics", [piece for pair in tries for piece in pair], 0.5)
        fits = [
            max(
                (self.material.infer(under("parameters", outcome), test) for outcome in self._outcomes(pair)),
                key=lambda inference: inference.log_likelihood.sum(),
            )
            for pair in tries
        ]
        words = len(self.material.model(models[0].problem.topics, test).problem.corpus.words)
        best = max(fits, key=lambda inference: inference.log_likelihood.sum()).log_likelihood
        self.curve = [
            TopicCount(
                topics=model.problem.topics,
                word_log_likelihood=fit.log_likelihood.sum() / words,
                standard_error=(fit.log_likelihood - best).std() * np.sqrt(len(test)) / words,
                rmse=self.material.rating_error(fit, test),
            )
            for model, fit in zip(models, fits, strict=True)
        ]

    def _starts(self, topics: int) -> Iterator[Step]:
        settings, everything = self.material.settings, self.material.training_rows
        rows = everything if settings.sweeps else self._sample(START_REVIEWS)
        model = self.material.model(topics, rows)
        sweeps = settings.sweeps * 2 // 5 if settings.sweeps else model.start_sweeps
        if not sweeps:
            return
        pieces = [self._start(f"start-{i}", model, sweeps, i) for i in range(settings.chains)]
        self._sweeps = sweeps * len(rows) / len(everything)
        yield self._step("Finding topics", pieces, self._sweeps / (settings.sweeps or self._sweeps + USUAL_WORK))
        outcomes = self._outcomes(pieces)
        judged = self._sample(START_REVIEWS // 4)
        found = [under("parameters", outcome) for outcome in outcomes]
        self.near = found.pop(int(np.argmax([self.material.infer(one, judged).log_likelihood.sum() for one in found])))
        self.other_starts = [one["word_probabilities"] for one in found]
        self._seconds = sum(float(outcome["seconds"]) for outcome in outcomes)

    def _stretches(self) -> list[Stretch]:
        if sweeps := self.material.settings.sweeps:
            span = max(1, sweeps // 2)
            return [Stretch(sweeps - round(self._sweeps), span, min(span, DRAWS))]
        settle, rounds = (SETTLE_SWEEPS, ROUNDS) if self._sweeps else (WARM_SETTLE_SWEEPS, WARM_ROUNDS)
        return [Stretch(settle + sum(rounds[: i + 1]), span, min(span, DRAWS)) for i, span in enumerate(rounds)]

    def _chains(self, topics: int) -> Iterator[Step]:
        settings = self.material.settings
        model = self.material.model(topics, self.material.training_rows, self.near)
        earlier = None
        for number, stretch in enumerate(self._stretches()):
            pieces = [
                Piece(f"round-{number}-{i}", f"chain-{i}", model, stretch, (settings.seed, 1, i), self.near)
                for i in range(settings.chains)
            ]
            stage = "Sampling until the estimates settle" if number else "Sampling"
            yield self._step(stage, pieces, 1.0 if settings.sweeps else 0.6)
            outcomes = self._outcomes(pieces)
            latest = _combine("draws", outcomes, np.stack)
            draws, found = self._judged(model, latest, earlier)
            earlier = latest
            self.posterior = Posterior(
                model,
                _combine("parameters", outcomes, lambda values: np.asarray(np.mean(values, axis=0))),
                draws,
                found,
                round(self._sweeps) + stretch.until,
                self._seconds + sum(float(outcome["seconds"]) for outcome in outcomes),
            )
            if found.settled:
                return

    def _judged(self, model: Model, latest: Arrays, earlier: Arrays | None) -> tuple[Arrays, Convergence]:
        """The latest round's draws, with those of the round before if it takes both to settle."""
        found = convergence(latest, self.material.shown(model, latest))
        if found.settled or earlier is None:
            return latest, found
        both = {name: np.concatenate([earlier[name], values], axis=1) for name, values in latest.items()}
        together = convergence(both, self.material.shown(model, both))
        return (both, together) if together.settled else (latest, found)


def best_count(curve: list[TopicCount]) -> int:
    """The fewest topics that come within one standard error of the best fit."""
    best = max(point.word_log_likelihood for point in curve)
    return min(point.topics for point in curve if point.word_log_likelihood + point.standard_error >= best)


def _combine(prefix: str, outcomes: list[Arrays], combine: Callable[[list[Array]], Array]) -> Arrays:
    parts = [under(prefix, outcome) for outcome in outcomes]
    return {name: combine([part[name] for part in parts]) for name in parts[0]}
