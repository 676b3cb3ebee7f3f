"""The random-effects regression of Wallace et al. (2014), by maximum likelihood.

    value[i] = design[i] @ coefficients + N(0, between) + N(0, variances[i])

With all variances 0 it is least squares. Likelihood-ratio tests of coefficients need ML and not REML.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import special

from ..core.arrays import Array


@dataclass(frozen=True)
class Regression:
    coefficients: Array
    covariance: Array
    """The inverse information of the coefficients, with no small-sample correction."""
    between: float
    log_likelihood: float


def regress(design: Array, values: Array, variances: Array) -> Regression:
    """`design` is (states, predictors), of full rank and with its own intercept. `values` must vary."""

    def given(between: float) -> tuple[Regression, float]:
        """The best fit at this variance between states, and twice the slope of its log likelihood."""
        weights = 1 / (between + variances)
        inverse = np.linalg.pinv(design * np.sqrt(weights)[:, None])
        coefficients = inverse @ (values * np.sqrt(weights))
        squares = weights * (values - design @ coefficients) ** 2
        log_likelihood = -0.5 * float((np.log(2 * np.pi / weights) + squares).sum())
        return Regression(coefficients, inverse @ inverse.T, between, log_likelihood), weights @ (squares - 1)

    residuals = values - design @ np.linalg.lstsq(design, values)[0]
    least = 1e-12 * float(values.var())
    if not variances.any():
        return given(max(float(np.mean(residuals**2)), least))[0]
    # With unequal variances the likelihood can have several peaks, one of them at 0: try each.
    grid = np.concatenate([[least], np.geomspace(1e-6, 2, 20) * max(float(residuals @ residuals), 1e7 * least)])
    slopes = np.array([given(between)[1] for between in grid])
    peaks = [
        scipy.optimize.brentq(lambda between: given(between)[1], grid[k], grid[k + 1], xtol=least)
        for k in np.flatnonzero((slopes[:-1] > 0) & (slopes[1:] <= 0))
    ]
    return max((given(between)[0] for between in [least, *peaks]), key=lambda fit: fit.log_likelihood)


def left_out_predictions(design: Array, values: Array, variances: Array) -> Array:
    """Each state's value as predicted by a whole new fit to the others."""
    others = ~np.eye(len(values), dtype=bool)
    if not variances.any() or any(np.ptp(values[rest]) == 0 for rest in others):
        fits = [np.linalg.lstsq(design[rest], values[rest])[0] for rest in others]
    else:
        fits = [regress(design[rest], values[rest], variances[rest]).coefficients for rest in others]
    return np.asarray((design * np.array(fits)).sum(1))


def r_squared(values: Array, predicted: Array) -> float:
    return 1 - float(np.mean((values - predicted) ** 2) / values.var())


def likelihood_ratio(small: Regression, large: Regression, states: int) -> tuple[float, float, float]:
    """The statistic, its p-value for this many states, and its large-sample chi-squared p-value.

    The first p-value is that of the F test, which is exact for least squares. With 51 states and ten added
    predictors the chi-squared one rejects a true null twice as often as it says.
    """
    statistic = max(2 * (large.log_likelihood - small.log_likelihood), 0)
    added, spare = len(large.coefficients) - len(small.coefficients), states - len(large.coefficients)
    exact = special.betainc(spare / 2, added / 2, np.exp(-statistic / states))
    return statistic, float(exact), float(special.chdtrc(added, statistic))
