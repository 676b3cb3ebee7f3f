"""`sentence-lda`: all words of a sentence share a topic (Büschken and Allenby 2016, SC-LDA-Rating)."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Array, Arrays
from ..kernels.batches import batch_units
from ..kernels.counts import count_units
from ..kernels.random import new_key
from ..kernels.sentence_sweep import count_repeats, sweep_sentences
from ..kernels.tables import as_lane_table, lane_table
from ..text.corpus import Corpus
from .assignments import first_assignments
from .base import ModelInput
from .lda import Lda
from .share_model import ShareModel

WORD_SWEEPS = 120
"""Sweeps of `lda` that begin a chain from nothing. Whole sentences seldom leave the topics that chance gave them."""
START_TOKENS = 2_000_000
"""A chain's first sweeps see about this many tokens at most, since a start cannot be interrupted."""
SPACING = 8
"""A batch takes its sentences from reviews this far apart. Neighbours in a file often share rare words, being of one
item or copies of one text, and a word that a batch repeats loosens the sweep's bounds."""


class SentenceLda(ShareModel):
    def __init__(self, given: ModelInput) -> None:
        super().__init__(given)
        corpus = given.corpus
        self.batches = batch_units(corpus.words, corpus.unit_start, corpus.review_start, SPACING)
        self.repeats = count_repeats(self.batches, corpus.terms)
        self.share_prior_row = as_lane_table(self.share_prior)

    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        near = parameters["word_probabilities"] if parameters else self._word_topics(rng)
        state = first_assignments(self.given.corpus, self.share_prior, rng, near)
        state["topic_total"] = state["word_topic"].sum(axis=0, dtype=np.int32)
        self.regression.start(state, self._share_weights(state["topic"]), rng, parameters)
        return state

    def _word_topics(self, rng: np.random.Generator) -> Array:
        by_word = Lda(first_reviews(self.given))
        by_word.regression.leaps = 0.0
        state = by_word.start(rng)
        for _ in range(WORD_SWEEPS):
            by_word.sweep(state, rng)
        return by_word.word_probabilities(state)

    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        sweep_sentences(
            self.batches,
            self.repeats,
            state["topic"],
            state["word_topic"],
            state["topic_total"],
            state["shares"],
            self.word_prior,
            self.given.topics,
            new_key(rng),
        )
        self.regression.sweep(state, self._share_weights(state["topic"]), rng)

    def _share_weights(self, topic: Array) -> Array:
        """A lane table of each review's sentences per topic, plus the prior."""
        weights = lane_table(self.given.reviews, self.given.topics, make=np.empty)
        count_units(self.batches, topic, self.share_prior_row, weights)
        return weights


def first_reviews(given: ModelInput) -> ModelInput:
    """The words and ratings of as many reviews as a start may see."""
    corpus = given.corpus
    reviews = int(np.searchsorted(corpus.unit_start[corpus.review_start], START_TOKENS))
    if reviews >= corpus.reviews:
        return given
    units = corpus.review_start[reviews]
    bounds = corpus.unit_start[: units + 1], corpus.review_start[: reviews + 1], corpus.unit_clauses[:units]
    head = Corpus(corpus.words[: corpus.unit_start[units]], *bounds, corpus.terms)
    levels = given.levels and replace(given.levels, index=given.levels.index[:reviews])
    return replace(given, corpus=head, levels=levels)
