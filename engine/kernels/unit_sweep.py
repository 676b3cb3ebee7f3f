"""Sweeps and inference for units whose word probabilities are given, with θ integrated out."""

import math

import numpy as np

from ..arrays import Array
from .compiler import inline, kernel
from .lanes import WIDTH, first, load, maximum, splat, store, total
from .random import uniform
from .units import add_to_topic, move_words, pick, unit_likelihood

REFINEMENTS = 5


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
    likelihood: Array,
    counts: Array,
    weights: Array,
) -> None:
    for review in range(len(review_start) - 1):
        begin, end = review_start[review], review_start[review + 1]
        for block in range(0, stride, WIDTH):
            store(counts, block, splat(0.0))
        for unit in range(begin, end):
            start, stop = unit_start[np.uint64(unit)], unit_start[np.uint64(unit + 1)]
            unit_likelihood(words, start, stop, log_table, stride, likelihood, (unit - begin) * stride)
            add_to_topic(counts, 0, stride, topic[np.uint64(unit)], 1.0)
        for unit in range(begin, end):
            old = int(topic[np.uint64(unit)])
            add_to_topic(counts, 0, stride, old, -1.0)
            for block in range(0, stride, WIDTH):
                prior = load(counts, block) + load(alpha, block)
                store(weights, block, prior * load(likelihood, (unit - begin) * stride + block))
            new = pick(weights, stride, topics, uniform(key, unit))
            add_to_topic(counts, 0, stride, new, 1.0)
            if new != old:
                topic[np.uint64(unit)] = new
                move_words(words, unit_start[np.uint64(unit)], unit_start[np.uint64(unit + 1)], word_topic, old, new)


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
    likelihood = np.empty(_most_units(review_start) * stride, np.float32)
    counts, weights = np.empty(stride, np.float32), np.empty(stride, np.float32)
    data = words, unit_start, review_start, topic, word_topic, log_table, alpha, topics, key
    # A constant stride lets the compiler drop the loops over blocks.
    if stride == WIDTH:
        _sweep(*data, WIDTH, likelihood, counts, weights)
    else:
        _sweep(*data, stride, likelihood, counts, weights)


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
        for unit in range(begin, end):
            start, stop, at = unit_start[unit], unit_start[unit + 1], (unit - begin) * stride
            log_likelihood[review] += unit_likelihood(words, start, stop, log_table, stride, likelihood, at)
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
