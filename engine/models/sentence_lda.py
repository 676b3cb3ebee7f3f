"""`sentence-lda`: all words of a sentence share a topic (Büschken and Allenby 2016, SC-LDA-Rating)."""

import numpy as np

from ..core.arrays import Array, Arrays
from ..kernels.counts import count_units
from ..kernels.random import new_key
from ..kernels.sentence_sweep import count_repeats, sweep_sentences
from ..kernels.tables import as_lane_table, lane_table
from .assignments import first_assignments
from .base import ModelInput
from .share_model import ShareModel


class SentenceLda(ShareModel):
    def __init__(self, given: ModelInput) -> None:
        super().__init__(given)
        self.repeats = count_repeats(given.corpus.batches, given.corpus.terms)

    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        corpus = self.given.corpus
        state = first_assignments(
            corpus, self.share_prior, rng, parameters["word_probabilities"] if parameters else None
        )
        state["topic_total"] = state["word_topic"].sum(axis=0, dtype=np.int32)
        self.regression.start(state, self._share_weights(state["topic"]), rng, parameters)
        return state

    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        corpus = self.given.corpus
        sweep_sentences(
            corpus.batches,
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
        count_units(self.given.corpus.batches, topic, as_lane_table(self.share_prior), weights)
        return weights
