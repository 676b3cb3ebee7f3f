"""The sweep of units whose word probabilities are given, with θ integrated out."""

import numpy as np

from ..core.arrays import Array
from .batches import WINDOW, Batches
from .compiler import inline, inline_allocating, kernel
from .lane_math import exp, log
from .lanes import WIDTH, count_below, if_below, largest, load, maximum, splat, store
from .random import uniform_lanes
from .units import OVERFLOW, move_words, pick_batch, prefetch_row


@inline
def _weigh(words: Array, start: int, stop: int, odds: Array, stride: int, weights: Array, at: int) -> None:
    """Multiply the row of `weights` at this offset by the odds of each word. It may overflow."""
    for block in range(0, stride, 2 * WIDTH):
        second = block + WIDTH * (block + WIDTH < stride)
        product, more = load(weights, at + block), load(weights, at + second)
        for i in range(start, stop):
            row = words[np.uint64(i)] * stride
            prefetch_row(odds, words, i, stride, block, second)
            product *= load(odds, row + block)
            more *= load(odds, row + second)
        store(weights, at + block, product)
        store(weights, at + second, more)


@kernel
def _weigh_by_logs(words: Array, start: int, stop: int, odds: Array, weights: Array, at: int) -> None:
    """As `_weigh`, but in logs and scaled so that the largest weight is 1, so that a long unit cannot overflow."""
    stride, best = odds.shape[1], splat(-3e38)
    for block in range(0, stride, WIDTH):
        sums = if_below(0.0, load(weights, at + block), log(load(weights, at + block)), -3e38)
        for i in range(start, stop):
            sums += log(load(odds, words[i] * stride + block))
        store(weights, at + block, sums)
        best = maximum(best, sums)
    for block in range(at, at + stride, WIDTH):
        store(weights, block, exp(load(weights, block) - largest(best)))


@inline_allocating
def _sweep(
    batches: Batches, topic: Array, word_topic: Array, odds: Array, alpha: Array, topics: int, key: int, stride: int
) -> None:
    words, start, unit, review, batch_start, window_start = batches
    counts, drawn = np.empty(WINDOW * stride, np.float32), np.empty(WIDTH, np.float32)
    weights, sums = np.ones(WIDTH * stride, np.float32), np.empty(WIDTH * stride, np.float32)
    for window in range(len(window_start) - 1):
        base, end = batch_start[window_start[window]], batch_start[window_start[window + 1]]
        origin, moved = np.empty(end - base, np.uint8), np.empty(end - base + 1, np.int64)
        shift, moves = window * WINDOW * stride, 0
        counts[:] = 0
        for place in range(base, end):
            old = origin[np.uint64(place - base)] = topic[unit[np.uint64(place)]]
            counts[np.uint64(review[np.uint64(place)] * stride - shift + old)] += np.float32(1)
        for batch in range(window_start[window], window_start[window + 1]):
            first, stop = batch_start[batch], batch_start[batch + 1]
            for place in range(first, stop):
                row = review[np.uint64(place)] * stride - shift
                counts[np.uint64(row + origin[np.uint64(place - base)])] -= np.float32(1)
            for by_logs in range(2):
                for place in range(first, stop):
                    row, at = review[np.uint64(place)] * stride - shift, (place - first) * stride
                    for block in range(0, stride, WIDTH):
                        store(weights, at + block, load(counts, row + block) + load(alpha, block))
                    if by_logs:
                        _weigh_by_logs(words, start[place], start[place + 1], odds, weights, at)
                    else:
                        _weigh(words, start[np.uint64(place)], start[np.uint64(place + 1)], odds, stride, weights, at)
                mass = pick_batch(weights, stride, topics, uniform_lanes(key, batch), sums, drawn)
                if count_below(mass, OVERFLOW) == WIDTH:
                    break
            for place in range(first, stop):
                new = topic[unit[np.uint64(place)]] = np.int32(drawn[np.uint64(place - first)])
                counts[np.uint64(review[np.uint64(place)] * stride - shift + new)] += np.float32(1)
                moved[np.uint64(moves)] = place
                moves += new != origin[np.uint64(place - base)]
        for i in range(moves):
            place = moved[i]
            old, new = origin[np.uint64(place - base)], topic[unit[np.uint64(place)]]
            move_words(words, start[np.uint64(place)], start[np.uint64(place + 1)], word_topic, old, new)


@kernel
def sweep_units(
    batches: Batches, topic: Array, word_topic: Array, odds: Array, alpha: Array, topics: int, key: int
) -> None:
    """Draw each unit's topic: p(z = t) ∝ (the review's other units in t + α_t) × Π_w p(w | t).

    The lane table `odds` holds p(w | t), with each word's row scaled so that no topic has less than 1. Products
    therefore cannot vanish. Modifies `topic`, and `word_topic` to match.
    """
    stride = word_topic.shape[1]
    data = batches, topic, word_topic, odds, alpha, topics, key
    # A constant stride lets the compiler drop the loops over blocks.
    if stride == WIDTH:
        _sweep(*data, WIDTH)
    elif stride == 2 * WIDTH:
        _sweep(*data, 2 * WIDTH)
    else:
        _sweep(*data, stride)
