"""Sentences whose topic may carry over to the next one (Büschken and Allenby 2016, section 2.4).

After a sentence of topic t, the next keeps t with probability ψ_t, and otherwise draws a fresh topic from θ. So a
review's topics are a hidden Markov chain. `psi` is a lane table of ψ, and `group` gives each review's row of it.
"""

import math

import numpy as np

from ..core.arrays import Array
from .compiler import inline, inline_allocating, kernel
from .lane_math import log
from .lanes import WIDTH, first, if_below, lane_numbers, load, maximum, splat, store, total
from .random import uniform
from .units import IMPOSSIBLE, PASSES, column_totals, move_words, pick, unit_likelihoods


@kernel
def log_columns(table: Array, topics: int) -> None:
    """Replace a lane table of weights by the log of each one's share of its column."""
    stride = table.shape[1]
    for block in range(0, stride, WIDTH):
        offset = if_below(lane_numbers(block), topics, log(column_totals(table, block)), -IMPOSSIBLE)
        for at in range(block, table.size, stride):
            store(table, at, log(load(table, at)) - offset)


@inline_allocating
def _sweep(
    words: Array,
    unit_start: Array,
    review_start: Array,
    group: Array,
    topic: Array,
    carried: Array,
    word_topic: Array,
    log_table: Array,
    theta: Array,
    psi: Array,
    alpha: Array,
    fresh: Array,
    trials: Array,
    topics: int,
    key: int,
    stride: int,
) -> None:
    most = np.diff(review_start).max()
    likelihood, carry = np.empty(most * stride, np.float32), np.zeros((most + 1) * stride, np.float32)
    leaving, candidate = np.empty(stride, np.float32), np.empty(most, np.int64)
    for review in range(len(review_start) - 1):
        begin, count = review_start[review], review_start[review + 1] - review_start[review]
        row, kind = review * stride, np.int64(group[review])
        unit_likelihoods(words, unit_start, begin, begin + count, log_table, stride, likelihood)
        # Forward. Given the sentences before it, sentence n has topic t in proportion to θ_t + carry[n, t]. A fresh
        # topic says nothing about the one before it, so that one can be drawn already, in case it is needed.
        for n in range(count):
            at, mass, goes_on = n * stride, splat(0.0), np.float32(n + 1 < count)
            for block in range(0, stride, WIDTH):
                chance = load(likelihood, at + block) * (load(carry, at + block) + load(theta, row + block))
                stays = load(psi, kind * stride + block) * goes_on
                store(carry, at + stride + block, chance * stays)
                store(leaving, block, chance * (1.0 - stays))
                mass += chance * (1.0 - stays)
            factor = 1.0 / total(mass)
            for block in range(at + stride, at + 2 * stride, WIDTH):
                store(carry, block, load(carry, block) * factor)
            candidate[np.uint64(n)] = pick(leaving, stride, topics, uniform(key, 2 * (begin + n)))
        for block in range(0, stride, WIDTH):
            store(fresh, row + block, load(alpha, block))
        new, kept = 0, 0
        for n in range(count - 1, -1, -1):
            unit = np.uint64(begin + n)
            new = kept * new + (1 - kept) * candidate[np.uint64(n)]
            trials[np.uint64(kept), np.uint64(kind), np.uint64(new)] += n + 1 < count
            weight = carry[np.uint64(n * stride + new)]
            kept = int(uniform(key, 2 * (begin + n) + 1) * (weight + theta[review, np.uint64(new)]) < weight)
            fresh[review, np.uint64(new)] += np.float32(1 - kept)
            old, topic[unit], carried[unit] = topic[unit], new, kept
            if new != old:
                move_words(words, unit_start[unit], unit_start[unit + np.uint64(1)], word_topic, old, new)


