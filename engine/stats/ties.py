"""Which costs cannot be told apart, when each is an uncertain reach times an uncertain effect."""

import numpy as np

from ..core.arrays import Array
from .intervals import Z, all_together
from .pooling import Clusters, group_sizes, group_sums


def ties(effects: Array, present: Array, item: Array) -> Array:
    """(costs, costs) bool: where the 95% interval of the gap between two costs includes zero.

    `effects` is (draws, costs), drawn jointly. `present` is (reviews, costs), and its means are the reaches. `item`
    numbers each review's item. The draws are taken as independent of the reaches.
    """
    reviews, effect = len(present), effects.mean(0, np.float64)
    reach = present.mean(0, np.float64)
    centred = present - reach
    clusters = all_together(item, np.ones(reviews, bool))
    of_reach = _gap_variances(centred * effect) / reviews**2
    if clusters.by_item:
        of_reach = np.maximum(of_reach, _gap_variances(_cluster_sums(clusters, centred) * effect) / reviews**2)
    of_effects = _gap_variances((effects - effect) * reach) / len(effects)
    cost = reach * effect
    tied = np.abs(cost[:, None] - cost) <= Z * np.sqrt(of_reach + of_effects)
    return np.asarray(tied & ~np.eye(len(cost), dtype=bool))


def _cluster_sums(clusters: Clusters, centred: Array) -> Array:
    """Each is enlarged by its cluster's pull on the mean, which would hide its error (Bell and McCaffrey 2002)."""
    size = len(clusters.group)
    others = 1 - group_sizes(clusters.index, size) / len(centred)
    return np.asarray(group_sums(clusters.index, size, centred) / np.sqrt(others)[:, None])


def _gap_variances(deviations: Array) -> Array:
    """For each two columns, the sum of the squared gaps between them."""
    products = deviations.T @ deviations
    squares = np.diag(products)
    return np.asarray(np.maximum(squares[:, None] + squares - 2 * products, 0))
