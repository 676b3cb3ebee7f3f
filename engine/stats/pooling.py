"""Means of groups whose reviews come in clusters: review = group + cluster + noise.

Every array has one column per outcome, so all topics are estimated at once. docs/methods/states.md has the equations.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from ..core.arrays import Array
from ..kernels.groups import excess_spread, number_keys
from .outcomes import Values, as_outcomes

TINY = 1e-12
"""The least variance, which keeps a constant outcome from dividing by zero."""


def codes(column: pl.Series) -> tuple[Array, list[Any]]:
    """Number a column's distinct values in sorted order. Returns each row's number, -1 for null, and the values."""
    numbers, first = number_keys(column.hash().to_numpy(writable=True))
    distinct = column.gather(first)
    order = distinct.arg_sort(nulls_last=True).to_numpy()[: distinct.count()]
    places = np.full(len(first), -1)
    places[order] = np.arange(len(order))
    return places[numbers], distinct.gather(order).to_list()


def ratio(top: Array, bottom: Array) -> Array:
    """`top / bottom`, and 0 where `bottom` is not positive."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))


def known_sums(index: Array, size: int, values: Values) -> tuple[Array, Array, Array]:
    """Each group's count, sum and sum of squares, of the values that are not NaN."""
    return as_outcomes(values).known_sums(index, size)


def group_sums(index: Array, size: int, values: Values, weights: Array | None = None) -> Array:
    """Add row i of `values` into row `index[i]` of the sums, unless that is -1."""
    return as_outcomes(values).sums(index, size, weights)[0]


def group_sizes(index: Array, size: int) -> Array:
    return np.bincount(index + 1, minlength=size + 1)[1:].astype(np.float64)


def totals(values: Values) -> Array:
    """Each column's sum in float64. NumPy is slow to add down the columns of a narrow array."""
    return as_outcomes(values).totals()


@dataclass(frozen=True)
class Clusters:
    """The reviews of one item in one group are a cluster. A review without an item is its own."""

    index: Array
    """(reviews,) each review's cluster, or -1 if it is in no group."""
    group: Array
    """(clusters,) each cluster's group."""
    item: Array
    """(clusters,) each cluster's item, as a number below the count of clusters."""
    groups: int
    by_item: bool
    """False if there are no items to cluster by. Each group is then one cluster."""

    @staticmethod
    def of(group: Array, groups: int, item: Array | None) -> "Clusters":
        """`group` and `item` give each review's group and item numbers, or -1.

        With no `item`, reviews count as independent.
        """
        rows = slice(None) if (is_whole := group.min(initial=0) >= 0) else np.flatnonzero(group >= 0)
        if item is None or (item := item[rows]).max(initial=-1) < 0 or np.ptp(item) == 0:
            return Clusters(group, np.arange(groups), np.arange(groups), groups, by_item=False)
        if item.min() < 0:
            item = np.where(item < 0, item.max() + 1 + np.arange(len(item)), item)
        index, first = number_keys((item * groups + group[rows]).astype(np.int64, copy=False).view(np.uint64))
        if not is_whole:
            of_members, index = index, np.full(len(group), -1)
            index[rows] = of_members
        return Clusters(index, group[rows][first], number_keys(item[first].astype(np.uint64))[0], groups, by_item=True)

    def review_groups(self) -> Array:
        """(reviews,) each review's group, or -1."""
        return np.asarray(np.append(self.group, -1)[self.index])

    def tally(self, values: Values) -> tuple[Array, Array, Array]:
        """Of (reviews, outcomes) values: each cluster's count as one column, its sums, and the sum of all squares."""
        size = len(self.group)
        return group_sizes(self.index, size)[:, None], *as_outcomes(values).sums(self.index, size)

    def add(self, values: Array) -> Array:
        """Sum (clusters, outcomes) values within each group."""
        return group_sums(self.group, self.groups, values)


def cluster_variance(means: Array, counts: Array, noise: Array, group: Array, groups: int) -> Array:
    """The variance between the clusters of one group, where a cluster's mean also has variance `noise / counts`.

    The two-step moment estimator of DerSimonian and Kacker (2007), summed over groups.
    """
    first = excess_spread(group, groups, means, counts, noise, np.ones_like(noise), np.zeros_like(noise))
    return excess_spread(group, groups, means, counts, noise, noise, first)


def noise_variance(squares: Array, sums: Array, counts: Array) -> Array:
    """The variance of reviews within their cluster, from the sum of all squares and each cluster's sum and count."""
    within = squares - np.einsum("ck,ck->k", sums, ratio(sums, counts))
    return np.maximum(ratio(within, counts.sum(0) - (counts > 0).sum(0)), TINY)


