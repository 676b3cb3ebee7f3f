"""The standard normal distribution, one value at a time, for use inside kernels."""

import math

from .compiler import inline

ROOT_HALF = math.sqrt(0.5)
PEAK = 1 / math.sqrt(2 * math.pi)


@inline
def pdf(x: float) -> float:
    return PEAK * math.exp(-0.5 * x * x)


@inline
def cdf(x: float) -> float:
    return 0.5 * math.erfc(-x * ROOT_HALF)


@inline
def interval(low: float, high: float) -> float:
    """P(low < Z < high). It is taken in the lower tail, where the two areas do not cancel."""
    if low > -high:
        low, high = -high, -low
    return cdf(high) - (cdf(low) if low > -40.0 else 0.0)
