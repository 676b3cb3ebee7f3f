"""The per-review steps of the ordinal probit on topic shares. A review whose level is negative is unrated."""

import numpy as np

from ..core.arrays import Array
from .compiler import inline, kernel
from .lane_math import exp, log, normal_tail_inverse, scaled_normal_tail
from .lanes import WIDTH, Lanes, bits_below, first, if_below, load, maximum, row_totals, splat, store, total
from .random import uniform_lanes

CHUNK = 32 * WIDTH
"""A chunk of reviews goes through several short loops, which keep more vectors in flight than one long loop would."""
FAR = 1e4
"""Stands for an infinite number of standard deviations."""
LOW, HIGH, BELOW, ABOVE, MASS = range(0, 5 * CHUNK, CHUNK)
"""Where each quantity of a chunk begins in the work array. See `_intervals`."""
WORK = MASS + CHUNK


@inline
def _dots(shares: Array, start: int, count: int, beta: Array, products: Array) -> Lanes:
    """β'θ for up to sixteen reviews, with one lane per review. `products` is room for sixteen vectors."""
    stride = beta.size
    for row in range(count):
        store(products, row * WIDTH, load(shares, (start + row) * stride) * load(beta, 0))
    for block in range(WIDTH, stride, WIDTH):
        for row in range(count):
            more = load(shares, (start + row) * stride + block) * load(beta, block)
            store(products, row * WIDTH, load(products, row * WIDTH) + more)
    return row_totals(products)


@kernel
def linear_predictor(shares: Array, beta: Array) -> Array:
    mean, products = np.empty(len(shares) + WIDTH, np.float32), np.zeros(WIDTH * WIDTH, np.float32)
    for start in range(0, len(shares), WIDTH):
        store(mean, start, _dots(shares, start, min(WIDTH, len(shares) - start), beta, products))
    return mean[: len(shares)]


