"""How much less certain a plain mean is because its reviews come in clusters, one for each item.

The model is that of `pooling`: review = group + cluster + noise. Where an item has reviews in several groups, such as
periods, a cluster's level is partly the item's lasting level and partly a passing one. The passing part always adds
to the error. The lasting part cancels between groups, as far as the item weighs the same in each.

A design effect is the variance of a figure over what it would be for independent reviews (Kish 1965). Dividing the
number of reviews by it gives the number that the usual intervals and tests should count.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri, stdtrit

from ..core.arrays import Array
from .outcomes import Values
from .pooling import Clusters, cluster_variance, group_sums, noise_variance, ratio

BACKFITTING_PASSES = 4


@dataclass(frozen=True)
class _Variances:
    """Each is (outcomes,)."""

    noise: Array
    lasting: Array
    passing: Array
    freedom: int
    """The degrees of freedom behind the variance between clusters."""

    def design_effect(self, independent: Array, lasting: Array, passing: Array) -> Array:
        """A figure's design effect, from the sums of the squared weights of its reviews, its items and its clusters.

        The result is at least 1. With few clusters their variance is itself uncertain, so the result grows until a
        normal interval is as wide as Student's (Korn and Graubard 1998), on Satterthwaite's degrees of freedom.
        """
        variance = self.noise * independent + self.lasting * lasting + self.passing * passing
        effect = np.maximum(ratio(variance, (self.noise + self.lasting + self.passing) * independent), 1)
        clustered = effect > 1  # Student's quantile is slow, and most figures of small groups do not need it.
        from_clusters = np.maximum(1 - 1 / effect[clustered], 1e-6)
        effect[clustered] *= (stdtrit(max(self.freedom, 1) / from_clusters**2, 0.975) / ndtri(0.975)) ** 2
        return np.asarray(effect)


def of_means(clusters: Clusters, values: Values) -> Array:
    """(groups, outcomes): the design effect of each group's mean of `values`, which is (reviews, outcomes)."""
    return of_sums(clusters, *clusters.tally(values))


def of_sums(clusters: Clusters, counts: Array, sums: Array, squares: Array) -> Array:
    """The same, from each cluster's count and sums, and the sum of all squares.

    An item's lasting level counts as far as the item weighs more or less in the group than in the other groups.
    """
    if not clusters.by_item:
        return np.ones((clusters.groups, len(squares)))
    reviews, of_item = clusters.add(counts), group_sums(clusters.item, len(counts), counts)[clusters.item]
    here = counts / reviews[clusters.group]
    elsewhere = ratio(of_item - counts, counts.sum() - reviews[clusters.group])
    return _variances(clusters, counts, sums, squares).design_effect(
        ratio(np.ones(1), reviews), clusters.add((here - elsewhere) ** 2), clusters.add(here**2)
    )


def of_gaps(clusters: Clusters, side: Array, values: Values) -> Array:
    """(groups, outcomes): the design effect of the gap between two sides of each group. `side` is 0 or 1 by review."""
    return GapDesign(clusters, side, values).effects()


class GapDesign:
    """What `of_gaps` learns from the reviews, kept so that they can be weighted in several ways."""

    def __init__(self, clusters: Clusters, side: Array, values: Values) -> None:
        size, groups = len(clusters.group), clusters.groups
        index = np.where(clusters.index >= 0, side * size + clusters.index, -1)
        sides = np.concatenate([clusters.group, groups + clusters.group])
        self._clusters = clusters
        self._halves = Clusters(index, sides, np.tile(np.arange(size), 2), 2 * groups, by_item=True)
        self._counts, sums, squares = self._halves.tally(values)
        self.means = ratio(self._halves.add(sums), self._halves.add(self._counts)).reshape(2, groups, len(squares))
        """(2, groups, outcomes): each side's plain mean."""
        if clusters.by_item:
            self._variances = _variances(self._halves, self._counts, sums, squares)

    def effects(self, weights: Array | None = None) -> Array:
        """`weights` is (reviews,) and sums to one on each side of a group. By default a side's reviews weigh alike."""
        clusters = self._clusters
        if not clusters.by_item:
            return np.ones(self.means.shape[1:])
        halves = self._halves
        if weights is None:
            each = ratio(np.ones(1), halves.add(self._counts))[halves.group]
            sums, squares = self._counts * each, self._counts * each**2
        else:
            sums, squares = (
                group_sums(halves.index, len(halves.group), part[:, None]) for part in (weights, weights**2)
            )
        sums, squares = sums.reshape(2, -1, 1), squares.reshape(2, -1, 1)
        return self._variances.design_effect(
            clusters.add(squares.sum(0)), clusters.add((sums[1] - sums[0]) ** 2), clusters.add((sums**2).sum(0))
        )


def _variances(clusters: Clusters, counts: Array, sums: Array, squares: Array) -> _Variances:
    means, noise = ratio(sums, counts), noise_variance(squares, sums, counts)
    between = cluster_variance(means, counts, noise, clusters.group, clusters.groups)
    filled = counts[:, 0] > 0
    repeated = filled & (np.bincount(clusters.item, filled)[clusters.item] > 1)
    rows = slice(None) if repeated.all() else np.flatnonzero(repeated)
    passing = _passing_variance(means[rows], counts[rows], noise, clusters.group[rows], clusters.item[rows])
    passing = np.minimum(passing, between)
    freedom = np.count_nonzero(filled) - np.count_nonzero(np.bincount(clusters.group[filled]))
    return _Variances(noise, between - passing, passing, int(freedom))


def _passing_variance(means: Array, counts: Array, noise: Array, group: Array, item: Array) -> Array:
    """The variance between one item's clusters, once what all items of a group have in common is taken out."""
    within_items = len(item) - np.count_nonzero(np.bincount(item))
    spare = within_items - np.count_nonzero(np.bincount(group)) + 1
    if not len(item) or spare <= 0:
        return np.zeros_like(noise)
    items, groups = item.max() + 1, group.max() + 1
    # The levels are fitted in turn from sums, so that a pass need not rewrite every cluster's mean.
    shared = sparse.csr_array((counts[:, 0], (item, group)), (items, groups))
    by_item, by_group = group_sums(item, items, means, counts[:, 0]), group_sums(group, groups, means, counts[:, 0])
    of_group = np.zeros_like(by_group)
    for _ in range(BACKFITTING_PASSES):
        of_item = ratio(by_item - shared @ of_group, group_sums(item, items, counts))
        of_group = ratio(by_group - shared.T @ of_item, group_sums(group, groups, counts))
    # Fitting the groups' levels has used up some of the spread, which the factor gives back.
    # An item's own level makes no difference to the variance within it, so it is left in.
    left = of_group.take(group, 0)
    np.subtract(means, left, out=left)
    left *= (within_items / spare) ** 0.5
    return cluster_variance(left, counts, noise, item, items)
