"""Which costs cannot be told apart, when each is an uncertain reach times an uncertain effect."""

import numpy as np

from ..core.arrays import Array
from .intervals import Z, all_together
from .outcomes import Values, as_outcomes
from .pooling import group_sizes, group_sums


def ties(effects: Array, present: Values, item: Array) -> Array:
    """(costs, costs) bool: where the 95% interval of the gap between two costs includes zero.

    `effects` is (draws, costs), drawn jointly. `present` is (reviews, costs), and its means are the reaches. `item`
    numbers each review's item. The draws are taken as independent of the reaches.
    """
    reviews, effect = len(present), effects.mean(0, np.float64)
    clusters = all_together(item, np.ones(reviews, bool))
    sums = group_sums(clusters.index, len(clusters.group), present)
    reach = sums.sum(0) / reviews
    blocks = (block.astype(np.float64, copy=False) for _, block in as_outcomes(present).blocks())
    centred = sum(block.T @ block for block in blocks) - reviews * np.outer(reach, reach)
    of_reach = _gap_variances(centred * np.outer(effect, effect)) / reviews**2
    if clusters.by_item:
        sizes = group_sizes(clusters.index, len(sums))[:, None]
        # Each sum is enlarged by its cluster's pull on the mean, which would hide its error (Bell and McCaffrey 2002).
        deviations = (sums - sizes * reach) / np.sqrt(1 - sizes / reviews) * effect
        of_reach = np.maximum(of_reach, _gap_variances(deviations.T @ deviations) / reviews**2)
    deviations = (effects - effect) * reach
    of_effects = _gap_variances(deviations.T @ deviations) / len(effects)
    cost = reach * effect
    tied = np.abs(cost[:, None] - cost) <= Z * np.sqrt(of_reach + of_effects)
    return np.asarray(tied & ~np.eye(len(cost), dtype=bool))


def _gap_variances(products: Array) -> Array:
    """For each two columns, the sum of the squared gaps between them, from the sums of the columns' products."""
    squares = np.diag(products)
    return np.asarray(np.maximum(squares[:, None] + squares - 2 * products, 0))