@dataclass(frozen=True)
class GroupMeans:
    """Each group's mean before any shrinkage. Arrays are (groups, outcomes) unless stated."""

    raw: Array
    mean: Array
    """Clusters weighted by their precision, so that no single one can stand for the group."""
    precision: Array
    reviews: Array
    clusters: Array
    freedom: Array
    """(outcomes,) the degrees of freedom behind `precision`."""

    @property
    def overall(self) -> Array:
        return ratio((self.precision * self.mean).sum(0), self.precision.sum(0))

    def p_values(self) -> Array:
        """Two-sided tests of each group's mean against the overall mean, allowing for the group being part of it."""
        total = self.precision.sum(0)
        precision = ratio(self.precision * total, total - self.precision)
        distance = np.abs(self.mean - self.overall) * np.sqrt(precision)
        return np.where(self.freedom > 0, 2 * special.stdtr(np.maximum(self.freedom, 1), -distance), 1)


def group_means(clusters: Clusters, values: Values, has_gaps: bool = False) -> GroupMeans:
    """`values` is (reviews, outcomes). With `has_gaps`, those that are NaN do not count."""
    size, add = len(clusters.group), clusters.add
    if has_gaps:
        counts, sums, squares = known_sums(clusters.index, size, values)
        squares = squares.sum(0)
    else:
        counts, sums, squares = clusters.tally(values)
        counts = np.repeat(counts, len(squares), axis=1)
    means, noise = ratio(sums, counts), noise_variance(squares, sums, counts)
    weights = counts / (noise + cluster_variance(means, counts, noise, clusters.group, clusters.groups) * counts)
    precision, reviews, filled = add(weights), add(counts), add(counts > 0)
    spare_clusters, spare_reviews = ((part - (reviews > 0)).sum(0) for part in (filled, reviews))
    freedom = np.where(spare_clusters > 0, spare_clusters, spare_reviews)
    mean = ratio(add(weights * means), precision)
    return GroupMeans(ratio(add(sums), reviews), mean, precision, reviews, filled, freedom)


def shrink(means: GroupMeans) -> tuple[Array, Array]:
    """Each group's posterior mean and standard deviation, under a normal prior around the overall mean.

    The prior's deviation is integrated out over a grid. Its best single value is often 0, which would give every
    group an interval of no width.
    """
    precision, overall = means.precision, means.overall
    total = precision.sum(0)
    distance = (means.mean - overall) * (precision > 0)
    surprise = precision * distance**2

    def log_likelihood(spread: Array) -> Array:
        inflation = 1 + spread**2 * precision
        return np.asarray(-0.5 * (np.log(inflation) + surprise / inflation).sum(0))

    # A half-Cauchy prior as wide as one cluster's deviation matters only when there are very few groups.
    scale = np.sqrt(ratio(means.clusters.sum(0), total) + (distance**2).max(0, initial=0) + TINY)
    low, high = np.log(np.sqrt(ratio(np.ones(1), total) + TINY) / 30), np.log(10 * scale)
    for points in (10, 10, 16):  # Each pass closes in on where the posterior lies.
        grid = np.linspace(low, high, points)
        spreads = np.exp(grid)
        posterior = np.array([log_likelihood(s) for s in spreads]) + grid - np.log1p((spreads / scale) ** 2)
        posterior -= posterior.max(0)
        step, likely = grid[1] - grid[0], posterior > -7
        low = np.maximum(np.where(likely, grid, np.inf).min(0) - step, low)
        high = np.minimum(np.where(likely, grid, -np.inf).max(0) + step, high)

    kept, kept_squared, variance = (np.zeros_like(distance) for _ in range(3))
    for spread, weight in zip(spreads, special.softmax(posterior, axis=0), strict=True):
        left = spread**2 / (1 + spread**2 * precision)
        own = left * precision
        kept += weight * own
        kept_squared += weight * own**2
        variance += weight * left
    variance += np.maximum(kept_squared - kept**2, 0) * distance**2 + ratio(1 - kept**2, total)
    return overall + kept * distance, np.sqrt(variance)


def discoveries(p_values: Array, tested: Array, level: float) -> Array:
    """Benjamini and Hochberg's (1995) discoveries among the tested entries of each column."""
    p_values = np.where(tested, p_values, np.inf)
    ordered = np.sort(p_values, axis=0)
    allowed = level * np.arange(1, len(ordered) + 1)[:, None] / np.maximum(tested.sum(0), 1)
    return np.asarray(p_values <= np.where(ordered <= allowed, ordered, -1).max(0, initial=-1))
