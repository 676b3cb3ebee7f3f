"""`aspects`: what each clause is about.

A clause has one topic. Each of its words comes from that topic or from a background, which is the corpus's own
word frequencies. A seed can come only from its own aspect or from the background. The rating has no part in the
topics.

The sampler must put every clause somewhere, even "it was awful". So a clause counts as a mention of its topic only
if it holds an anchor: a word that is typical of that topic. It also mentions any aspect whose seed it holds.
"""

import numpy as np

from ..core.arrays import Array, Arrays
from ..kernels.background import mix_with_background, thin_counts
from ..kernels.labels import anchored_topics, label_reviews, seed_mentions
from ..kernels.random import draw_gammas, new_key
from ..kernels.tables import as_lane_table, lane_table
from ..text.corpus import Corpus
from ..text.function_words import NEGATIONS
from ..text.restating import VERDICT_WORDS
from .assignments import (
    assigned,
    first_assignments,
    mean_word_probabilities,
    redraw_units,
)
from .base import Inference, LabelDraws, Model, ModelInput, TermTable, expected_shares, log_table, unit_chances

TOPIC_WEIGHT = 0.55
"""The chance that a word comes from its clause's topic."""
SEEDS_IN_BACKGROUND = 0.15
"""A seed's weight in the background, per use. At full weight, aspects give their seeds away and drift from them."""
SHARE_PRIOR = 1.0
LONE_SEED_SHARE_PRIOR = 0.5
"""Divided by an aspect's number of seeds and added to its share prior.

With few seeds, more of its clauses hold none.
"""
WORD_PRIOR = 0.04
SEED_PRIOR = 1.0
LEAST_SEED_RATE = 0.002
"""An aspect with seeds in a smaller share of the clauses would drift to another subject. It gets its seeds alone."""
NEVER = 1e-20
"""A weight that keeps sums above zero, and is too small to count."""
ANCHOR_SHARE = 0.3
"""A word is an anchor of a topic that has this share of the word's uses. With many topics, 8 / topics is enough."""


