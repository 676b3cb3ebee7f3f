"""Topic assignments of units and their counts, which most models keep."""

import numpy as np

from ..core.arrays import Array, Arrays
from ..kernels.counts import count_words
from ..kernels.random import new_key
from ..kernels.tables import as_lane_table, lane_table
from ..kernels.unit_sweep import sweep_units
from ..text.corpus import Corpus


def assigned(corpus: Corpus, topic: Array, topics: int) -> Arrays:
    """A state with "topic" (units,) uint8 and its "word_topic" counts, an int32 lane table."""
    if len(topic) != corpus.units or topic.max(initial=0) >= topics:
        raise ValueError("Each unit needs one topic within the range.")
    state = {"topic": topic.astype(np.uint8), "word_topic": lane_table(corpus.terms, topics, np.int32)}
    count_words(corpus.words, corpus.unit_start, state["topic"], state["word_topic"])
    return state


def first_assignments(
    corpus: Corpus, share_prior: Array, rng: np.random.Generator, word_probabilities: Array | None
) -> Arrays:
    """Uniformly random topics, or topics drawn to suit the given word probabilities."""
    topics = len(share_prior)
    state = assigned(corpus, rng.integers(topics, size=corpus.units, dtype=np.uint8), topics)
    if word_probabilities is not None:
        least = np.maximum(word_probabilities.min(axis=1), 1e-30 * word_probabilities.max(axis=1) + 1e-300)
        odds = as_lane_table(np.maximum(word_probabilities / least[:, None], 1))
        for _ in range(3):
            redraw_units(corpus, state, odds, share_prior, rng)
    return state


def redraw_units(corpus: Corpus, state: Arrays, odds: Array, share_prior: Array, rng: np.random.Generator) -> None:
    """One sweep of "topic" given the words' odds, as `sweep_units` takes them, with the shares integrated out."""
    alpha = as_lane_table(share_prior)
    sweep_units(corpus.batches, state["topic"], state["word_topic"], odds, alpha, len(share_prior), new_key(rng))


def mean_word_probabilities(weights: Array) -> Array:
    """The mean of each column's Dirichlet distribution, from (terms, topics) counts plus priors."""
    means: Array = weights / column_sums(weights)
    return means


def column_sums(table: Array) -> Array:
    sums: Array = np.einsum("wt->t", table, dtype=np.float64)
    return sums


def word_fit(counts: Array, word_probabilities: Array) -> Array:
    """The log likelihood per token of the words given their topics: a trace that shows when a chain has settled."""
    return np.asarray(np.einsum("wt,wt->", counts, np.log(word_probabilities), dtype=np.float64) / counts.sum())
