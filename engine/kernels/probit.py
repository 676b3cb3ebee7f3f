"""The per-review steps of the ordinal probit on topic shares. A review whose level is negative is unrated."""

import numpy as np

from ..core.arrays import Array
from .compiler import inline, kernel
from .lane_math import exp, log, log_normal_tail, normal_tail_inverse
from .lanes import WIDTH, Lanes, first, if_below, load, maximum, splat, store, total
from .random import uniform_lanes

CHUNK = 64 * WIDTH
FAR = 1e4
"""Stands for an infinite number of standard deviations."""


@inline
def _dot(shares: Array, review: int, beta: Array) -> np.float32:
    sums = splat(0.0)
    for block in range(0, beta.size, WIDTH):
        sums += load(shares, review * beta.size + block) * load(beta, block)
    return first(total(sums))  # type: ignore[no-any-return]


@kernel
def linear_predictor(shares: Array, beta: Array) -> Array:
    mean = np.empty(len(shares), np.float32)
    for review in range(len(shares)):
        mean[review] = _dot(shares, review, beta)
    return mean


@kernel
def accept_shares(
    shares: Array, proposal: Array, beta: Array, tau: Array, level: Array, sigma: float, key: int
) -> Array:
    """A Metropolis step: accept each row of `proposal` into `shares` by the ratio of τ's densities. Returns β'θ."""
    mean = np.empty(len(shares), np.float32)
    slack = np.empty(WIDTH, np.float32)
    for review in range(len(shares)):
        if review % WIDTH == 0:
            store(slack, 0, log(uniform_lanes(key, review // WIDTH)) * (-2 * sigma * sigma))
        old, new = _dot(shares, review, beta), _dot(proposal, review, beta)
        loss = (old - new) * (tau[review] + tau[review] - old - new) * np.float32(level[review] >= 0)
        mean[review] = new if loss < slack[review % WIDTH] else old
        for at in range(review * beta.size, (review + 1) * beta.size, WIDTH):
            store(shares, at, if_below(loss, slack[review % WIDTH], load(proposal, at), load(shares, at)))
    return mean


@inline
def _bounds(mean: Array, level: Array, edges: Array, sigma: float, start: int, low: Array, high: Array) -> int:
    """Write the bounds of ε / σ for a chunk of reviews, and return its size. Unrated rows and padding are unbounded."""
    count = min(CHUNK, len(mean) - start)
    low[count : count + WIDTH], high[count : count + WIDTH] = -FAR, FAR
    for i in range(count):
        k, centre = level[np.uint64(start + i)], mean[np.uint64(start + i)]
        low[i] = max((edges[np.uint64(max(k, 0))] - centre) * (1 / sigma), -FAR)
        high[i] = min((edges[np.uint64(k + 1)] - centre) * (1 / sigma), FAR) if k >= 0 else FAR
    return count


@inline
def _tails(low: Lanes, high: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Mirror an interval to the upper side, where tails keep their precision.

    Returns the sign of the mirroring, log P(Z > low), and the part of that tail that lies below `high`.
    """
    sign = if_below(low + high, 0.0, -1.0, 1.0)
    near = log_normal_tail(maximum(low, 0.0 - high))
    return sign, near, maximum(1.0 - exp(log_normal_tail(maximum(high, 0.0 - low)) - near), 1e-30)


@kernel
def level_log_likelihood(mean: Array, level: Array, edges: Array, sigma: float) -> float:
    """The sum of log P(edges[k] < τ ≤ edges[k + 1]) over the rated reviews."""
    low, high = np.empty(CHUNK + WIDTH, np.float32), np.empty(CHUNK + WIDTH, np.float32)
    result = 0.0
    for start in range(0, len(mean), CHUNK):
        for at in range(0, _bounds(mean, level, edges, sigma, start, low, high), WIDTH):
            _, near, part = _tails(load(low, at), load(high, at))
            result += first(total(near + log(part)))
    return result


@kernel
def draw_latent(mean: Array, level: Array, edges: Array, sigma: float, tau: Array, key: int) -> None:
    """Draw τ from its normal distribution cut to the review's level, by inversion. It is 0 for the unrated."""
    low, high = np.empty(CHUNK + WIDTH, np.float32), np.empty(CHUNK + WIDTH, np.float32)
    for start in range(0, len(mean), CHUNK):
        count = _bounds(mean, level, edges, sigma, start, low, high)
        for at in range(0, count, WIDTH):
            sign, near, part = _tails(load(low, at), load(high, at))
            chance = uniform_lanes(key, (start + at) // WIDTH)
            store(low, at, sign * normal_tail_inverse(near + log(1.0 - chance * part)) * sigma)
        for i in range(count):
            review = np.uint64(start + i)
            tau[review] = (mean[review] + low[i]) * np.float32(level[review] >= 0)


@kernel
def moments(shares: Array, tau: Array, level: Array, topics: int) -> tuple[Array, Array, float]:
    """θ'θ, θ'τ and τ'τ over the rated reviews. Sums stay in float32 only for a few dozen reviews."""
    stride = shares.shape[1]
    sums, partial = np.zeros((stride + 1, stride)), np.zeros(4 * WIDTH, np.float32)
    rows = np.empty(96, np.int64)
    square = 0.0
    for start in range(0, len(shares), len(rows)):
        count = 0
        for review in range(start, min(start + len(rows), len(shares))):
            rows[np.uint64(count)] = review
            count += level[np.uint64(review)] >= 0
            square += np.float64(tau[np.uint64(review)]) ** 2
        for block in range(0, stride, WIDTH):
            a = splat(0.0)
            for i in range(count):
                a += load(shares, rows[i] * stride + block) * tau[np.uint64(rows[i])]
            store(partial, 0, a)
            for lane in range(WIDTH):
                sums[stride, block + lane] += partial[lane]
            # Four topics at a time, so that no sum waits for its own last addition.
            for topic in range(block, topics, 4):
                a = b = c = d = splat(0.0)
                for i in range(count):
                    row, column = np.uint64(rows[i]), np.uint64(topic)
                    lanes = load(shares, rows[i] * stride + block)
                    a, b = a + lanes * shares[row, column], b + lanes * shares[row, column + np.uint64(1)]
                    c += lanes * shares[row, column + np.uint64(2)]
                    d += lanes * shares[row, column + np.uint64(3)]
                for k, lanes in enumerate((a, b, c, d)):
                    store(partial, k * WIDTH, lanes)
                for k in range(4):
                    for lane in range(WIDTH):
                        sums[np.uint64(topic + k), np.uint64(block + lane)] += partial[k * WIDTH + lane]
    cross = np.empty((topics, topics))
    for topic in range(topics):
        for other in range(topic + 1):
            cross[topic, other] = cross[other, topic] = sums[topic, other]
    return cross, sums[stride, :topics].copy(), square
