"""`lda`: each word has a topic of its own (Büschken and Allenby 2016, LDA-Rating)."""

import numpy as np

from ..core.arrays import Array, Arrays
from ..kernels.tables import as_lane_table
from ..text.corpus import Corpus
from .base import Inference, ModelInput
from .share_model import ShareModel
from .word_topics import WordTopics, word_chances


class Lda(ShareModel):
    """Without ratings θ is integrated out, which mixes faster, and the state has "review_topic" in its place."""

    bytes_per_character = 11

    def __init__(self, given: ModelInput) -> None:
        super().__init__(given)
        self.tokens = WordTopics(given.corpus, given.topics)

    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        state = self.tokens.first(self.share_prior, rng, parameters["word_probabilities"] if parameters else None)
        if self.given.levels is not None:
            self.regression.start(state, self._weights(state.pop("review_topic")), rng, parameters)
        return state

    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        rated = self.given.levels is not None
        shares = state["shares" if rated else "review_topic"]
        self.tokens.sweep(state, shares, as_lane_table(self.share_prior), self.word_prior_row(), rng)
        if rated:
            self.regression.sweep(state, self._weights(self.tokens.review_counts(state["topic"])), rng)

    def _weights(self, counts: Array) -> Array:
        weights: Array = np.add(counts, as_lane_table(self.share_prior), dtype=np.float32)
        return weights

    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        if self.given.levels is None:
            state = dict(state)
            self.regression.sweep(state, self._weights(state["review_topic"]), rng)
        return super().draw(state, rng)

    @classmethod
    def infer(cls, corpus: Corpus, parameters: Arrays, tables: Arrays) -> Inference:
        """A sentence mentions a topic by the share of its words that the topic takes."""
        return cls.inferred(*word_chances(corpus, tables["log_words"], parameters["share_prior"]), parameters)
