"""The order in which sweeps visit units.

Two things would slow a sweep in the corpus's own order. The processor predicts where a loop over words ends, and a
wrong prediction costs as much as several words, so units are sorted by length. And a draw must wait for the previous
draw of the same review, so units are grouped in batches from different reviews, which the processor can overlap.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from .compiler import inline_allocating, kernel
from .lanes import WIDTH

WINDOW = 384
"""How many reviews are sorted together: few enough for their rows to stay in the processor's cache."""
LONGEST_SORTED = 63
AHEAD = 32
"""How many words ahead a sweep prefetches rows of the word table."""


class Batches(NamedTuple):
    """A corpus in the order of the sweep. A place is a unit's position in that order."""

    words: Array
    """(tokens + AHEAD,) int32."""
    start: Array
    """(units + 1,) int64: where each place's words begin."""
    unit: Array
    """(units,) uint32: the unit at each place."""
    review: Array
    """(units,) int32: the review at each place."""
    batch_start: Array
    """(batches + 1,): each batch's first place. A batch has at most `WIDTH`."""
    window_start: Array
    """(windows + 1,): each window's first batch. A window has all the units of its reviews."""


@kernel
def batch_units(words: Array, unit_start: Array, review_start: Array, spacing: int) -> Batches:
    """Taken shortest first, each unit joins the first batch that has room and follows all its review's batches.

    Units of one length are taken from every `spacing`-th review, then from the reviews after those, and so on.
    """
    units, reviews = len(unit_start) - 1, len(review_start) - 1
    unit_at, review_at = np.empty(units, np.uint32), np.empty(units, np.int32)
    batch_start, window_start = [0], [0]
    for first in range(0, reviews, WINDOW):
        stop = min(first + WINDOW, reviews)
        base, count = review_start[first], review_start[stop] - review_start[first]
        owner, rank, batch = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
        for review in range(first, stop):
            for unit in range(review_start[review], review_start[review + 1]):
                owner[unit - base] = review - first
                length = min(unit_start[unit + 1] - unit_start[unit], LONGEST_SORTED)
                rank[unit - base] = length * spacing + review % spacing
        by_length = _counting_order(rank, (LONGEST_SORTED + 1) * spacing)
        sizes, earliest, unfilled = np.zeros(count + 1, np.int64), np.zeros(stop - first, np.int64), 0
        for i in range(count):
            at = max(unfilled, earliest[owner[by_length[i]]])
            while sizes[at] == WIDTH:
                at += 1
            batch[i], earliest[owner[by_length[i]]] = at, at + 1
            sizes[at] += 1
            while sizes[unfilled] == WIDTH:
                unfilled += 1
        by_batch = _counting_order(batch, count)
        for i in range(count):
            unit = by_length[by_batch[i]]
            unit_at[base + i], review_at[base + i] = base + unit, first + owner[unit]
        for size in sizes:
            if size:
                batch_start.append(batch_start[-1] + size)
        window_start.append(len(batch_start) - 1)
    ordered, start = np.zeros(len(words) + AHEAD, np.int32), np.zeros(units + 1, np.int64)
    for place in range(units):
        at = start[place]
        for i in range(unit_start[unit_at[place]], unit_start[unit_at[place] + 1]):
            ordered[at] = words[i]
            at += 1
        start[place + 1] = at
    return Batches(ordered, start, unit_at, review_at, np.array(batch_start), np.array(window_start))


@inline_allocating
def _counting_order(keys: Array, size: int) -> Array:
    """A stable argsort of keys below `size`."""
    place, order = np.zeros(size + 1, np.int64), np.empty(len(keys), np.int64)
    for key in keys:
        place[key + 1] += 1
    for key in range(size):
        place[key + 1] += place[key]
    for i in range(len(keys)):
        order[place[keys[i]]] = i
        place[keys[i]] += 1
    return order
