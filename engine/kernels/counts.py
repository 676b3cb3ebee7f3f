"""Counting assignments, and drawing topic shares from the counts."""

import numpy as np

from ..core.arrays import Array
from .batches import WINDOW, Batches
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
def count_units(batches: Batches, topic: Array, alpha: Array, out: Array) -> None:
    """Set each review's row of the lane table `out` to the padded row `alpha` plus its units per topic."""
    stride = out.shape[1]
    for window in range(len(batches.window_start) - 1):
        for review in range(window * WINDOW, min((window + 1) * WINDOW, len(out))):
            for block in range(0, stride, WIDTH):
                store(out, review * stride + block, load(alpha, block))
        first, stop = batches.window_start[window], batches.window_start[window + 1]
        for i in range(batches.batch_start[first], batches.batch_start[stop]):
            place = np.uint64(i)
            out[np.uint64(batches.review[place]), topic[batches.unit[place]]] += np.float32(1)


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
