"""Words that come either from their clause's topic or from a shared background."""

import numpy as np

from ..core.arrays import Array
from .compiler import kernel
from .lanes import WIDTH, count_below, if_below, lane_numbers, load, maximum, store
from .random import uniform_lanes
from .units import column_totals


@kernel
def mix_with_background(weights: Array, background: Array, own_share: float, topics: int, odds: Array) -> None:
    """Mix φ, which is the lane table `weights` with each column scaled to sum to one, with the background.

    The mixture is p(word | topic) = own_share × φ + (1 - own_share) × background. `odds` is set to the mixture
    divided by its second term. `weights` is set to the chance that a word came from its topic, not the background.
    """
    stride = weights.shape[1]
    for block in range(0, stride, WIDTH):
        factor = own_share / maximum(column_totals(weights, block), 1e-30)
        for word in range(len(weights)):
            own = load(weights, word * stride + block) * factor * (1 / ((1 - own_share) * background[word]))
            store(weights, word * stride + block, own / (own + 1.0))
            store(odds, word * stride + block, if_below(lane_numbers(block), topics, own + 1.0, 0.0))


@kernel
def thin_counts(counts: Array, chance: Array, out: Array, key: int) -> None:
    """out ~ Binomial(counts, chance), cell by cell, for three tables of one shape."""
    cells = np.empty(counts.shape[1] + 1, np.uint64)
    counter = 0
    for word in range(len(counts)):
        filled = 0
        for topic in range(counts.shape[1]):
            out[word, topic], cells[np.uint64(filled)] = 0, topic
            filled += counts[word, topic] > 0
        for i in range(filled):
            cell = cells[i]
            trials, successes = counts[word, cell], 0
            for done in range(0, trials, WIDTH):
                draws = if_below(lane_numbers(0), trials - done, uniform_lanes(key, counter), 2.0)
                successes += count_below(draws, chance[word, cell])
                counter += 1
            out[word, cell] = successes
