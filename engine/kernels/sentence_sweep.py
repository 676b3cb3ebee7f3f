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
from .lanes import WIDTH, exponent, if_below, largest, load, mantissa, maximum, one_hot, prefetch, splat, store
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
    work: tuple[Array, Array, Array, Array, Array, Array],
    stride: int,
) -> None:
    words, starts, units, reviews, batch_start, _ = batches
    earlier, repeated, repeated_lane = repeats
    tables, rows, lanes, least, seen, copies = work
    bounds, sums, weights, inverse, slack = tables[0], tables[1], tables[2], rows[0], rows[1]
    drawn, mass, trial, olds, news, moved = rows[2], rows[3], rows[4], lanes[0], lanes[1], lanes[2]
    prior, repeat = beta * len(word_topic), 0

    def move(first: int, moves: int) -> None:
        for i in range(moves):
            lane = np.uint64(moved[i])
            place, old, new = np.uint64(first + moved[i]), olds[lane], news[lane]
            start, stop = starts[place], starts[place + np.uint64(1)]
            topic[units[place]] = new
            topic_total[np.uint64(old)] -= stop - start
            topic_total[np.uint64(new)] += stop - start
            move_words(words, start, stop, word_topic, old, new)

    for batch in range(len(batch_start) - 1):
        first, size = batch_start[batch], batch_start[batch + 1] - batch_start[batch]
        end = starts[first + size]
        for k in range(stride):
            least[k] = topic_total[k]
        for lane in range(size):
            place = np.uint64(first + lane)
            olds[lane] = topic[units[place]]
            least[np.uint64(olds[lane])] -= starts[place + np.uint64(1)] - starts[place]
        for block in range(0, stride, WIDTH):
            factor = 1.0 / (load(least, block) + prior)
            store(inverse, block, factor)
            store(
                slack,
                block,
                (load(topic_total, block) + (end - starts[first] + prior)) * factor - (1 - 2 * ROUNDING / beta),
            )

        for lane in range(size):
            place = np.uint64(first + lane)
            for block in range(0, stride, WIDTH):
                prefetch(theta, reviews[np.uint64(min(first + lane + WIDTH, len(topic) - 1))] * stride + block)
            start, stop, row = starts[place], starts[place + np.uint64(1)], reviews[place] * stride
            sentence = words, earlier, start, stop, olds[lane]
            _bound_weights(*sentence, word_topic, inverse, theta, row, beta, stride, bounds, lane * stride)
        store(mass, 0, pick_batch(bounds, stride, topics, uniform_lanes(key, 2 * batch), sums, drawn))

        # `trial` gets each acceptance's uniform draw plus the most by which weight over bound can fall short of 1.
        store(trial, 0, uniform_lanes(key, 2 * batch + 1))
        store(trial, WIDTH, load(trial, 0))
        for lane in range(size):
            news[lane] = np.int32(drawn[lane])
        while repeated[np.uint64(repeat)] < end:
            token, lane = np.uint64(repeated[np.uint64(repeat)]), repeated_lane[np.uint64(repeat)]
            count = word_topic[np.uint64(words[token]), np.uint64(news[lane])] - (news[lane] == olds[lane])
            trial[lane] += np.float32(2) * earlier[token] / (np.float32(count) + earlier[token] + np.float32(beta))
            repeat += 1
        moves = 0
        for lane in range(size):
            place, old, new = np.uint64(first + lane), olds[lane], np.uint64(news[lane])
            start, stop = starts[place], starts[place + np.uint64(1)]
            bound = bounds[np.uint64(lane * stride) + new]
            usable = (mass[lane] > np.float32(2**10 * FLOOR)) & (mass[lane] < np.float32(OVERFLOW))
            sure = trial[lane] + np.float32(stop - start) * slack[new] < 1
            if not (sure & usable & (bound > np.float32(4 * FLOOR))):
                move(first, moves)
                moves, review, stays = 0, reviews[place], news[lane] == old
                _count_earlier(words, start, stop, seen, copies)
                accepted = False
                if usable:
                    others = topic_total[new] - (stop - start) * stays + prior
                    exact = _exact_weight(words, copies, start, stop, stays, word_topic[:, new], others, beta)
                    accepted = trial[WIDTH + lane] * bound < CEILING * theta[review, new] * exact
                if not accepted:
                    _exact_weights(
                        words, copies, start, stop, old, word_topic, topic_total, theta, review, beta, stride, weights
                    )
                    news[lane] = pick(weights, stride, topics, uniform(key, -1 - first - lane))
            moved[np.uint64(moves)] = lane
            moves += news[lane] != old
        move(first, moves)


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
        np.empty((5, 2 * stride), np.float32),
        np.empty((3, WIDTH + 1), np.int64),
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
