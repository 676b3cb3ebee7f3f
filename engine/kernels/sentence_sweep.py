"""The collapsed sweep of Büschken and Allenby (2016), appendix A.3.

The sentences of a batch are proposed together, from upper bounds on their weights that hold however the others of
the batch move. Each proposal is then accepted in turn by its weight over its bound, and after a rejection the topic is
drawn by the weights themselves. So the draw is exact either way. A cheap lower bound on that ratio accepts most
proposals without computing the weight.
"""

import numpy as np

from ..core.arrays import Array
from .batches import Batches
from .compiler import inline, kernel
from .lane_math import scale
from .lanes import (
    WIDTH,
    bits_below,
    cumulative,
    exponent,
    gather,
    if_below,
    lane_numbers,
    largest,
    load,
    lowest_bit,
    mantissa,
    maximum,
    one_hot,
    prefetch,
    splat,
    store,
)
from .random import uniform, uniform_lanes
from .units import OVERFLOW, move_words, pick, pick_batch, prefetch_row

CEILING, FLOOR = 2.0**120, 2.0**-100
"""A bound starts at `CEILING` and is kept above `FLOOR`, to avoid subnormal numbers, which are slow."""
HEADROOM = 2.0**-64
"""Scales all lanes alike. Without it, four words that a large topic has never seen could underflow its weight."""
ROUNDING = 2.0**-22
"""A bound subtracts 1 - ROUNDING from a count in place of 1, so that float32 rounding cannot make it too low."""

Repeats = tuple[Array, Array, Array]
"""How often each token's word came earlier in its batch, as float32; the tokens where it did; and their lanes."""


@inline
def _count_earlier(words: Array, start: int, stop: int, seen: Array, out: Array) -> None:
    """How often each of `words[start:stop]` came earlier in that range. `seen` is all zeros, before and after."""
    for i in range(start, stop):
        word = np.uint64(words[np.uint64(i)])
        out[np.uint64(i - start)] = seen[word]
        seen[word] += 1
    for i in range(start, stop):
        seen[np.uint64(words[np.uint64(i)])] = 0


@kernel
def count_repeats(batches: Batches, terms: int) -> Repeats:
    words, starts, batch_start = batches.words, batches.start, batches.batch_start
    earlier, seen = np.zeros(len(words), np.float32), np.zeros(terms, np.int32)
    for batch in range(len(batch_start) - 1):
        start = starts[batch_start[batch]]
        _count_earlier(words, start, starts[batch_start[batch + 1]], seen, earlier[start:])
    tokens = np.append(np.flatnonzero(earlier), len(words))
    lanes, batch, place = np.zeros(len(tokens), np.uint8), 0, 0
    for i in range(len(tokens) - 1):
        while starts[place + 1] <= tokens[i]:
            place += 1
            batch += place == batch_start[batch + 1]
        lanes[i] = place - batch_start[batch]
    return earlier, tokens, lanes


