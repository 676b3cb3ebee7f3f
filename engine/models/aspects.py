"""`aspects`: what each clause is about, and what praise and complaints about it are worth.

A clause has one topic. Each of its words comes from that topic or from a background that all topics share. A seed
can come only from its own aspect or from the background. The rating has no part in the topics; each kept draw of
them is followed by one draw of the rating regression.
"""

import numpy as np

from ..analyses.effects import EffectRegression
from ..arrays import Array, Arrays, prefixed, under
from ..kernels.labels import label_reviews, seed_mentions
from ..kernels.lanes import as_lane_table
from ..kernels.random import new_key
from ..kernels.unit_sweep import thin_counts
from ..kernels.units import IMPOSSIBLE
from ..record import DriverKind
from ..text.corpus import Corpus
from .assignments import (
    assigned,
    column_sums,
    draw_word_probabilities,
    first_assignments,
    mean_word_probabilities,
    redraw_units,
    word_fit,
)
from .base import Inference, Model, Problem, log_table

TOPIC_WEIGHT = 0.7
"""The chance that a word comes from its clause's topic."""
SHARE_PRIOR = 0.5
WORD_PRIOR = 0.1
BACKGROUND_PRIOR = 0.1
SEED_PRIOR = 1.0
KINDS: tuple[DriverKind, DriverKind] = "complaint", "praise"


class Aspects(Model):
    """Beside the assignments, the state has "own": how many of each count came from the topic, not the background."""

    unit = "clause"
    seeded = True
    start_sweeps = 300

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        topics, seeds = problem.topics, np.flatnonzero(problem.seed_topic >= 0)
        self.share_prior = np.full(topics, problem.settings.share_prior or SHARE_PRIOR)
        self.word_prior = np.full((problem.corpus.terms, topics + 1), problem.settings.word_prior or WORD_PRIOR, "f4")
        """(terms, topics + 1): the last column is the background's."""
        self.word_prior[:, topics] = BACKGROUND_PRIOR
        self.word_prior[seeds, :topics] = 0
        self.word_prior[seeds, problem.seed_topic[seeds]] = SEED_PRIOR
        self.seeds = seed_mentions(problem.corpus.words, problem.corpus.unit_start, problem.seed_topic)
        """(units, topics) of the clauses that hold a seed, in order."""
        self.drivers = [] if problem.levels is None else [t for t in range(topics) if t not in problem.no_drivers]
        if problem.levels is not None:
            assert problem.polarity is not None
            self.polarity = problem.polarity[problem.corpus.unit_clauses[:, 0]]
            items = problem.table["item"].rank("dense").cast(int).fill_null(0).to_numpy() - 1
            self.regression = EffectRegression(problem.levels, items)

    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        corpus, topics = self.problem.corpus, self.problem.topics
        if parameters:
            own, background = parameters["word_probabilities"], parameters["word_background_probabilities"]
            state = first_assignments(corpus, self.share_prior, rng, mixture(own, background))
            self._split(state, own / mixture(own, background) * TOPIC_WEIGHT, rng)
            return state
        # Clauses with a seed begin in its aspect, and the others in free topics.
        free = min(len(self.problem.aspects), topics - 1) if len(self.problem.aspects) < topics else 0
        topic = rng.integers(free, topics, size=corpus.units, dtype=np.uint8)
        order = rng.permutation(len(self.seeds[0]))
        topic[self.seeds[0][order]] = self.seeds[1][order]
        state = assigned(corpus, topic, topics)
        self._split(state, np.full((corpus.terms, topics), TOPIC_WEIGHT), rng)
        return state

    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        """φ given the words' sources; then topics given φ with the sources summed out; then the sources."""
        phi = draw_word_probabilities(self._weights(state), rng)
        mixed = mixture(phi[:, :-1], phi[:, -1])
        redraw_units(self.problem.corpus, state, as_lane_table(np.log(mixed), IMPOSSIBLE), self.share_prior, rng)
        self._split(state, phi[:, :-1] / mixed * TOPIC_WEIGHT, rng)

    def _split(self, state: Arrays, chance: Array, rng: np.random.Generator) -> None:
        chance = np.where(self.word_prior[:, :-1] > 0, chance, 0).astype(np.float32)
        state["own"] = np.empty(chance.shape, np.int32)
        thin_counts(state["word_topic"], chance, state["own"], new_key(rng))

    def _weights(self, state: Arrays) -> Array:
        """The Dirichlet weights of each topic's and the background's word probabilities."""
        weights = self.word_prior.copy()
        weights[:, :-1] += state["own"]
        weights[:, -1] += np.einsum("wt->w", state["word_topic"]) - np.einsum("wt->w", state["own"])
        return weights

    def parameters(self, state: Arrays) -> Arrays:
        phi = mean_word_probabilities(self._weights(state))
        return {
            "word_probabilities": phi[:, :-1],
            "word_background_probabilities": phi[:, -1],
            "share_prior": self.share_prior,
        }

    def terms(self) -> list[tuple[int, DriverKind]]:
        return [(topic, kind) for topic in self.drivers for kind in KINDS]

    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        counts = state["word_topic"][:, : self.problem.topics]
        phi = mean_word_probabilities(self._weights(state))
        sizes = column_sums(counts)
        kept = {
            "topic_share": sizes / sizes.sum(),
            "log_likelihood": word_fit(counts, mixture(phi[:, :-1], phi[:, -1])),
        }
        if self.problem.levels is None or not self.drivers:
            return kept | {"stars": np.empty(0)}
        column = np.full(self.problem.topics, -1)
        column[self.drivers] = np.arange(len(self.drivers))
        present = label_reviews(self.problem.corpus.review_start, state["topic"], *self.seeds, self.polarity, column)
        regression = under("regression", state) or self.regression.start(present.shape[1])
        stars = self.regression.draw(regression, present, rng)
        state.update(prefixed("regression", regression))
        return kept | {
            "stars": stars,
            "support": np.einsum("r,rk->k", self.problem.levels.index >= 0, present, dtype=int),
        }

    @classmethod
    def inference_tables(cls, parameters: Arrays) -> Arrays:
        own = parameters["word_probabilities"]
        return {"log_words": log_table(mixture(own, parameters["word_background_probabilities"]))}

    @classmethod
    def infer(cls, corpus: Corpus, parameters: Arrays, tables: Arrays) -> Inference:
        """A clause mentions the topic that it is given, and any aspect whose seed it holds."""
        inference = super().infer(corpus, parameters, tables)
        inference.mention[seed_mentions(corpus.words, corpus.unit_start, tables["seed_topic"])] = 1
        return inference


def mixture(own: Array, background: Array) -> Array:
    """(terms, topics): a word's probability in a clause of each topic."""
    mixed: Array = TOPIC_WEIGHT * own + (1 - TOPIC_WEIGHT) * background[:, None]
    return mixed
