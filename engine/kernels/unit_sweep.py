"""Sweeps and inference for units whose word probabilities are given, with θ integrated out."""

import math

import numpy as np

from ..arrays import Array
from .compiler import inline, kernel
from .lanes import WIDTH, first, load, maximum, one_hot, splat, store, total
from .random import uniform
from .units import accumulate, locate, move_words, unit_likelihoods

REFINEMENTS = 5
GROUP_UNITS = 192


@inline
def _sweep(
    words: Array,
    unit_start: Array,
    review_start: Array,
    topic: Array,
    word_topic: Array,
    log_table: Array,
    alpha: Array,
    topics: int,
    key: int,
    stride: int,
) -> None:
    """Reviews are independent given φ, so those of a group take turns: no draw waits for the one just before it."""
    room = max(GROUP_UNITS, _most_units(review_start))
    likelihood, counts = np.empty(room * stride, np.float32), np.empty(room * stride, np.float32)
    cursors, ends, rows = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    moved, origin = np.empty(room + 1, np.int64), np.empty(room + 1, np.int64)
    review = 0
    while review < len(review_start) - 1:
        base, active = review_start[review], 0
        while review < len(review_start) - 1 and review_start[review + 1] - base <= room:
            begin, end, row = review_start[review], review_start[review + 1], active * stride
            review += 1
            if begin < end:
                cursors[active], ends[active], rows[active] = begin, end, row
                active += 1
                counts[row : row + stride] = 0
                for unit in range(begin, end):
                    counts[np.uint64(row + topic[np.uint64(unit)])] += np.float32(1)
        unit_likelihoods(words, unit_start, base, review_start[review], log_table, stride, likelihood)
        moves = 0
        while active:
            for turn in range(active):
                unit, row = cursors[turn], rows[turn]
                old, at = topic[np.uint64(unit)], (unit - base) * stride
                for block in range(0, stride, WIDTH):
                    others = load(counts, row + block) - one_hot(old - block)
                    store(likelihood, at + block, (others + load(alpha, block)) * load(likelihood, at + block))
                accumulate(likelihood, at, stride)
            left = 0
            for turn in range(active):
                unit, row, end = cursors[turn], rows[turn], ends[turn]
                old, at = topic[np.uint64(unit)], (unit - base) * stride
                new = topic[np.uint64(unit)] = locate(likelihood, at, stride, topics, uniform(key, unit))
                counts[np.uint64(row + old)] -= np.float32(1)
                counts[np.uint64(row + new)] += np.float32(1)
                moved[np.uint64(moves)], origin[np.uint64(moves)] = unit, old
                moves += new != old
                cursors[np.uint64(left)], ends[np.uint64(left)], rows[np.uint64(left)] = unit + 1, end, row
                left += unit + 1 < end
            active = left
        for i in range(moves):
            unit = moved[i]
            move_words(words, unit_start[unit], unit_start[unit + 1], word_topic, origin[i], topic[unit])


@inline
def _most_units(review_start: Array) -> int:
    most = 0
    for review in range(len(review_start) - 1):
        most = max(most, review_start[review + 1] - review_start[review])
    return most


@kernel
def sweep_units(
    words: Array,
    unit_start: Array,
    review_start: Array,
    topic: Array,
    word_topic: Array,
    log_table: Array,
    alpha: Array,
    topics: int,
    key: int,
) -> None:
    """Draw each unit's topic: p(z = t) ∝ (the review's other units in t + α_t) × Π_w p(w | t).

    `log_table` holds log p(w | t). Modifies `topic`, and `word_topic` to match.
    """
    stride = word_topic.shape[1]
    data = words, unit_start, review_start, topic, word_topic, log_table, alpha, topics, key
    # A constant stride lets the compiler drop the loops over blocks.
    if stride == WIDTH:
        _sweep(*data, WIDTH)
    elif stride == 2 * WIDTH:
        _sweep(*data, 2 * WIDTH)
    else:
        _sweep(*data, stride)


@kernel
def infer_units(
    words: Array, unit_start: Array, review_start: Array, log_table: Array, alpha: Array, out: Array, counts: Array
) -> Array:
    """Each unit's topic probabilities in `out`, and their sums per review in `counts`; both start as zeros.

    This is the sweep with probabilities in place of draws (CVB0; Asuncion et al. 2009), so a review's answer
    depends on nothing but its words. Returns each review's log likelihood from the first pass, which predicts
    each unit from those before it.
    """
    stride = out.shape[1]
    likelihood = np.empty(_most_units(review_start) * stride, np.float32)
    log_likelihood = np.zeros(len(counts))
    alpha_sum = alpha.sum()
    for review in range(len(counts)):
        begin, end, row = review_start[review], review_start[review + 1], review * stride
        log_likelihood[review] = unit_likelihoods(words, unit_start, begin, end, log_table, stride, likelihood)
        for step in range(1 + REFINEMENTS):
            for unit in range(begin, end):
                mass = splat(0.0)
                for block in range(0, stride, WIDTH):
                    others = maximum(load(counts, row + block) - load(out, unit * stride + block), 0.0)
                    weight = (others + load(alpha, block)) * load(likelihood, (unit - begin) * stride + block)
                    store(counts, row + block, others)
                    store(out, unit * stride + block, weight)
                    mass += weight
                mass = total(mass)
                for block in range(0, stride, WIDTH):
                    chance = load(out, unit * stride + block) / mass
                    store(out, unit * stride + block, chance)
                    store(counts, row + block, load(counts, row + block) + chance)
                if step == 0:
                    log_likelihood[review] += math.log(first(mass) / (alpha_sum + unit - begin))
    return log_likelihood