class Aspects(Model):
    """Beside the assignments, the state has "own": how many of each count came from the topic, not the background."""

    unit = "clause"
    seeded = True
    starts_from_word_probabilities = True
    bytes_per_review_topic = 0
    reads_for_meaning = True
    learns_from_sample = True
    learns_from_labels = "corrections"
    term_tables = (
        *Model.term_tables,
        TermTable("word_background_probabilities", True),
        TermTable("word_topic_shares", False),
    )

    def __init__(self, given: ModelInput) -> None:
        super().__init__(given)
        topics, seeds = given.topics, np.flatnonzero(given.seed_topic >= 0)
        self.share_prior = np.full(topics, given.settings.share_prior or SHARE_PRIOR)
        if given.settings.share_prior is None:
            self.share_prior[: len(given.aspects)] += LONE_SEED_SHARE_PRIOR / np.maximum(
                np.bincount(given.seed_topic[seeds], minlength=len(given.aspects)), 1
            )
        self.word_prior = lane_table(given.corpus.terms, topics)
        self.word_prior[given.seed_topic < 0, :topics] = given.settings.word_prior or WORD_PRIOR
        self.word_prior[seeds, given.seed_topic[seeds]] = SEED_PRIOR
        uses = np.bincount(given.corpus.words, minlength=given.corpus.terms) + 1.0
        self._per_use = np.tile(1 / (uses[:, None] + 1), topics).astype(np.float32)
        if given.vocabulary is not None:
            # "Not" or "lovely" may be typical of one aspect, but it does not make a clause about it.
            self._per_use[[term in NEGATIONS for term in given.vocabulary.terms]] = 0
            self._per_use[[term in VERDICT_WORDS for term in given.vocabulary.terms], : len(given.aspects)] = 0
        weights = uses * np.where(given.seed_topic >= 0, SEEDS_IN_BACKGROUND, 1)
        self.background = weights / weights.sum()
        self._background_fit = (uses - 1) @ np.log((1 - TOPIC_WEIGHT) * self.background)
        self.seeds = seed_mentions(given.corpus.words, given.corpus.unit_start, given.seed_topic)
        """(units, topics) of the clauses that hold a seed, in order."""
        seed_rate = np.bincount(self.seeds[1], minlength=len(given.aspects)) / given.corpus.units
        rare = np.flatnonzero(seed_rate < LEAST_SEED_RATE)
        self.share_prior[rare] = NEVER
        self.word_prior[np.ix_(given.seed_topic < 0, rare)] = 0

    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        corpus, topics, aspects = self.given.corpus, self.given.topics, len(self.given.aspects)
        if parameters:
            near = parameters["word_probabilities"]
            state = first_assignments(corpus, self.share_prior, rng, mixture(near, self.background))
            weights = as_lane_table(near) * (self.word_prior > 0)
        else:
            # Clauses with a seed begin in its aspect, and the others in free topics.
            topic = rng.integers(aspects if aspects < topics else 0, topics, size=corpus.units, dtype=np.uint8)
            order = rng.permutation(len(self.seeds[0]))
            topic[self.seeds[0][order]] = self.seeds[1][order]
            state = assigned(corpus, topic, topics)
            weights = np.multiply(state["word_topic"], self.word_prior > 0, dtype=np.float32) + self.word_prior
        state["own"] = np.empty_like(state["word_topic"])
        self._mix(weights)
        thin_counts(state["word_topic"], weights, state["own"], new_key(rng))
        return state

    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        """φ given the words' sources; then topics given φ with the sources summed out; then the sources."""
        table = self._weights(state)
        draw_gammas(table, self.given.topics, new_key(rng))
        redraw_units(self.given.corpus, state, self._mix(table), self.share_prior, rng)
        thin_counts(state["word_topic"], table, state["own"], new_key(rng))

    def _weights(self, state: Arrays) -> Array:
        """A lane table of the Dirichlet weights of each topic's word probabilities."""
        weights: Array = np.add(state["own"], self.word_prior, dtype=np.float32)
        return weights

    def _mix(self, weights: Array) -> Array:
        odds = lane_table(len(weights), self.given.topics, make=np.empty)
        mix_with_background(weights, self.background, TOPIC_WEIGHT, self.given.topics, odds)
        return odds

    def parameters(self, state: Arrays) -> Arrays:
        # A topic with no word of its own is the background.
        weights = self._weights(state)[:, : self.given.topics] + NEVER * self.background[:, None]
        return {
            "word_probabilities": mean_word_probabilities(weights),
            "word_background_probabilities": self.background,
            "word_topic_shares": self._word_shares(state),
            "share_prior": self.share_prior,
        }

    def _word_shares(self, state: Arrays) -> Array:
        """(terms, topics): each topic's share of a word's uses, shrunk so that a rare word anchors little."""
        shares: Array = np.multiply(state["word_topic"][:, : self.given.topics], self._per_use, dtype=np.float32)
        return shares

    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        counts, tokens = state["word_topic"].astype(np.float32), len(self.given.corpus.words)
        odds = self._mix(self._weights(state))
        fit = np.vdot(counts, np.log(np.maximum(odds, 1, out=odds), out=odds)) + self._background_fit
        return {
            "topic_share": np.ones(len(counts), np.float32).dot(counts)[: self.given.topics] / tokens,
            "log_likelihood": np.asarray(fit / tokens),
        }

    def label_draws(self, polarity: Array, drivers: list[int]) -> LabelDraws:
        corpus, (unit, topic) = self.given.corpus, self.seeds
        sign, column = polarity[corpus.unit_clauses[:, 0]], np.full(self.given.topics, -1)
        column[drivers] = np.arange(len(drivers))
        # A seed gives its aspect's label, whatever topic its clause is in.
        counted = (sign[unit] != 0) & (column[topic] >= 0)
        unit, topic = unit[counted], topic[counted]
        review = np.repeat(np.arange(corpus.reviews, dtype=np.int32), np.diff(corpus.review_start))[unit]
        from_seeds = np.zeros((corpus.reviews, 2 * len(drivers)), bool)
        from_seeds[review, 2 * column[topic] + (sign[unit] > 0)] = True

        def draw(state: Arrays, rng: np.random.Generator) -> Array:
            present, anchoring = from_seeds.copy(), np.ascontiguousarray(anchors(self._word_shares(state)).T)
            label_reviews(corpus.batches, state["topic"], anchoring, sign, column, present)
            return present

        return draw

    @classmethod
    def inference_tables(cls, parameters: Arrays) -> Arrays:
        own = parameters["word_probabilities"]
        return {
            "log_words": log_table(mixture(own, parameters["word_background_probabilities"])),
            "anchors": anchors(parameters["word_topic_shares"]),
        }

    @classmethod
    def infer(cls, corpus: Corpus, parameters: Arrays, tables: Arrays) -> Inference:
        """Shares are those of the review's own clauses: the prior would flatten them in a short review."""
        mention, counts, log_likelihood = unit_chances(corpus, tables["log_words"], parameters["share_prior"])
        # Not quite zero, so that a clause with no anchor still has a likeliest topic.
        mention *= np.maximum(anchored_topics(corpus.words, corpus.unit_start, tables["anchors"]), np.float32(1e-9))
        mention[seed_mentions(corpus.words, corpus.unit_start, tables["seed_topic"])] = 1
        return Inference(mention, expected_shares(counts, 1e-6 * parameters["share_prior"]), log_likelihood)


def anchors(word_topic_shares: Array) -> Array:
    """(terms, topics) bool."""
    return word_topic_shares >= min(ANCHOR_SHARE, 8 / word_topic_shares.shape[1])


def mixture(own: Array, background: Array) -> Array:
    """(terms, topics): a word's probability in a clause of each topic."""
    mixed: Array = TOPIC_WEIGHT * own + (1 - TOPIC_WEIGHT) * background[:, None]
    return mixed
