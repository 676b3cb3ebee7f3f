"""The collapsed sweep of Büschken and Allenby (2016), appendix A.3."""

import numpy as np

from ..arrays import Array
from .compiler import inline, kernel
from .lane_math import scale
from .lanes import WIDTH, exponent, if_below, largest, load, mantissa, maximum, one_hot, splat, store
from .random import uniform
from .units import move_words, pick


@kernel
def count_repeats(words: Array, unit_start: Array, terms: int) -> Array:
    """(tokens,) float32: how often each token's word came earlier in its unit."""
    repeats, seen = np.zeros(len(words), np.float32), np.zeros(terms, np.int32)
    for unit in range(len(unit_start) - 1):
        for i in range(unit_start[unit], unit_start[unit + 1]):
            repeats[i] = seen[words[i]]
            seen[words[i]] += 1
        for i in range(unit_start[unit], unit_start[unit + 1]):
            seen[words[i]] = 0
    return repeats


@inline
def sentence_weights(
    words: Array,
    repeats: Array,
    start: int,
    stop: int,
    old: int,
    word_topic: Array,
    topic_total: Array,
    theta: Array,
    review: int,
    beta: float,
    stride: int,
    weights: Array,
) -> None:
    """Write p(z = t | rest), up to a factor, to the first of the two rows of `weights`.

    p ∝ θ_t × Π_w rising(n_wt + β, copies of w) / rising(n_t + Vβ, length), with the counts n leaving out the
    sentence itself. Its counts are subtracted in registers, so memory is written only if it moves. Each lane's
    power of two is carried apart from its mantissa, so no sentence is long enough to overflow or vanish.
    """
    best = splat(-3e38)
    for block in range(0, stride, WIDTH):
        own = one_hot(old - block)
        direction = 1.0 - own - own
        below = if_below(0.0, own, topic_total[np.uint64(old)] - (stop - start), load(topic_total, block))
        below += beta * len(word_topic)
        share = load(theta, review * stride + block)
        top, bottom, power = mantissa(share), splat(1.0), if_below(0.0, share, exponent(share), -3e38)
        for i in range(start, stop):
            # Taking out m copies and putting back 0 to m - 1 is, in another order, subtracting 1 to m.
            count = load(word_topic, words[np.uint64(i)] * stride + block) + (direction * repeats[np.uint64(i)] - own)
            top *= count + beta
            bottom *= below
            below += 1.0
            if (i - start) & 3 == 3:
                ratio = top / bottom
                power += exponent(ratio)
                top, bottom = mantissa(ratio), splat(1.0)
        ratio = top / bottom
        power += exponent(ratio)
        store(weights, block, mantissa(ratio))
        store(weights, stride + block, power)
        best = maximum(best, power)
    best = largest(best)
    for block in range(0, stride, WIDTH):
        store(weights, block, load(weights, block) * scale(load(weights, stride + block) - best))


@inline
def _sweep(
    words: Array,
    repeats: Array,
    unit_start: Array,
    review_start: Array,
    topic: Array,
    word_topic: Array,
    topic_total: Array,
    theta: Array,
    beta: float,
    topics: int,
    key: int,
    stride: int,
    weights: Array,
) -> None:
    for review in range(len(review_start) - 1):
        for unit in range(review_start[review], review_start[review + 1]):
            at = np.uint64(unit)
            start, stop, old = unit_start[at], unit_start[at + np.uint64(1)], int(topic[at])
            sentence_weights(
                words, repeats, start, stop, old, word_topic, topic_total, theta, review, beta, stride, weights
            )
            new = pick(weights, stride, topics, uniform(key, unit))
            if new != old:
                topic[at] = new
                move_words(words, start, stop, word_topic, old, new)
                topic_total[np.uint64(old)] -= stop - start
                topic_total[np.uint64(new)] += stop - start


@kernel
def sweep_sentences(
    words: Array,
    repeats: Array,
    unit_start: Array,
    review_start: Array,
    topic: Array,
    word_topic: Array,
    topic_total: Array,
    theta: Array,
    beta: float,
    topics: int,
    key: int,
) -> None:
    """Draw each sentence's topic given θ, with φ integrated out. Modifies `topic` and the two int32 counts."""
    stride = word_topic.shape[1]
    weights = np.empty(2 * stride, np.float32)
    data = words, repeats, unit_start, review_start, topic, word_topic, topic_total, theta, beta, topics, key
    # A constant stride lets the compiler drop the loops over blocks.
    if stride == WIDTH:
        _sweep(*data, WIDTH, weights)
    else:
        _sweep(*data, stride, weights)
