"""The order of sampling: choose the number of topics, make independent starts, then run chains from the best.
A model that holds its topics still then has chains of its regression alone.

Each step follows from the saved outcomes of the steps before it, so any process that has the same reviews and
checkpoints finds the same next tasks.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.arrays import Array, Arrays, under, unpack
from ..core.record import MIN_REVIEWS, DriverKind, TopicCount
from ..kernels.lanes import WIDTH
from ..kernels.tables import padded
from ..models.base import Model
from .alignment import SAME_TOPIC, stability
from .chain import Round
from .convergence import Convergence
from .effects import EffectSampler
from .inputs import SamplingInput
from .loop import ChainTask, Checkpoints
from .set_aside import convergence_of_the_rest

DRAWS = 100
"""Kept per chain."""
SETTLE_SWEEPS = 30
ROUNDS = (100, 200, 400, 800)
"""Sweeps per round. Sampling stops after the first round that settles."""
WARM_SETTLE_SWEEPS = 10
WARM_ROUNDS = (60, *ROUNDS)
"""A re-fit begins nearer its goal, so it first tries a shorter round."""
HELD_TOPIC_SWEEPS = 200
"""Topics that are then held still are averaged over this many sweeps."""
MOST_WORK = 1.2e10
REVIEW_WORK, SWEEP_WORK = 30, 50_000
"""Work is counted in words swept. A review's shares and rating cost so many, and so do the calls of a sweep."""
START_REVIEWS = 20_000
"""Independent starts only have to find the topics, so by default they see at most this many reviews."""
USUAL_WORK = 380
"""How long the rounds tend to take, in sweeps. A kept draw costs about one more."""
BAR = 0.1, 0.88
"""The part of the progress bar that sampling fills."""


@dataclass(frozen=True)
class Step:
    """Tasks that can run at once, and the part of the progress bar that they fill."""

    stage: str
    tasks: list[ChainTask]
    bar: tuple[float, float]


@dataclass(frozen=True)
class Posterior:
    model: Model
    parameters: Arrays
    draws: Arrays
    effects: list[tuple[int, DriverKind]]
    """The topic and kind of each column of the draws' "stars"."""
    support: Array | None
    """The mean number of rated reviews behind each effect, where effects are of labels."""
    restating: list[int]
    """The topics that only restate the verdict."""
    convergence: Convergence
    sweeps: int
    seconds: float
    other_starts: list[Array]
    """The word probabilities that the other independent starts found."""
    topic_curve: list[TopicCount] | None


