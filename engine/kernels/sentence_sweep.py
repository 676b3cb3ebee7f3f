"""The collapsed sweep of Büschken and Allenby (2016), appendix A.3."""

import numpy as np

from ..arrays import Array
from .compiler import inline, kernel
from .lane_math import scale
from .lanes import WIDTH, exponent, first, if_below, largest, load, mantissa, maximum, one_hot, splat, store, total
from .random import uniform
from .units import add_to_topic, move_words, pick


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
def _surely_stays(
    words: Array,
    repeats: Array,
    start: int,
    stop: int,
    old: int,
    word_topic: Array,
    inverse: Array,
    theta: Array,
    review: int,
    beta: float,
    stride: int,
    chance: np.float32,
) -> bool:
    """Whether `chance` lies below a cheap lower bound on the probability that the sentence keeps its topic.

    Most sentences stay, and this squeeze spares them the exact weights. It divides every word by n_t + Vβ with the
    sentence counted in, which is too much for its own topic and too little for the others. The factors are below
    one, so a product that reaches the floor could only have fallen further.
    """
    margin = splat(0.0)
    for block in range(0, stride, WIDTH):
        own, factor = one_hot(old - block), load(inverse, block)
        direction, prior = 1.0 - own - own, factor * beta
        weight = load(theta, review * stride + block) * 2.0**120
        for i in range(start, stop):
            count = load(word_topic, words[np.uint64(i)] * stride + block) + (direction * repeats[np.uint64(i)] - own)
            weight = maximum(weight * (count * factor + prior), 2.0**-80)
        margin += weight * (own * 0.999 - chance)
    return bool(first(total(margin)) > np.float32(2.0**-70))


@inline
def _invert(topic_total: Array, prior: float, stride: int, inverse: Array) -> None:
    for block in range(0, stride, WIDTH):
        store(inverse, block, 1.0 / (load(topic_total, block) + prior))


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
    inverse: Array,
) -> None:
    _invert(topic_total, beta * len(word_topic), stride, inverse)
    for review in range(len(review_start) - 1):
        for unit in range(review_start[review], review_start[review + 1]):
            at, chance = np.uint64(unit), uniform(key, 2 * unit)
            start, stop, old = unit_start[at], unit_start[at + np.uint64(1)], int(topic[at])
            if _surely_stays(
                words, repeats, start, stop, old, word_topic, inverse, theta, review, beta, stride, chance
            ):
                continue
            sentence_weights(
                words, repeats, start, stop, old, word_topic, topic_total, theta, review, beta, stride, weights
            )
            own, others = weights[np.uint64(old)], splat(0.0)
            add_to_topic(weights, 0, stride, old, -own)
            for block in range(0, stride, WIDTH):
                others += load(weights, block)
            if chance * first(total(others)) > (np.float32(1) - chance) * own:
                new = topic[at] = pick(weights, stride, topics, uniform(key, 2 * unit + 1))
                topic_total[np.uint64(old)] -= stop - start
                topic_total[np.uint64(new)] += stop - start
                move_words(words, start, stop, word_topic, old, new)
                _invert(topic_total, beta * len(word_topic), stride, inverse)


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
    weights, inverse = np.empty(2 * stride, np.float32), np.empty(stride, np.float32)
    data = words, repeats, unit_start, review_start, topic, word_topic, topic_total, theta, beta, topics, key
    # A constant stride lets the compiler drop the loops over blocks.
    if stride == WIDTH:
        _sweep(*data, WIDTH, weights, inverse)
    else:
        _sweep(*data, stride, weights, inverse)
