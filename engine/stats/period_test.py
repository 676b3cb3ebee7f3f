"""Whether a rate differs between two periods, when reviews cluster within items."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..core.arrays import Array
from . import design_effects
from .intervals import Z
from .pooling import Clusters, group_sizes, group_sums, ratio


@dataclass(frozen=True)
class PeriodTest:
    """Arrays are (groups, outcomes); those with a period first are (2, groups, outcomes), the earlier at 0."""

    rates: Array
    reviews: Array
    """(2, groups, 1)"""
    low: Array
    high: Array
    """The 95% interval of the later rate less the earlier."""
    p_values: Array


def compare_periods(clusters: Clusters, period: Array, events: Array) -> PeriodTest:
    """`period` is 0 or 1 for each review in a cluster. `events` is (reviews, outcomes) of probabilities."""
    group, groups = clusters.review_groups(), clusters.groups
    cell = np.where(group >= 0, period * groups + group, -1)
    reviews = group_sizes(cell, 2 * groups).reshape(2, groups, 1)
    rates = ratio(group_sums(cell, 2 * groups, events).reshape(2, groups, events.shape[1]), reviews)
    pooled = ratio((rates * reviews).sum(0), reviews.sum(0))

    # Rao and Scott (1992): count each review as less than one, by the variance that clustering adds.
    effective = reviews / design_effects.of_gaps(clusters, period, events)

    # The G test of the two-by-two table, moved half a count towards no change (Yates).
    observed, expected = rates * effective, pooled * effective
    observed += np.clip(expected - observed, -0.5, 0.5)
    statistic = 2 * (special.kl_div(observed, expected) + _misses(observed, expected, effective)).sum(0)

    # Agresti and Caffo (2000): one more event and one more miss in each period.
    eased = (rates * effective + 1) / (effective + 2)
    reach = Z * np.sqrt((eased * (1 - eased) / (effective + 2)).sum(0))
    centre = eased[1] - eased[0]
    low, high = np.clip([centre - reach, centre + reach], -1, 1)
    return PeriodTest(rates, reviews, low, high, special.chdtrc(1, np.maximum(statistic, 0)))


def _misses(observed: Array, expected: Array, reviews: Array) -> Array:
    return np.asarray(special.kl_div(*(np.maximum(reviews - part, 1e-9) for part in (observed, expected))))
