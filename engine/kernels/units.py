"""Steps that the sweeps share. A unit is a run of words with one topic: a sentence, a clause or a single word.

Indices are cast to unsigned, which spares numba's test for a negative index in the hot loops.
"""

import numpy as np

from ..arrays import Array
from .compiler import inline
from .lane_math import exp
from .lanes import WIDTH, count_below, cumulative, first, largest, last, load, maximum, one_hot, splat, store

IMPOSSIBLE = -1e9
"""The log probability in the padding of a lane table."""


@inline
def pick(weights: Array, stride: int, topics: int, chance: np.float32) -> int:
    """The topic that a uniform draw picks from one padded row of weights, which is overwritten."""
    mass = splat(0.0)
    for block in range(0, stride, WIDTH):
        sums = cumulative(load(weights, block)) + mass
        store(weights, block, sums)
        mass = last(sums)
    topic = 0
    for block in range(0, stride, WIDTH):
        topic += count_below(load(weights, block), mass * chance)
    return min(topic, topics - 1)


@inline
def unit_likelihood(words: Array, start: int, stop: int, log_table: Array, stride: int, out: Array, at: int) -> float:
    """Write each topic's probability of `words[start:stop]`, over the largest of them, to `out` from offset `at`.

    Returns the log of that largest probability.
    """
    best = splat(-3e38)
    for block in range(0, stride, WIDTH):
        sums = splat(0.0)
        for i in range(start, stop):
            sums += load(log_table, words[np.uint64(i)] * stride + block)
        store(out, at + block, sums)
        best = maximum(best, sums)
    best = largest(best)
    for block in range(0, stride, WIDTH):
        store(out, at + block, exp(load(out, at + block) - best))
    return first(best)  # type: ignore[no-any-return]


@inline
def add_to_topic(row: Array, at: int, stride: int, topic: int, amount: float) -> None:
    """Add to one topic of a float32 row. A scalar write would stall the vector read that follows it."""
    for block in range(0, stride, WIDTH):
        store(row, at + block, load(row, at + block) + one_hot(topic - block) * amount)


@inline
def move_words(words: Array, start: int, stop: int, word_topic: Array, old: int, new: int) -> None:
    """Move the counts of `words[start:stop]` from one topic to another."""
    for i in range(start, stop):
        word = np.uint64(words[np.uint64(i)])
        word_topic[word, np.uint64(old)] -= 1
        word_topic[word, np.uint64(new)] += 1
