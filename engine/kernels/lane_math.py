"""Elementary functions on lanes, to float32 precision, from series."""

import math
from collections.abc import Callable

from numpy.polynomial import Chebyshev, Polynomial
from scipy import special

from ..core.arrays import Array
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


def _series(function: Callable[[Array], Array], degree: int, least: float = 0.0) -> tuple[float, ...]:
    """The coefficients, highest first, of a polynomial in 2t - 1 that is close to `function(t)` for least < t < 1."""
    fitted = Chebyshev.interpolate(lambda y: function((y + 1) / 2), degree, [2 * least - 1, 1])
    return tuple(fitted.convert(kind=Polynomial).coef[::-1].tolist())


@inline
def _sum_series(series: tuple[float, ...], t: Lanes) -> Lanes:
    value, y = splat(0.0), t + t - 1.0
    for coefficient in series:
        value = value * y + coefficient
    return value


TAIL_SERIES = _series(lambda t: special.erfcx((3 / t - 3) / math.sqrt(2)) / (2 * t), 11)
INVERSE_TAIL_SERIES = _series(lambda t: t**-4 + special.ndtri_exp(-(t**-8) / 2), 13, 0.1)


@inline
def scaled_normal_tail(x: Lanes) -> Lanes:
    """P(Z > x) × exp(x²/2) for a standard normal Z and x ≥ 0. The factor keeps it in range however large x is."""
    t = 3.0 / (3.0 + x)
    return t * _sum_series(TAIL_SERIES, t)


@inline
def normal_tail_inverse(log_tail: Lanes) -> Lanes:
    """The x ≥ 0 with this log P(Z > x). It falls short of r = √(-2 log P) by a smooth function of r**(-1/4)."""
    r = sqrt(-2.0 * log_tail)
    return r - _sum_series(INVERSE_TAIL_SERIES, 1.0 / sqrt(sqrt(r)))
