"""Counting assignments, and drawing topic shares from the counts."""

import numpy as np

from ..arrays import Array
from .compiler import kernel
from .lanes import WIDTH, load, splat, store, total


@kernel
def count_words(words: Array, unit_start: Array, topic: Array, word_topic: Array) -> None:
    """Add each unit's words to its topic's column of `word_topic`."""
    for unit in range(len(topic)):
        column = np.uint64(topic[unit])
        for i in range(unit_start[unit], unit_start[unit + 1]):
            word_topic[np.uint64(words[np.uint64(i)]), column] += 1


@kernel
def count_units(review_start: Array, topic: Array, alpha: Array, out: Array) -> None:
    """Set each review's row of the lane table `out` to the padded row `alpha` plus its units per topic."""
    stride = out.shape[1]
    for review in range(len(out)):
        for block in range(0, stride, WIDTH):
            store(out, review * stride + block, load(alpha, block))
        for unit in range(review_start[review], review_start[review + 1]):
            out[review, np.uint64(topic[np.uint64(unit)])] += np.float32(1)


@kernel
def normalise_rows(table: Array) -> None:
    """Scale each row of a lane table to sum to one."""
    stride = table.shape[1]
    for at in range(0, table.size, stride):
        sums = splat(0.0)
        for block in range(at, at + stride, WIDTH):
            sums += load(table, block)
        factor = 1.0 / total(sums)
        for block in range(at, at + stride, WIDTH):
            store(table, block, load(table, block) * factor)
