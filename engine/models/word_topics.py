"""A topic for each word, with φ integrated out: what `lda` and the models built on it share."""

import itertools

import numpy as np

from ..core.arrays import Array, Arrays
from ..kernels.random import new_key
from ..kernels.tables import lane_table
from ..kernels.token_sweep import count_pairs, plan_batches, sweep_tokens
from ..text.corpus import Corpus
from .assignments import first_assignments
from .base import unit_chances

INFERENCE_TOKENS = 50_000
"""Inference needs a row of topic probabilities per token, so it takes about this many at a time."""


class WordTopics:
    """A state's "topic" is in the order of the sweep: entry i is of the corpus's token `order[i]`."""

    def __init__(self, corpus: Corpus, topics: int) -> None:
        self.corpus, self.topics = corpus, topics
        token_start = corpus.unit_start[corpus.review_start]
        self.order, self.reviews, self.batch_start = plan_batches(corpus.words, token_start, corpus.terms)
        self.words = corpus.words[self.order]

    def first(self, share_prior: Array, rng: np.random.Generator, near: Array | None) -> Arrays:
        """A state of uniformly random topics, or of topics drawn to suit the word probabilities `near`."""
        return self.counted(first_assignments(word_units(self.corpus), share_prior, rng, near)["topic"][self.order])

    def counted(self, topic: Array) -> Arrays:
        """A state with these topics, in the order of the sweep, and their int32 counts."""
        if len(topic) != len(self.words) or topic.max(initial=0) >= self.topics:
            raise ValueError("Each token needs one topic within the range.")
        topic, word_topic = topic.astype(np.uint8), lane_table(self.corpus.terms, self.topics, np.int32)
        count_pairs(self.words, topic, word_topic)
        return {
            "topic": topic,
            "word_topic": word_topic,
            "topic_total": word_topic.sum(axis=0, dtype=np.int32),
            "review_topic": self.review_counts(topic),
        }

    def review_counts(self, topic: Array) -> Array:
        counts = lane_table(self.corpus.reviews, self.topics, np.int32)
        count_pairs(self.reviews, topic, counts)
        return counts

    def sweep(self, state: Arrays, review_table: Array, alpha: Array, beta: Array, rng: np.random.Generator) -> None:
        """`review_table` is θ, or the state's "review_topic" to integrate θ out.

        The priors are float32 lane tables, zero in the padding, of one row or of a row per review and per term.
        """
        if len(alpha) not in (1, self.corpus.reviews) or len(beta) not in (1, self.corpus.terms):
            raise ValueError("A prior has one row, or one for each review or term.")
        counts = state["topic"], state["word_topic"], state["topic_total"], review_table
        sweep_tokens(self.words, self.reviews, self.batch_start, *counts, alpha, beta, self.topics, new_key(rng))


def word_chances(corpus: Corpus, log_words: Array, share_prior: Array) -> tuple[Array, Array, Array]:
    """Each topic's share of each unit's words, its expected words per review, and each review's log likelihood."""
    topics, token_start = len(share_prior), corpus.unit_start[corpus.review_start]
    mention, counts = np.empty((corpus.units, topics), np.float32), np.empty((corpus.reviews, topics), np.float32)
    log_likelihood = np.empty(corpus.reviews)
    firsts = np.unique(token_start[:-1] // INFERENCE_TOKENS, return_index=True)[1]
    for begin, end in itertools.pairwise([*firsts, corpus.reviews]):
        part = word_units(corpus, begin, end)
        chances, counts[begin:end], log_likelihood[begin:end] = unit_chances(part, log_words, share_prior)
        first, stop = corpus.review_start[[begin, end]]
        bounds = corpus.unit_start[first : stop + 1] - token_start[begin]
        mention[first:stop] = np.add.reduceat(chances, bounds[:-1]) / np.diff(bounds)[:, None]
    return mention, counts, log_likelihood


def word_units(corpus: Corpus, begin: int = 0, end: int | None = None) -> Corpus:
    """A range of the reviews, with each word as a unit. It has no clauses."""
    token_start = corpus.unit_start[corpus.review_start[begin : None if end is None else end + 1]]
    words = corpus.words[token_start[0] : token_start[-1]]
    return Corpus(words, np.arange(len(words) + 1), token_start - token_start[0], corpus.unit_clauses[:0], corpus.terms)
