"""`sticky-lda`: a sentence may pass its topic on to the next (Büschken and Allenby 2016, sticky SC-LDA-Rating)."""

import numpy as np
from pydantic import JsonValue

from ..core.arrays import Array, Arrays
from ..core.record import Topic
from ..kernels.random import draw_gammas, new_key
from ..kernels.sticky_sweep import infer_reviews, log_columns, sweep_reviews
from ..kernels.tables import as_lane_table, lane_table
from ..text.corpus import Corpus
from .base import Inference, ModelInput
from .sentence_lda import SentenceLda, first_reviews
from .share_model import ShareModel
from .stickiness import draw_stickiness, first_stickiness, stickiness_table

COLLAPSED_SWEEPS = 100
"""Sweeps of `sentence-lda` that begin a chain from nothing. With φ drawn, random topics take far longer to form."""


class StickyLda(ShareModel):
    """The state's "carried" tells which sentences took over their topic. The others drew theirs from θ."""

    def __init__(self, given: ModelInput) -> None:
        super().__init__(given)
        self.lengths, self.group = length_groups(given.corpus)

    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        if not parameters and (first := first_reviews(self.given)) is not self.given:
            head = StickyLda(first)
            parameters = head.parameters(head.start(rng))
        plain = SentenceLda(self.given)
        plain.regression = self.regression
        state = plain.start(rng, parameters)
        for _ in range(0 if parameters else COLLAPSED_SWEEPS):
            plain.sweep(state, rng)
        del state["topic_total"]
        state["carried"] = np.zeros(self.given.corpus.units, np.uint8)
        return state | first_stickiness(self.given.topics, self.given.settings.stickiness == "length", parameters)

    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        log_words = lane_table(self.given.corpus.terms, self.given.topics)
        np.add(state["word_topic"], self.word_prior_row(), out=log_words, dtype=np.float32)
        draw_gammas(log_words, self.given.topics, new_key(rng))
        log_columns(log_words, self.given.topics)
        weights, trials = self.draw_topics(state, log_words, rng)
        draw_stickiness(state, self.lengths, trials, rng)
        self.regression.sweep(state, weights, rng)

    def draw_topics(self, state: Arrays, log_words: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw the topics given log φ. Returns the Dirichlet weights of the shares and the trials for stickiness."""
        corpus, weights = self.given.corpus, lane_table(self.given.reviews, self.given.topics)
        trials = sweep_reviews(
            corpus.words,
            corpus.unit_start,
            corpus.review_start,
            self.group,
            state["topic"],
            state["carried"],
            state["word_topic"],
            log_words,
            state["shares"],
            as_lane_table(stickiness_table(state, self.lengths)),
            as_lane_table(self.share_prior),
            weights,
            self.given.topics,
            new_key(rng),
        )
        return weights, trials

    def parameters(self, state: Arrays) -> Arrays:
        return super().parameters(state) | {name: state[name] for name in state if name.startswith("stickiness")}

    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        """Each topic's stickiness is averaged over all sentences that have a next one."""
        followed = np.maximum(np.bincount(self.group) * (self.lengths - 1), 1e-9)
        kept = {"stickiness": np.average(stickiness_table(state, self.lengths), axis=0, weights=followed)}
        if "stickiness_weights" in state:
            kept["stickiness_slope"] = state["stickiness_weights"][1]
        return super().draw(state, rng) | kept

    @classmethod
    def infer(cls, corpus: Corpus, parameters: Arrays, tables: Arrays) -> Inference:
        topics, (lengths, group) = len(parameters["share_prior"]), length_groups(corpus)
        chances, counts = lane_table(corpus.units, topics), lane_table(corpus.reviews, topics)
        log_likelihood = infer_reviews(
            corpus.words,
            corpus.unit_start,
            corpus.review_start,
            group,
            tables["log_words"],
            as_lane_table(stickiness_table(parameters, lengths)),
            as_lane_table(parameters["share_prior"]),
            chances,
            counts,
        )
        return cls.inferred(chances[:, :topics], counts[:, :topics], log_likelihood, parameters)

    def details(self, parameters: Arrays, draws: Arrays, topics: list[Topic]) -> dict[str, JsonValue]:
        means = draws["stickiness"].mean(axis=(0, 1))
        for topic, mean in zip(topics, means.tolist(), strict=True):
            topic.stickiness = mean
        return super().details(parameters, draws, topics) | {"mean_stickiness": float(means.mean())}


def length_groups(corpus: Corpus) -> tuple[Array, Array]:
    """The distinct numbers of sentences, and each review's index among them."""
    return np.unique(np.diff(corpus.review_start), return_inverse=True)
