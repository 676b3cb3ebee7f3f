"""Steps that the sweeps share. A unit is a run of words with one topic: a sentence, a clause or a single word.

Indices are cast to unsigned, which spares numba's test for a negative index in the hot loops.
"""

import numpy as np

from ..core.arrays import Array
from .batches import AHEAD
from .compiler import inline
from .lane_math import exp
from .lanes import (
    WIDTH,
    Lanes,
    count_below,
    cumulative,
    first,
    if_below,
    largest,
    last,
    load,
    load_columns,
    maximum,
    prefetch,
    splat,
    store,
)

IMPOSSIBLE = -1e9
"""The log probability in the padding of a lane table."""
OVERFLOW = 3e38
PASSES = 6
"""How many passes inference makes over each review."""


@inline
def pick(weights: Array, stride: int, topics: int, chance: np.float32) -> int:
    """The topic that a uniform draw picks from one padded row of weights, which is overwritten."""
    mass = splat(0.0)
    for block in range(0, stride, WIDTH):
        sums = cumulative(load(weights, block)) + mass
        store(weights, block, sums)
        mass = last(sums)
    topic, mark = 0, mass * chance
    for block in range(0, stride, WIDTH):
        topic += count_below(load(weights, block), mark)
    return min(topic, topics - 1)


@inline
def column_totals(table: Array, block: int) -> Lanes:
    """One block of a lane table, summed over its rows in parts short enough for float32."""
    sums = splat(0.0)
    for start in range(0, len(table), 128):
        part = splat(0.0)
        for row in range(start, min(start + 128, len(table))):
            part += load(table, row * table.shape[1] + block)
        sums += part
    return sums


@inline
def pick_batch(weights: Array, stride: int, topics: int, chances: Lanes, sums: Array, drawn: Array) -> Lanes:
    """`pick` for sixteen rows at once, with a lane per row. Writes their topics to `drawn`, and returns their sums."""
    mass = splat(-0.0)
    for topic in range(0, topics, 4):
        a, b, c, d = load_columns(weights, topic, stride)
        store(sums, topic * WIDTH, mass + a)
        store(sums, (topic + 1) * WIDTH, mass + (a + b))
        store(sums, (topic + 2) * WIDTH, mass + (a + b + c))
        mass += a + b + c + d
        store(sums, (topic + 3) * WIDTH, mass)
    mass, below = load(sums, (topics - 1) * WIDTH), splat(0.0)
    for at in range(0, (topics - 1) * WIDTH, WIDTH):
        below += if_below(load(sums, at), mass * chances, 1.0, 0.0)
    store(drawn, 0, below)
    return mass


@inline
def unit_likelihoods(
    words: Array, unit_start: Array, begin: int, end: int, log_table: Array, stride: int, out: Array
) -> float:
    """Write a padded row per unit to `out`: each topic's probability of its words, divided by the largest.

    Returns the sum of the logs of those largest probabilities.
    """
    for unit in range(begin, end):
        for block in range(0, stride, 2 * WIDTH):
            second = block + WIDTH * (block + WIDTH < stride)
            sums, more = splat(0.0), splat(0.0)
            for i in range(unit_start[np.uint64(unit)], unit_start[np.uint64(unit + 1)]):
                sums += load(log_table, words[np.uint64(i)] * stride + block)
                more += load(log_table, words[np.uint64(i)] * stride + second)
            store(out, (unit - begin) * stride + block, sums)
            store(out, (unit - begin) * stride + second, more)
    offset = 0.0
    for at in range(0, (end - begin) * stride, stride):
        best = load(out, at)
        for block in range(at + WIDTH, at + stride, WIDTH):
            best = maximum(best, load(out, block))
        best = largest(best)
        offset += first(best)
        for block in range(at, at + stride, WIDTH):
            store(out, block, load(out, block) - best)
    for at in range(0, (end - begin) * stride, WIDTH):
        store(out, at, exp(load(out, at)))
    return offset


@inline
def prefetch_row(table: Array, words: Array, i: int, stride: int, block: int, second: int) -> None:
    """Prefetch two blocks of the table's row for word i + AHEAD. `words` is `Batches.words`, which is padded for it."""
    row = words[np.uint64(i + AHEAD)] * stride
    prefetch(table, row + block)
    if second != block:
        prefetch(table, row + second)


@inline
def move_words(words: Array, start: int, stop: int, word_topic: Array, old: int, new: int) -> None:
    """Move the counts of `words[start:stop]` from one topic to another."""
    for i in range(start, stop):
        word = np.uint64(words[np.uint64(i)])
        word_topic[word, np.uint64(old)] -= 1
        word_topic[word, np.uint64(new)] += 1
