"""Weights that give two periods the same mix of languages, items or any other kinds of review.

The gap between the two weighted means is the period's coefficient in a regression with one intercept for each kind
(Frisch–Waugh–Lovell). A kind counts as far as both periods have it, and one that a period lacks does not count.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..kernels.groups import centre_groups, number_keys
from .pooling import ratio

MOST_PASSES = 100
IMBALANCE = 1e-3
"""The weights are final when no more than this share of them would have to move to match a factor exactly."""
LEAST_INFORMATION = 5
"""That of ten reviews in each period. With less, the periods have too little in common to be compared."""


@dataclass(frozen=True)
class Balance:
    weights: Array
    """(reviews,) They sum to one in each period of each group, or are all zero if the group cannot be compared."""
    information: Array
    """(groups,) One over the gap's variance, in units of one review's. It is n / 2 for n like reviews a period."""

    @property
    def comparable(self) -> Array:
        return self.information >= LEAST_INFORMATION


def balance(group: Array, groups: int, period: Array, factors: Sequence[Array]) -> Balance:
    """`group`, `period` (0 or 1) and each factor give a number for each review. A factor's -1 is a kind of its own."""
    keys = (((factor + 1) * groups + group).astype(np.int64, copy=False).view(np.uint64) for factor in factors)
    levels = [number_keys(key)[0] for key in keys] or [group]
    sizes = [np.bincount(level) for level in levels]
    unexplained = period.astype(np.float64)
    for _ in range(MOST_PASSES):
        moved = 0.0
        for level, size in zip(levels, sizes, strict=True):
            moved = max(moved, centre_groups(level, size, unexplained))
        if len(levels) == 1 or moved <= IMBALANCE * max(np.square(unexplained).sum(), LEAST_INFORMATION):
            break
    information = np.bincount(group, unexplained**2, groups)
    cell = period * groups + group
    weights = np.where(period, unexplained, -unexplained) * (information >= LEAST_INFORMATION)[group]
    return Balance(ratio(weights, np.bincount(cell, weights)[cell]), information)


def information_within(kind: Array, period: Array) -> float:
    """The total `information` when there is only one factor. Each review's `kind` is a small number from 0."""
    reviews, later = np.bincount(kind), np.bincount(kind, period)
    return float(ratio(later * (reviews - later), reviews).sum())
