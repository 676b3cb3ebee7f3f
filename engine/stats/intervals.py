"""The 95% intervals that reports put around means, rates and posterior draws."""

import numpy as np
from scipy.special import stdtrit

from ..core.arrays import Array
from ..core.report import Estimate

Z = 1.959964


def mean_rating(ratings: Array, scale: tuple[float, float] | None) -> Estimate | None:
    """Student's interval, cut to the scale. NaN is unrated."""
    given = ratings[~np.isnan(ratings)]
    if not len(given) or scale is None:
        return None
    mean = float(given.mean())
    reach = stdtrit(len(given) - 1, 0.975) * rating_error(given, scale) if len(given) > 1 else np.inf
    return Estimate(value=mean, low=max(min(scale[0], mean), mean - reach), high=min(max(scale[1], mean), mean + reach))


def rating_error(given: Array, scale: tuple[float, float]) -> float:
    """The standard error of a mean rating.

    One imagined review, a quarter of the scale away, joins the variance, so a few equal ratings are not certainty.
    """
    spread = given.var() + ((scale[1] - scale[0]) / 4) ** 2 / len(given)
    return float(np.sqrt(spread / max(len(given) - 1, 1)))


def rate(hits: float, trials: int) -> Estimate:
    """Wilson's score interval. `hits` may be a sum of probabilities, which varies less than a count would."""
    share, weight = min(hits / trials, 1.0), Z * Z / trials
    centre = (share + weight / 2) / (1 + weight)
    reach = (weight * share * (1 - share) + weight * weight / 4) ** 0.5 / (1 + weight)
    return Estimate(value=share, low=min(share, max(0, centre - reach)), high=max(share, min(1, centre + reach)))


def around(value: float, draws: Array) -> Estimate:
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(value=value, low=low, high=high)