@dataclass
class Plan:
    given: SamplingInput
    store: Checkpoints
    near: Arrays | None = None
    """Parameters of an earlier fit, which take the place of independent starts."""
    tentative: list[int] = field(default_factory=list)
    """The free topics that independent starts, of this fit or the earlier one, did not reproduce."""
    other_starts: list[Array] = field(default_factory=list)
    curve: list[TopicCount] | None = None
    posterior: Posterior | None = None
    _sweeps: float = 0.0
    _seconds: float = 0.0
    _done: float = BAR[0]

    def steps(self) -> Iterator[Step]:
        """Each step's tasks must be finished before the next step is asked for. `posterior` is set at the end."""
        topics = self.given.topic_counts[0]
        if self.near is not None:
            topics = self.near["word_probabilities"].shape[1]
        else:
            if len(self.given.topic_counts) > 1:
                yield from self._choose_count()
                assert self.curve is not None
                topics = best_count(self.curve)
            yield from self._starts(topics)
        yield from self._chains(topics)

    def _step(self, stage: str, tasks: list[ChainTask], part: float) -> Step:
        """A step that takes this fraction of what is left of the progress bar."""
        low, self._done = self._done, self._done + part * (BAR[1] - self._done)
        return Step(stage, tasks, (low, self._done))

    def _outcomes(self, tasks: list[ChainTask]) -> list[Arrays]:
        return [unpack(self.store.load(task.name) or b"") for task in tasks]

    def _sample(self, most: int) -> Array:
        rows = self.given.training_rows
        return rows.take(np.linspace(0, len(rows), min(most, len(rows)), endpoint=False).astype(int))

    def _start(self, name: str, model: Model, sweeps: int, number: int) -> ChainTask:
        span = max(1, sweeps // 5)
        this_round = Round(sweeps, span, min(span, 10), parameters_only=True)
        return ChainTask(name, f"{name}-state", model, this_round, (self.given.settings.seed, 0, number))

    def _choose_count(self) -> Iterator[Step]:
        """Fit each count on part of the training reviews and test it on the rest, so the held-out ones stay unseen."""
        rows = self._sample(START_REVIEWS // 2)
        test, train = rows[::5], np.delete(rows, np.s_[::5])
        models = [self.given.model(topics, train) for topics in self.given.topic_counts]
        tries = [
            [self._start(f"count-{model.given.topics}-{i}", model, model.start_sweeps, i) for i in range(2)]
            for model in models
        ]
        yield self._step("Choosing the number of topics", [task for pair in tries for task in pair], 0.5)
        fits = [
            max(
                (self.given.infer(under("parameters", outcome), test) for outcome in self._outcomes(pair)),
                key=lambda inference: inference.log_likelihood.sum(),
            )
            for pair in tries
        ]
        words = len(self.given.model(models[0].given.topics, test).given.corpus.words)
        best = max(fits, key=lambda inference: inference.log_likelihood.sum()).log_likelihood
        self.curve = [
            TopicCount(
                topics=model.given.topics,
                word_log_likelihood=fit.log_likelihood.sum() / words,
                standard_error=(fit.log_likelihood - best).std() * np.sqrt(len(test)) / words,
                rmse=self.given.rating_error(fit, test),
            )
            for model, fit in zip(models, fits, strict=True)
        ]

    def _starts(self, topics: int) -> Iterator[Step]:
        settings, everything = self.given.settings, self.given.training_rows
        rows = everything if settings.sweeps else self._sample(START_REVIEWS)
        model = self.given.model(topics, rows)
        sweeps = settings.sweeps * 2 // 5 if settings.sweeps else model.start_sweeps
        if not sweeps:
            return
        tasks = [self._start(f"start-{i}", model, sweeps, i) for i in range(settings.chains)]
        self._sweeps = sweeps * len(rows) / len(everything)
        yield self._step("Finding topics", tasks, self._sweeps / (settings.sweeps or self._sweeps + USUAL_WORK))
        outcomes = self._outcomes(tasks)
        judged = self._sample(START_REVIEWS // 4)
        found = [under("parameters", outcome) for outcome in outcomes]
        self.near = found.pop(int(np.argmax([self.given.infer(one, judged).log_likelihood.sum() for one in found])))
        self.other_starts = [one["word_probabilities"] for one in found]
        stable = stability(self.near["word_probabilities"], self.other_starts) or []
        self.tentative = [k for k in range(len(self.given.aspects), len(stable)) if stable[k] < SAME_TOPIC]
        self._seconds = sum(float(outcome["seconds"]) for outcome in outcomes)

    def _rounds(self, model: Model) -> list[Round]:
        if sweeps := self.given.settings.sweeps:
            span = max(1, sweeps // 2)
            return [Round(sweeps - round(self._sweeps), span, min(span, DRAWS))]
        settle, spans = (SETTLE_SWEEPS, ROUNDS) if self._sweeps else (WARM_SETTLE_SWEEPS, WARM_ROUNDS)
        if model.holds_topics():
            return _rounds(settle, [HELD_TOPIC_SWEEPS if self._sweeps else ROUNDS[0]])
        return _rounds(settle, [*spans, *longer_rounds(model)])

    def _chains(self, topics: int) -> Iterator[Step]:
        model = self.given.model(topics, self.given.training_rows)
        yield from self._settle(model, self._rounds(model))
        if model.holds_topics():
            assert self.posterior is not None
            yield from self._given_topics(self.posterior)

    def _given_topics(self, topics: Posterior) -> Iterator[Step]:
        """New chains draw the regression alone. Their draws and convergence replace those of the topics' chains."""
        held = self.given.held_topics(topics.model, topics.parameters)
        yield from self._settle(held, _rounds(WARM_SETTLE_SWEEPS, ROUNDS), given_topics=True)
        assert self.posterior is not None
        self.posterior = replace(
            topics,
            parameters=topics.parameters | self.posterior.parameters,
            draws=topics.draws | self.posterior.draws,
            convergence=self.posterior.convergence,
            seconds=topics.seconds + self.posterior.seconds - self._seconds,
        )

    def _settle(self, model: Model, rounds: list[Round], *, given_topics: bool = False) -> Iterator[Step]:
        """Run chains until a round settles. `posterior` is that of the last round made."""
        settings, topics = self.given.settings, model.given.topics
        restating = self.given.restating(self.near) if self.near else []
        drivers = [topic for topic in range(topics) if topic not in restating]
        effects = self.given.effect_sampler(model, self.given.training_rows, drivers)
        drawn = list(effects.effects) if effects else model.effects()
        prefix, seed, earlier = "effects-" * given_topics, (settings.seed, 1 + given_topics), None
        # With the topics held, a tentative one settles as soon as any other.
        not_awaited = [] if given_topics else self.tentative
        for number, this_round in enumerate(rounds):
            names = [(f"{prefix}round-{number}-{i}", f"{prefix}chain-{i}") for i in range(settings.chains)]
            tasks = [
                ChainTask(name, chain, model, this_round, (*seed, i), self.near, effects)
                for i, (name, chain) in enumerate(names)
            ]
            stage = "Sampling until the estimates settle" if number or given_topics else "Sampling"
            yield self._step(stage, tasks, 1.0 if settings.sweeps and not model.holds_topics() else 0.6)
            outcomes = self._outcomes(tasks)
            latest = _combine("draws", outcomes, np.stack)
            # No round is spent on a tentative topic. When there are no more rounds, any free topic may be set aside.
            dispensable = range(len(self.given.aspects), topics) if this_round is rounds[-1] else not_awaited
            draws, found = _judged(latest, earlier, effects, [topic for topic, _ in drawn], dispensable)
            earlier = latest
            self.posterior = Posterior(
                model=model,
                parameters=_combine("parameters", outcomes, lambda values: np.asarray(np.mean(values, axis=0))),
                draws=draws,
                effects=drawn,
                support=_support(draws) if effects else None,
                restating=restating,
                convergence=found,
                sweeps=round(self._sweeps) + this_round.until,
                seconds=self._seconds + sum(float(outcome["seconds"]) for outcome in outcomes),
                other_starts=self.other_starts,
                topic_curve=self.curve,
            )
            if found.settled:
                return


def _rounds(settle: int, spans: Sequence[int]) -> list[Round]:
    return [Round(settle + sum(spans[: i + 1]), span, min(span, DRAWS)) for i, span in enumerate(spans)]


def longer_rounds(model: Model) -> list[int]:
    """Further rounds for a model that draws its own regression, as many as take about a minute on two cores.

    Time is reckoned from the size of the reviews. By the clock, one seed would give different fits.
    """
    given = model.given
    work = (len(given.corpus.words) + REVIEW_WORK * given.reviews + SWEEP_WORK) * padded(given.topics) / WIDTH
    left, spans = MOST_WORK / (work * given.settings.chains) - sum(ROUNDS), [ROUNDS[-1]]
    while model.effects() and sum(spans[1:]) + 2 * spans[-1] <= left:
        spans.append(2 * spans[-1])
    return spans[1:]


def _judged(
    latest: Arrays, earlier: Arrays | None, effects: EffectSampler | None, topics: list[int], dispensable: Sequence[int]
) -> tuple[Arrays, Convergence]:
    """The latest round's draws, with those of the round before if it takes both to settle."""

    def judge(draws: Arrays) -> Convergence:
        # An effect with too few reviews behind it is not shown, so it need not settle.
        shown = _support(draws) >= MIN_REVIEWS if effects else np.ones(draws["stars"].shape[2], bool)
        return convergence_of_the_rest(draws, shown, topics, dispensable)

    found = judge(latest)
    if found.settled or earlier is None:
        return latest, found
    both = {name: np.concatenate([earlier[name], values], axis=1) for name, values in latest.items()}
    together = judge(both)
    return (both, together) if together.settled else (latest, found)


def _support(draws: Arrays) -> Array:
    return np.asarray(draws["support"].mean(axis=(0, 1)))


def best_count(curve: list[TopicCount]) -> int:
    """The fewest topics that come within one standard error of the best fit."""
    best = max(point.word_log_likelihood for point in curve)
    return min(point.topics for point in curve if point.word_log_likelihood + point.standard_error >= best)


def _combine(prefix: str, outcomes: list[Arrays], combine: Callable[[list[Array]], Array]) -> Arrays:
    parts = [under(prefix, outcome) for outcome in outcomes]
    return {name: combine([part[name] for part in parts]) for name in parts[0]}
