"""Elementary functions on lanes, to float32 precision, from series."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy import special

from .compiler import inline
from .lanes import Lanes, exponent, floor, if_below, mantissa, maximum, power_of_two, splat, sqrt

LN2 = math.log(2)
SMALLEST_POWER = -100
"""Results below 2**-100 become zero, which keeps later products clear of slow subnormal numbers."""


@inline
def log(x: Lanes) -> Lanes:
    """The log of x > 0. With its mantissa m within a factor √2 of 1, log m = 2 artanh((m - 1) / (m + 1))."""
    m, e = mantissa(x), exponent(x)
    e = if_below(m, math.sqrt(2), e, e + 1.0)
    m = if_below(m, math.sqrt(2), m, m * 0.5)
    s = (m - 1.0) / (m + 1.0)
    z = s * s
    return e * LN2 + s * (2.0 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7 + z * (2 / 9)))))


@inline
def scale(whole: Lanes) -> Lanes:
    """2 to a whole power of at most 127."""
    return power_of_two(if_below(whole, SMALLEST_POWER, -127.0, whole))


@inline
def exp(x: Lanes) -> Lanes:
    """Valid for x < 88."""
    x = maximum(x, -100.0)
    whole = floor(x * (1 / LN2) + 0.5)
    r = x - whole * LN2
    z = r * r
    return scale(whole) * ((1.0 + r) + z * ((1 / 2 + r * (1 / 6)) + z * ((1 / 24 + r * (1 / 120)) + z * (1 / 720))))


@inline
def sin(x: Lanes) -> Lanes:
    """Valid for |x| ≤ π/2."""
    z = x * x
    return x * (1.0 + z * (-1 / 6 + z * (1 / 120 + z * (-1 / 5040 + z * (1 / 362880 - z * (1 / 39916800))))))


def _mills_series() -> tuple[float, ...]:
    """P(Z > x) = t × p(2t - 1) × exp(-x²/2), where t = 3 / (3 + x). These are p's coefficients, highest first."""

    def smooth_part(y: np.ndarray) -> np.ndarray:
        t = (y + 1) / 2
        return np.asarray(special.erfcx((3 / t - 3) / math.sqrt(2)) / (2 * t))

    return tuple(Chebyshev.interpolate(smooth_part, 11).convert(kind=Polynomial).coef[::-1].tolist())


MILLS_SERIES = _mills_series()


@inline
def _scaled_tail(x: Lanes) -> Lanes:
    """P(Z > x) × exp(x²/2), for x ≥ 0."""
    t = 3.0 / (3.0 + x)
    value = splat(0.0)
    for coefficient in MILLS_SERIES:
        value = value * (t + t - 1.0) + coefficient
    return t * value


@inline
def log_normal_tail(x: Lanes) -> Lanes:
    """log P(Z > x) for a standard normal Z, however far out x lies."""
    scaled = _scaled_tail(maximum(x, 0.0 - x))
    log_density = -0.5 * x * x
    return log(if_below(x, 0.0, 1.0 - scaled * exp(log_density), scaled)) + if_below(x, 0.0, 0.0, log_density)


@inline
def normal_tail_inverse(log_tail: Lanes) -> Lanes:
    """The x with this log P(Z > x), by Newton's method on the smaller tail, whose log is concave."""
    sign = if_below(log_tail, -LN2, 1.0, -1.0)
    target = if_below(log_tail, -LN2, log_tail, log(maximum(1.0 - exp(log_tail), 1e-8)))
    # P(Z > x) is near exp(-x²/2 - 0.72x) / 2, which gives the first guess.
    x = sqrt(maximum(0.72 * 0.72 - 2.0 * (target + LN2), 0.0)) - 0.72
    for _ in range(3):
        scaled = _scaled_tail(x)
        x += (log(scaled) - 0.5 * x * x - target) * scaled * math.sqrt(2 * math.pi)
    return sign * x