@inline
def _exact_weights(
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
        top, bottom, power = mantissa(share), splat(HEADROOM), if_below(0.0, share, exponent(share), -3e38)
        for i in range(start, stop):
            # Taking out m copies and putting back 0 to m - 1 is, in another order, subtracting 1 to m.
            copies = repeats[np.uint64(i - start)]
            count = load(word_topic, words[np.uint64(i)] * stride + block) + (direction * copies - own)
            top *= count + beta
            bottom *= below
            below += 1.0
            if (i - start) & 3 == 3:
                ratio = top / bottom
                power += exponent(ratio)
                top, bottom = mantissa(ratio), splat(HEADROOM)
        ratio = top / bottom
        power += exponent(ratio)
        store(weights, block, mantissa(ratio))
        store(weights, stride + block, power)
        best = maximum(best, power)
    best = largest(best)
    for block in range(0, stride, WIDTH):
        store(weights, block, load(weights, block) * scale(load(weights, stride + block) - best))


@inline
def _exact_weight(
    words: Array, repeats: Array, start: int, stop: int, own: bool, counts: Array, others: float, beta: float
) -> float:
    """One topic's weight without θ, from its column of the counts and its n_t + Vβ with the sentence left out."""
    weight = 1.0
    for i in range(stop - start):
        weight *= (counts[words[start + i]] + (-1.0 - repeats[i] if own else repeats[i]) + beta) / (others + i)
    return weight


@inline
def _bound_weights(
    words: Array,
    earlier: Array,
    start: int,
    stop: int,
    old: int,
    word_topic: Array,
    inverse: Array,
    theta: Array,
    row: int,
    beta: float,
    stride: int,
    bounds: Array,
    at: int,
) -> None:
    """Write an upper bound on the sentence's weight in each topic to `bounds`.

    The bound assumes that every earlier copy of a word in the batch joins the topic. `inverse` is one over the least
    total that each topic can reach during the batch.
    """
    for block in range(0, stride, 2 * WIDTH):
        second = block + WIDTH * (block + WIDTH < stride)
        factor, factor2 = load(inverse, block), load(inverse, second)
        prior = factor * (beta - one_hot(old - block) * (1 - ROUNDING))
        prior2 = factor2 * (beta - one_hot(old - second) * (1 - ROUNDING))
        weight, weight2 = load(theta, row + block) * CEILING, load(theta, row + second) * CEILING
        for i in range(start, stop):
            word, copies = words[np.uint64(i)] * stride, earlier[np.uint64(i)]
            prefetch_row(word_topic, words, i, stride, block, second)
            weight = maximum(weight * ((load(word_topic, word + block) + copies) * factor + prior), FLOOR)
            weight2 = maximum(weight2 * ((load(word_topic, word + second) + copies) * factor2 + prior2), FLOOR)
        store(bounds, at + block, weight)
        store(bounds, at + second, weight2)


@inline
def _sweep(
    batches: Batches,
    repeats: Repeats,
    topic: Array,
    word_topic: Array,
    topic_total: Array,
    theta: Array,
    beta: float,
    topics: int,
    key: int,
    work: tuple[Array, ...],
    stride: int,
) -> None:
    words, starts, units, reviews, batch_start, _ = batches
    earlier, repeated, repeated_lane = repeats
    tables, rows, olds, least, seen, copies = work
    bounds, sums, weights = tables[0], tables[1], tables[2]
    inverse, slack, lengths, drawn, chances, shortfall = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]
    prior, repeat = beta * len(word_topic), 0

    for batch in range(len(batch_start) - 1):
        # A topic's total is least if all of the batch's sentences leave it. `slack` is how far it is above that now.
        first, size = batch_start[batch], batch_start[batch + 1] - batch_start[batch]
        for k in range(stride):
            least[k] = topic_total[k]
        for lane in range(size):
            place = np.uint64(first + lane)
            old, length = topic[units[place]], starts[place + np.uint64(1)] - starts[place]
            olds[lane], lengths[lane] = old, length
            least[np.uint64(old)] -= length
        for block in range(0, stride, WIDTH):
            factor = 1.0 / (load(least, block) + prior)
            store(inverse, block, factor)
            store(slack, block, (load(topic_total, block) + prior) * factor - (1 - 2 * ROUNDING / beta))

        # Propose a topic for each sentence.
        for lane in range(size):
            place = np.uint64(first + lane)
            for block in range(0, stride, WIDTH):
                prefetch(theta, reviews[np.uint64(min(first + lane + WIDTH, len(topic) - 1))] * stride + block)
            start, stop, row = starts[place], starts[place + np.uint64(1)], reviews[place] * stride
            sentence = words, earlier, start, stop, olds[lane]
            _bound_weights(*sentence, word_topic, inverse, theta, row, beta, stride, bounds, lane * stride)
        mass = pick_batch(bounds, stride, topics, uniform_lanes(key, 2 * batch), sums, drawn)
        store(chances, 0, uniform_lanes(key, 2 * batch + 1))

        # Weight over bound falls short of 1 by at most the sum of three parts: words that the batch repeats, the
        # slack, and the tokens that may join the topic. A proposal is sure if its uniform draw is below what is left.
        store(shortfall, 0, splat(0.0))
        while repeated[np.uint64(repeat)] < starts[first + size]:
            token, lane = np.uint64(repeated[np.uint64(repeat)]), repeated_lane[np.uint64(repeat)]
            new = int(drawn[lane])
            count = word_topic[np.uint64(words[token]), np.uint64(new)] - (new == olds[lane])
            shortfall[lane] += np.float32(2) * earlier[token] / (np.float32(count) + earlier[token] + np.float32(beta))
            repeat += 1
        proposed, sizes = load(drawn, 0), load(lengths, 0)
        change = (proposed - load(olds, 0)) * (proposed - load(olds, 0))
        # Before a sentence's last word, its topic can gain its own words and those of the sentences that move first.
        joining, per_token = sizes + cumulative(if_below(0.0, change, sizes, 0.0)), sizes * gather(inverse, proposed)
        margin = 1.0 - load(chances, 0) - sizes * gather(slack, proposed) - joining * per_token - load(shortfall, 0)
        usable = bits_below(2**10 * FLOOR, mass) & bits_below(mass, OVERFLOW)
        above_floor = bits_below(4 * FLOOR, gather(bounds, lane_numbers(0) * stride + proposed))
        sure, moving = usable & above_floor & bits_below(0.0, margin), bits_below(0.0, change)

        # Each of these masks has a bit per sentence. One that is sure to stay needs no more work.
        remaining = (1 << size) - 1
        while remaining & (moving | ~sure):
            lane = lowest_bit(remaining & (moving | ~sure))
            remaining &= -2 << lane
            place, old, new = np.uint64(first + lane), olds[np.uint64(lane)], int(drawn[np.uint64(lane)])
            start, stop = starts[place], starts[place + np.uint64(1)]
            if not sure >> lane & 1:
                review, stays, accepted = reviews[place], new == old, False
                _count_earlier(words, start, stop, seen, copies)
                if usable >> lane & 1:
                    others = topic_total[new] - (stop - start) * stays + prior
                    exact = _exact_weight(words, copies, start, stop, stays, word_topic[:, new], others, beta)
                    accepted = chances[lane] * bounds[lane * stride + new] < CEILING * theta[review, new] * exact
                if not accepted:
                    _exact_weights(
                        words, copies, start, stop, old, word_topic, topic_total, theta, review, beta, stride, weights
                    )
                    new = pick(weights, stride, topics, uniform(key, -1 - first - lane))
                    # The margins did not allow for a move that was not proposed.
                    margin -= per_token * (stop - start)
                    sure &= bits_below(0.0, margin)
                if new == old:
                    continue
            topic[units[place]] = new
            topic_total[np.uint64(old)] -= stop - start
            topic_total[np.uint64(new)] += stop - start
            move_words(words, start, stop, word_topic, old, new)


@kernel
def sweep_sentences(
    batches: Batches,
    repeats: Repeats,
    topic: Array,
    word_topic: Array,
    topic_total: Array,
    theta: Array,
    beta: float,
    topics: int,
    key: int,
) -> None:
    """Draw each sentence's topic given θ, with φ integrated out. Modifies `topic` and the two int32 counts."""
    stride, longest = word_topic.shape[1], 0
    for place in range(len(topic)):
        longest = max(longest, batches.start[place + 1] - batches.start[place])
    work = (
        np.ones((3, WIDTH * stride), np.float32),
        np.zeros((6, stride), np.float32),
        np.zeros(WIDTH, np.int32),
        np.empty(stride, np.int32),
        np.zeros(len(word_topic), np.int32),
        np.empty(longest, np.float32),
    )
    data = batches, repeats, topic, word_topic, topic_total, theta, beta, topics, key, work
    # A constant stride lets the compiler drop the loops over blocks.
    if stride == WIDTH:
        _sweep(*data, WIDTH)
    elif stride == 4 * WIDTH:
        _sweep(*data, 4 * WIDTH)
    else:
        _sweep(*data, stride)
