"""`seeded-lda`: LDA with each sentence as a document and extra prior weight on seeds (Palese and Piccoli 2020)."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Arrays
from ..core.ragged import run_sums
from ..kernels.tables import as_lane_table
from ..text.corpus import Corpus
from .assignments import column_sums, mean_word_probabilities, word_fit
from .base import Inference, Model, ModelInput, expected_shares
from .word_topics import WordTopics, word_chances

SHARE_PRIOR = 0.2
WORD_PRIOR = 1.0
SEED_WEIGHT = 0.03
"""A seed's extra weight in its topic, as a share of the number of reviews."""
TIE = 0.1
"""Two topics tie for a sentence when their expected numbers of its words differ by less than this."""


class SeededLda(Model):
    seeded = True
    starts_from_word_probabilities = True
    bytes_per_character = 11

    def __init__(self, given: ModelInput) -> None:
        super().__init__(given)
        settings, seeds = given.settings, np.flatnonzero(given.seed_topic >= 0)
        self.share_prior = np.full(given.topics, settings.share_prior or SHARE_PRIOR)
        self.word_prior = np.full((given.corpus.terms, given.topics), settings.word_prior or WORD_PRIOR)
        weight = SEED_WEIGHT if settings.seed_weight is None else settings.seed_weight
        self.word_prior[seeds, given.seed_topic[seeds]] += weight * given.reviews
        self.priors = as_lane_table(self.share_prior), as_lane_table(self.word_prior)
        self.tokens = WordTopics(sentences_as_documents(given.corpus), given.topics)

    @classmethod
    def default_topics(cls, seeded: int, reviews: int) -> int:
        """The paper adds three free topics to its five seeded ones."""
        return seeded + 3 if seeded else super().default_topics(seeded, reviews)

    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        """From the prior alone, seeds begin in their topics and draw the rest of their sentences there."""
        near = parameters["word_probabilities"] if parameters else mean_word_probabilities(self.word_prior)
        return self.tokens.first(self.share_prior, rng, near)

    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        self.tokens.sweep(state, state["review_topic"], *self.priors, rng)

    def parameters(self, state: Arrays) -> Arrays:
        weights = state["word_topic"][:, : self.given.topics] + self.word_prior
        return {"word_probabilities": mean_word_probabilities(weights), "share_prior": self.share_prior}

    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        counts = state["word_topic"][:, : self.given.topics]
        return {
            "topic_share": column_sums(counts) / len(self.given.corpus.words),
            "log_likelihood": word_fit(counts, self.parameters(state)["word_probabilities"]),
        }

    @classmethod
    def infer(cls, corpus: Corpus, parameters: Arrays, tables: Arrays) -> Inference:
        """A sentence mentions its most probable topic. A tie leaves it undefined: it mentions none."""
        prior = parameters["share_prior"]
        _, counts, log_likelihood = word_chances(sentences_as_documents(corpus), tables["log_words"], prior)
        leading = counts > counts.max(axis=1, keepdims=True) - TIE
        mention = (leading & (leading.sum(axis=1, keepdims=True) == 1)).astype(np.float32)
        return Inference(
            mention,
            expected_shares(run_sums(counts, corpus.review_start), prior),
            run_sums(log_likelihood, corpus.review_start),
        )


def sentences_as_documents(corpus: Corpus) -> Corpus:
    return replace(corpus, review_start=np.arange(corpus.units + 1))