@kernel
def accept_shares(
    shares: Array, proposal: Array, beta: Array, tau: Array, level: Array, sigma: float, key: int
) -> Array:
    """A Metropolis step: accept each row of `proposal` into `shares` by the ratio of τ's densities. Returns β'θ."""
    mean, products = np.empty(len(shares) + WIDTH, np.float32), np.zeros(WIDTH * WIDTH, np.float32)
    latent, limit = np.zeros(CHUNK, np.float32), np.zeros(CHUNK, np.float32)
    accepted, stride = np.empty(CHUNK // WIDTH, np.int64), beta.size
    for start in range(0, len(shares), CHUNK):
        count = min(CHUNK, len(shares) - start)
        for at in range(0, count, WIDTH):
            store(limit, at, log(uniform_lanes(key, (start + at) // WIDTH)) * (-2 * sigma * sigma))
        for i in range(count):
            latent[i] = tau[np.uint64(start + i)]
            limit[i] = limit[i] if level[np.uint64(start + i)] >= 0 else np.float32(np.inf)
        for at in range(0, count, WIDTH):
            old = _dots(shares, start + at, min(WIDTH, count - at), beta, products)
            new = _dots(proposal, start + at, min(WIDTH, count - at), beta, products)
            loss = (old - new) * (2.0 * load(latent, at) - old - new)
            store(mean, start + at, if_below(loss, load(limit, at), new, old))
            accepted[at // WIDTH] = bits_below(loss, load(limit, at))
        for at in range(0, count, WIDTH):
            bits = accepted[at // WIDTH]
            for block in range(0, stride, WIDTH):
                for row in range(min(WIDTH, count - at)):
                    place = (start + at + row) * stride + block
                    store(shares, place, if_below(0.0, bits >> row & 1, load(proposal, place), load(shares, place)))
    return mean[: len(shares)]


@inline
def _mirrored(work: Array, at: int) -> tuple[Lanes, Lanes]:
    """The near and far ends of intervals, after those that lie mostly below zero are mirrored to the upper side."""
    low, high = load(work, LOW + at), load(work, HIGH + at)
    return maximum(low, 0.0 - high), maximum(high, 0.0 - low)


@inline
def _log_scale(near: Lanes) -> Lanes:
    """The log of the unit in which `_intervals` gives areas. Far out in a tail, plain areas would underflow."""
    return -0.5 * near * maximum(near, 0.0)


@inline
def _intervals(mean: Array, level: Array, edges: Array, sigma: float, start: int, work: Array) -> int:
    """Write the interval of ε / σ for each review of a chunk to `work`, and return the chunk's size.

    `LOW` and `HIGH` get its ends, which are unbounded for unrated reviews and padding. Of the mirrored interval,
    `MASS` gets the normal area, `ABOVE` the area above it, and `BELOW` the area below it, or 1 if that is over half.
    """
    count, inverse, far = min(CHUNK, len(mean) - start), np.float32(1 / sigma), np.float32(FAR)
    for i in range(count):
        k, centre = level[np.uint64(start + i)], mean[np.uint64(start + i)]
        work[LOW + i] = max((np.float32(edges[np.uint64(max(k, 0))]) - centre) * inverse, -far)
        work[HIGH + i] = min((np.float32(edges[np.uint64(k + 1)]) - centre) * inverse, far) if k >= 0 else far
    for i in range(count, count + -count % WIDTH):
        work[LOW + i], work[HIGH + i] = -far, far
    for at in range(0, count, WIDTH):
        near, end = _mirrored(work, at)
        store(work, BELOW + at, scaled_normal_tail(maximum(near, 0.0 - near)))
        store(work, ABOVE + at, scaled_normal_tail(end))
    for at in range(0, count, WIDTH):
        near, end = _mirrored(work, at)
        origin, tail = maximum(near, 0.0), load(work, BELOW + at)
        below = tail * exp(-0.5 * near * near)
        above = load(work, ABOVE + at) * exp(0.5 * (origin - end) * (origin + end))
        store(work, BELOW + at, if_below(near, 0.0, below, 1.0))
        store(work, ABOVE + at, above)
        store(work, MASS + at, maximum(if_below(near, 0.0, 1.0 - below, tail) - above, 1e-30))
    return count


@kernel
def level_log_likelihood(mean: Array, level: Array, edges: Array, sigma: float) -> float:
    """The sum of log P(edges[k] < τ ≤ edges[k + 1]) over the rated reviews."""
    work, result = np.empty(WORK, np.float32), 0.0
    for start in range(0, len(mean), CHUNK):
        for at in range(0, _intervals(mean, level, edges, sigma, start, work), WIDTH):
            result += first(total(log(load(work, MASS + at)) + _log_scale(_mirrored(work, at)[0])))
    return result


@kernel
def draw_latent(mean: Array, level: Array, edges: Array, sigma: float, tau: Array, key: int) -> None:
    """Draw τ from its normal distribution cut to the review's level, by inversion. It is 0 for the unrated."""
    work, log_tail, error = np.empty(WORK, np.float32), np.empty(CHUNK, np.float32), np.empty(CHUNK, np.float32)
    for start in range(0, len(mean), CHUNK):
        count = _intervals(mean, level, edges, sigma, start, work)
        for at in range(0, count, WIDTH):
            store(error, at, uniform_lanes(key, (start + at) // WIDTH))
        for at in range(0, count, WIDTH):
            # The draw cuts the distribution in two. The smaller part is inverted, since it keeps its precision.
            chance, mass = load(error, at), load(work, MASS + at)
            above = load(work, ABOVE + at) + chance * mass
            below = load(work, BELOW + at) + (1.0 - chance) * mass
            store(log_tail, at, log(if_below(above, below, above, below)) + _log_scale(_mirrored(work, at)[0]))
            mirror = if_below(load(work, LOW + at) + load(work, HIGH + at), 0.0, -sigma, sigma)
            store(error, at, if_below(above, below, mirror, 0.0 - mirror))
        for at in range(0, count, WIDTH):
            store(error, at, load(error, at) * normal_tail_inverse(load(log_tail, at)))
        for i in range(count):
            review = np.uint64(start + i)
            tau[review] = (mean[review] + error[i]) * np.float32(level[review] >= 0)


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


@kernel
def draw_coefficients(
    cross: Array, target: Array, sigma: float, variance: float, normals: Array
) -> tuple[Array, float]:
    """β given X'X, X'τ and σ, under a N(0, `variance`) prior. Also returns τ'τ less the sum of squared residuals.

    With the posterior's precision factored as LL', β = L'⁻¹(L⁻¹X'τ / σ² + `normals`). The loops are written out
    because calling LAPACK from Python costs several times the arithmetic.
    """
    size = len(target)
    root, beta = np.empty((size, size)), np.empty(size)
    for i in range(size):
        for j in range(i + 1):
            rest = cross[i, j] / sigma**2 + (i == j) / variance
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            # No pivot is below the prior's precision, unless by rounding.
            root[i, j] = np.sqrt(max(rest, 1 / variance)) if i == j else rest / root[j, j]
        rest = target[i] / sigma**2
        for k in range(i):
            rest -= root[i, k] * beta[k]
        beta[i] = rest / root[i, i]
    for i in range(size - 1, -1, -1):
        rest = beta[i] + normals[i]
        for k in range(i + 1, size):
            rest -= root[k, i] * beta[k]
        beta[i] = rest / root[i, i]
    explained = 0.0
    for i in range(size):
        explained += 2 * beta[i] * target[i]
        for j in range(size):
            explained -= beta[i] * cross[i, j] * beta[j]
    return beta, explained