@kernel
def sweep_reviews(
    words: Array,
    unit_start: Array,
    review_start: Array,
    group: Array,
    topic: Array,
    carried: Array,
    word_topic: Array,
    log_table: Array,
    theta: Array,
    psi: Array,
    alpha: Array,
    fresh: Array,
    topics: int,
    key: int,
) -> Array:
    """Draw all of each review's topics and carry-overs at once, by forward filtering and backward sampling.

    The paper's single-move sampler (A.5.1) drops the factor that ties a topic to the next one. Modifies `topic`,
    `carried` and `word_topic`, and sets the lane table `fresh` to `alpha` plus each review's draws from θ. Returns
    (2, groups, topics): how many sentences were followed by a fresh topic, and how many by a carry-over.
    """
    stride = word_topic.shape[1]
    trials = np.zeros((2, len(psi), topics), np.int64)
    data = words, unit_start, review_start, group, topic, carried, word_topic, log_table, theta, psi, alpha, fresh
    # A constant stride lets the compiler drop the loops over blocks.
    if stride == WIDTH:
        _sweep(*data, trials, topics, key, WIDTH)
    else:
        _sweep(*data, trials, topics, key, stride)
    return trials


@inline
def _row_sum(table: Array, at: int, stride: int) -> np.float32:
    sums = splat(0.0)
    for block in range(at, at + stride, WIDTH):
        sums += load(table, block)
    return first(total(sums))  # type: ignore[no-any-return]


@kernel
def infer_reviews(
    words: Array,
    unit_start: Array,
    review_start: Array,
    group: Array,
    log_table: Array,
    psi: Array,
    alpha: Array,
    out: Array,
    counts: Array,
) -> Array:
    """As `infer_units`, to which it reduces when ψ is zero, but `counts` gets each review's expected draws from θ.

    Each round is a forward and a backward pass, in which a sentence's θ is the mean given the others' expected draws.
    """
    stride, log_likelihood = out.shape[1], np.zeros(len(counts))
    most = np.diff(review_start).max() if len(counts) else 0
    # Per sentence: its chance of drawing each topic from θ; the same given that it has the topic; and its chance of
    # each topic given the words up to it and that the next sentence draws.
    work = np.empty((4, most * stride), np.float32)
    fresh, drawn, leaving, likelihood = work[0], work[1], work[2], work[3]
    others, carry = np.empty(stride, np.float32), np.empty(stride, np.float32)
    for review in range(len(counts)):
        begin, count = review_start[review], review_start[review + 1] - review_start[review]
        row, kind = review * stride, group[review] * stride
        fresh[: count * stride] = 0
        log_likelihood[review] = unit_likelihoods(
            words, unit_start, begin, begin + count, log_table, stride, likelihood
        )
        for step in range(PASSES):
            carry[:], leaves = 0, np.float32(1)
            for n in range(count):
                at, unit = n * stride, (begin + n) * stride
                for block in range(0, stride, WIDTH):
                    store(counts, row + block, maximum(load(counts, row + block) - load(fresh, at + block), 0.0))
                    store(others, block, load(counts, row + block) + load(alpha, block))
                factor = leaves / _row_sum(others, 0, stride)
                for block in range(0, stride, WIDTH):
                    new = load(others, block) * factor
                    store(drawn, at + block, new / maximum(new + load(carry, block), 1e-30))
                    store(out, unit + block, (new + load(carry, block)) * load(likelihood, at + block))
                mass = _row_sum(out, unit, stride)
                for block in range(0, stride, WIDTH):
                    chance, stays = load(out, unit + block) / mass, load(psi, kind + block)
                    store(out, unit + block, chance)
                    store(carry, block, chance * stays)
                    store(leaving, at + block, chance * (1.0 - stays))
                    if step == 0:
                        store(fresh, at + block, chance * load(drawn, at + block))
                    store(counts, row + block, load(counts, row + block) + load(fresh, at + block))
                leaves = _row_sum(leaving, at, stride)
                if step == 0:
                    log_likelihood[review] += math.log(mass)
            counts[review] = 0
            for n in range(count - 1, -1, -1):
                at, unit = n * stride, (begin + n) * stride
                if n + 1 < count:
                    factor = _row_sum(fresh, at + stride, stride) / _row_sum(leaving, at, stride)
                    for block in range(0, stride, WIDTH):
                        passed_on = load(out, unit + stride + block) - load(fresh, at + stride + block)
                        store(out, unit + block, maximum(passed_on, 0.0) + load(leaving, at + block) * factor)
                for block in range(0, stride, WIDTH):
                    store(fresh, at + block, load(out, unit + block) * load(drawn, at + block))
                    store(counts, row + block, load(counts, row + block) + load(fresh, at + block))
    return log_likelihood
