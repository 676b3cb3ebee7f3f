"""The gradient of a Dirichlet-multinomial's log likelihood."""

import math

import numpy as np

from ..core.arrays import Array
from .compiler import inline, kernel

EXACT_TERMS = 6


@inline
def _digamma_gap(a: float, n: int) -> float:
    """ψ(a + n) - ψ(a): the first terms of Σ 1 / (a + i) one by one, and the rest by ψ's asymptotic series."""
    top, bottom = 0.0, 1.0
    for i in range(min(n, EXACT_TERMS)):
        top, bottom = top * (a + i) + bottom, bottom * (a + i)
    if n <= EXACT_TERMS:
        return top / bottom
    low, high = 1 / (a + EXACT_TERMS), 1 / (a + n)
    low2, high2 = low * low, high * high
    rest = (low - high) / 2 + (low2 - high2) / 12 - (low2 * low2 - high2 * high2) / 120
    return top / bottom + math.log(low / high) + rest


@kernel
def polya_gradient(counts: Array, prior: Array) -> Array:
    """The derivative of Σ_rows log p(counts[row] | Dirichlet(prior[row])) by the log of each weight in `prior`.

    `counts` may have more columns than `prior`, as padding.
    """
    gradient = np.empty_like(prior)
    for row in range(len(prior)):
        weight, count = 0.0, 0
        for column in range(prior.shape[1]):
            weight += prior[row, column]
            count += counts[row, column]
        common = _digamma_gap(weight, count)
        for column in range(prior.shape[1]):
            gradient[row, column] = prior[row, column] * (
                _digamma_gap(prior[row, column], counts[row, column]) - common
            )
    return gradient
