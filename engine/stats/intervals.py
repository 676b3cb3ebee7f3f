"""The 95% intervals that reports put around means, rates and posterior draws.

Those of means and rates allow for reviews of one item being alike, through `design_effects`.
"""

import numpy as np
from scipy.special import stdtrit

from ..core.arrays import Array
from ..core.report import Estimate
from . import design_effects
from .outcomes import Values
from .pooling import Clusters, known_sums, ratio

Z = 1.959964
FEWEST_SAMPLED_ITEMS = 10
"""Fewer items than this, such as an owner's three shops, are taken as the whole population and not as a sample."""


def all_together(item: Array, counted: Array) -> Clusters:
    """The counted reviews as one group, for a mean that is compared with no other."""
    sampled = np.count_nonzero(np.bincount(item[counted & (item >= 0)])) >= FEWEST_SAMPLED_ITEMS
    return Clusters.of(np.where(counted, 0, -1), 1, item if sampled else None)


def mean_ratings(clusters: Clusters, ratings: Array, scale: tuple[float, float] | None) -> list[Estimate | None]:
    """Student's interval for each group, cut to the scale. An unrated review must be in no group."""
    if scale is None:
        return [None] * clusters.groups
    values = ratings[:, None]
    reviews, means, variances = (
        part[:, 0] for part in independent_means(clusters.review_groups(), clusters.groups, values, rating_doubt(scale))
    )
    errors = np.sqrt(variances * design_effects.of_means(clusters, values)[:, 0])
    reaches = np.where(reviews > 1, stdtrit(np.maximum(reviews - 1, 1), 0.975) * errors, np.inf)
    return [
        Estimate(value=mean, low=max(min(scale[0], mean), mean - reach), high=min(max(scale[1], mean), mean + reach))
        if count
        else None
        for count, mean, reach in zip(reviews, means, reaches, strict=True)
    ]


def rating_doubt(scale: tuple[float, float]) -> float:
    """The `doubt` of a mean rating: a review that lies a quarter of the scale away."""
    return ((scale[1] - scale[0]) / 4) ** 2


def independent_means(group: Array, groups: int, values: Values, doubt: Array | float) -> tuple[Array, Array, Array]:
    """Each group's count, mean, and the variance of that mean if reviews were independent. All are (groups, outcomes).

    `doubt` is the squared distance of one imagined review from the mean. It keeps a few equal values from seeming
    certain.
    """
    counts, sums, squares = known_sums(group, groups, values)
    means = ratio(sums, counts)
    return counts, means, ratio(np.maximum(squares - sums * means, 0) + doubt, counts * np.maximum(counts - 1, 1))


def gaps(clusters: Clusters, side: Array, values: Values, doubt: Array | float) -> tuple[Array, Array]:
    """Side 0's mean of each column of `values` minus side 1's, and that gap's variance. `clusters` has one group."""
    _, means, variances = independent_means(np.where(clusters.index >= 0, side, -1), 2, values, doubt)
    return means[0] - means[1], variances.sum(0) * design_effects.of_gaps(clusters, side, values)[0]


def rates(clusters: Clusters, events: Values) -> list[list[Estimate]]:
    """Wilson's score interval, by group and then by column of `events`. Every group must have a review.

    `events` may be probabilities, whose sum varies less than a count would.
    """
    counts, sums, squares = clusters.tally(events)
    reviews = clusters.add(counts)
    share = np.minimum(clusters.add(sums) / reviews, 1)
    weight = Z * Z * design_effects.of_sums(clusters, counts, sums, squares) / reviews
    centre = (share + weight / 2) / (1 + weight)
    reach = np.sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight)
    figures = np.stack([share, np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)], axis=2)
    return [[Estimate(value=value, low=low, high=high) for value, low, high in row] for row in figures.tolist()]


def normal_interval(value: float, variance: float) -> Estimate:
    return Estimate(value=value, low=value - Z * variance**0.5, high=value + Z * variance**0.5)


def mean_and_bounds(draws: Array) -> list[list[float]]:
    """For each column of `draws`, its mean and the low and high ends of its 95% interval."""
    bounds = np.quantile(draws, [0.025, 0.975], axis=0, method="median_unbiased")
    return list(np.vstack([draws.mean(0, np.float64), bounds]).T.tolist())


def around(value: float, draws: Array) -> Estimate:
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(value=value, low=low, high=high)
