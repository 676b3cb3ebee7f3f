"""Whether a rate differs between two periods, when reviews cluster within items."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..core.arrays import Array
from .intervals import Z
from .pooling import Clusters, cluster_variance, group_sizes, noise_variance, ratio, sums_and_squares


@dataclass(frozen=True)
class Comparison:
    """Arrays are (groups, outcomes); those with a period first are (2, groups, outcomes), the earlier at 0."""

    rates: Array
    reviews: Array
    """(2, groups, 1)"""
    low: Array
    high: Array
    """The 95% interval of the later rate less the earlier."""
    p_values: Array


def compare_periods(clusters: Clusters, period: Array, events: Array) -> Comparison:
    """`period` is 0 or 1 for each review in a cluster. `events` is (reviews, outcomes) of probabilities."""
    size, inside = len(clusters.group), clusters.index >= 0
    cell = np.where(inside, period * size + clusters.index, -1)
    counts = group_sizes(cell, 2 * size).reshape(2, size, 1)
    sums, squares = sums_and_squares(cell, 2 * size, events)
    sums = sums.reshape(2, size, events.shape[1])
    reviews = np.stack([clusters.add(part) for part in counts])
    rates = ratio(np.stack([clusters.add(part) for part in sums]), reviews)
    pooled = ratio((rates * reviews).sum(0), reviews.sum(0))

    # Rao and Scott (1992): count each review as less than one, by the variance that clustering adds.
    effective = reviews * np.ones_like(pooled)
    if clusters.by_item:
        effective /= _design_effect(clusters, counts, sums, squares)

    # The G test of the two-by-two table, moved half a count towards no change (Yates).
    observed, expected = rates * effective, pooled * effective
    observed += np.clip(expected - observed, -0.5, 0.5)
    statistic = 2 * (special.kl_div(observed, expected) + _misses(observed, expected, effective)).sum(0)

    # Agresti and Caffo (2000): one more event and one more miss in each period.
    eased = (rates * effective + 1) / (effective + 2)
    reach = Z * np.sqrt((eased * (1 - eased) / (effective + 2)).sum(0))
    centre = eased[1] - eased[0]
    low, high = np.clip([centre - reach, centre + reach], -1, 1)
    return Comparison(rates, reviews, low, high, special.chdtrc(1, np.maximum(statistic, 0)))


def _misses(observed: Array, expected: Array, reviews: Array) -> Array:
    return np.asarray(special.kl_div(*(np.maximum(reviews - part, 1e-9) for part in (observed, expected))))


def _design_effect(clusters: Clusters, counts: Array, sums: Array, squares: Array) -> Array:
    """The variance of each group's change over what it would be for independent reviews, and at least 1.

    An item has a lasting level, which matters as far as its share of the reviews moves, and a passing one in each
    period, which always matters.
    """
    group, groups, means = clusters.group, clusters.groups, ratio(sums, counts)
    noise = noise_variance(squares, np.concatenate(sums), np.concatenate(counts))
    by_period = np.concatenate([group, groups + group])
    between = cluster_variance(np.concatenate(means), np.concatenate(counts), noise, by_period, 2 * groups)

    paired = ratio(counts.prod(0), counts.sum(0))
    passing = np.minimum(cluster_variance(means[1] - means[0], paired, noise, group, groups) / 2, between)

    reviews = np.stack([clusters.add(part) for part in counts])
    shares = ratio(counts, reviews[:, clusters.group])
    independent = ratio(np.ones(1), reviews).sum(0)
    variance = (
        noise * independent
        + (between - passing) * clusters.add((shares[1] - shares[0]) ** 2)
        + passing * clusters.add((shares**2).sum(0))
    )
    return np.asarray(np.maximum(ratio(variance, (noise + between) * independent), 1))
