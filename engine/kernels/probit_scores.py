"""The ordinal probit on topic shares with the latent rating integrated out: its likelihood and its slopes."""

import math

from ..core.arrays import Array
from .compiler import kernel
from .normal import interval, pdf

LEAST_CHANCE = 1e-300


@kernel
def level_scores(
    shares: Array, spread: Array, level: Array, beta: Array, sigma: float, edges: Array, scores: Array
) -> float:
    """The log likelihood of the levels. Each review's gradient of it is written to its row of `scores`.

    The latent rating is normal, with mean μ = Σ θβ and variance σ² + spread × Σ θ(β − μ)². Level k lies between the
    finite `edges` k and k + 1. The columns of `scores` are β, log σ and the edges. An unrated review's row is zero.
    """
    topics, result = len(beta), 0.0
    scores[:] = 0
    for review in range(len(level)):
        k = level[review]
        if k < 0:
            continue
        mean = square = 0.0
        for topic in range(topics):
            mean += shares[review, topic] * beta[topic]
            square += shares[review, topic] * beta[topic] ** 2
        scale = 1 / math.sqrt(sigma**2 + spread[review] * max(square - mean**2, 0.0))
        low, high = (edges[k] - mean) * scale, (edges[k + 1] - mean) * scale
        chance = max(interval(low, high), LEAST_CHANCE)
        result += math.log(chance)
        at_low = pdf(low) * scale / chance if abs(low) < 37 else 0.0
        at_high = pdf(high) * scale / chance if abs(high) < 37 else 0.0
        by_variance = (low * at_low - high * at_high) * scale
        for topic in range(topics):
            by_mean = at_low - at_high + by_variance * spread[review] * (beta[topic] - mean)
            scores[review, topic] = shares[review, topic] * by_mean
        scores[review, topics] = by_variance * sigma**2
        scores[review, topics + 1 + k], scores[review, topics + 2 + k] = -at_low, at_high
    return result
