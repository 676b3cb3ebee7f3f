"""Whether a rate differs between two periods, when reviews cluster within items and their mix changes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ..core.arrays import Array
from . import design_effects
from .intervals import Z
from .like_for_like import Balance, balance, information_within
from .outcomes import Values
from .pooling import Clusters, group_sizes, group_sums, ratio

FEW_REVIEWS = 2
"""An item with no more reviews than this in two periods can seldom be compared with itself."""
KEPT_BY_MATCHING, AMPLE_INFORMATION = 0.25, 200
"""Every item is compared with itself if that keeps this share of the information, or this much of it."""
KEPT_BY_LAST_YEAR, ENOUGH_OF_LAST_YEAR = 0.2, 25
"""The same, for a comparison with the year before to stand beside the one with the baseline."""


@dataclass(frozen=True)
class PeriodTest:
    """Arrays are (groups, outcomes); those with a period first are (2, groups, outcomes), the earlier at 0."""

    rates: Array
    effective: Array
    """How many independent reviews each rate is worth (Rao and Scott 1992)."""

    @property
    def gaps(self) -> Array:
        """The later rate less the earlier."""
        return np.asarray(self.rates[1] - self.rates[0])

    @cached_property
    def p_values(self) -> Array:
        """The G test of the two-by-two table, moved half a count towards no change (Yates)."""
        observed = self.rates * self.effective
        expected = ratio(observed.sum(0), self.effective.sum(0)) * self.effective
        observed += np.clip(expected - observed, -0.5, 0.5)
        misses = (np.maximum(self.effective - part, 1e-9) for part in (observed, expected))
        statistic = 2 * (special.kl_div(observed, expected) + special.kl_div(*misses)).sum(0)
        return np.asarray(special.chdtrc(1, np.maximum(statistic, 0)))

    @cached_property
    def bounds(self) -> Array:
        """The gaps' 95% intervals, low at 0. Agresti and Caffo (2000): one more event and miss in each period."""
        eased = (self.rates * self.effective + 1) / (self.effective + 2)
        reach = Z * np.sqrt((eased * (1 - eased) / (self.effective + 2)).sum(0))
        centre = eased[1] - eased[0]
        return np.asarray(np.clip([centre - reach, centre + reach], -1, 1))


@dataclass(frozen=True)
class TwoPeriods:
    """The reviews of two periods, in groups that are each tested alone. Every array has a row for each review."""

    group: Array
    groups: int
    period: Array
    """0 for the earlier, 1 for the later."""
    item: Array
    events: Values
    """(reviews, outcomes) of probabilities."""
    factors: list[Array]
    """What must be alike in both periods, such as each review's language."""

    def grouped(self, group: Array, groups: int) -> "TwoPeriods":
        """The same reviews in other groups, without those whose group is -1."""
        rows = np.flatnonzero(group >= 0)
        factors = [factor[rows] for factor in self.factors]
        return TwoPeriods(group[rows], groups, self.period[rows], self.item[rows], self.events[rows], factors)

    def items_to_match(self) -> tuple[Array, bool]:
        """The factor for items, and whether those with few reviews had to be pooled as one kind.

        The choice rests on who was reviewed when, and not on what was said, so it biases no test.
        """
        by_item = (self.item + 1) * self.groups + self.group
        matched, plain = (information_within(kinds, self.period) for kinds in (by_item, self.group))
        if matched >= min(KEPT_BY_MATCHING * plain, AMPLE_INFORMATION):
            return self.item, False
        few = np.bincount(self.item + 1)[self.item + 1] <= FEW_REVIEWS
        return np.where(few, -1, self.item), bool(few.any())

    @cached_property
    def reviews(self) -> Array:
        """(2, groups, 1)"""
        return group_sizes(self._cell, 2 * self.groups).reshape(2, self.groups, 1)

    @cached_property
    def balance(self) -> Balance:
        return balance(self.group, self.groups, self.period, self.factors)

    @cached_property
    def as_counted(self) -> PeriodTest:
        return PeriodTest(self._design.means.clip(0, 1), self.reviews / self._design.effects())

    @cached_property
    def like_for_like(self) -> PeriodTest:
        if not self.factors:
            return self.as_counted
        weights, shape = self.balance.weights, (2, self.groups, -1)
        rates = group_sums(self._cell, 2 * self.groups, self.events, weights).reshape(shape)
        reviews = ratio(np.ones(1), np.bincount(self._cell, weights**2, 2 * self.groups)).reshape(shape)
        return PeriodTest(rates.clip(0, 1), reviews / self._design.effects(weights))

    def stands_beside(self, other: "TwoPeriods") -> Array:
        """(groups,) where this comparison says enough that a change in the other should show here too."""
        needed = np.minimum(KEPT_BY_LAST_YEAR * other.balance.information, ENOUGH_OF_LAST_YEAR)
        return np.asarray(self.balance.comparable & (self.balance.information >= needed))

    @cached_property
    def _cell(self) -> Array:
        return np.asarray(self.period * self.groups + self.group)

    @cached_property
    def _design(self) -> design_effects.GapDesign:
        return design_effects.GapDesign(Clusters.of(self.group, self.groups, self.item), self.period, self.events)


def beyond_the_season(test: PeriodTest, overall: PeriodTest, overall_by_year: PeriodTest) -> PeriodTest:
    """For groups with no year of history: `test` with its baseline moved as the season moves all reviews.

    `overall` compares all the later reviews with the baseline, and `overall_by_year` with the year before.
    """
    baseline = (test.rates[0] + overall.gaps - overall_by_year.gaps).clip(0, 1)
    variance = sum(ratio(np.ones(1), each.effective[0]) for each in (test, overall, overall_by_year))
    effective = np.minimum(ratio(np.ones(1), np.asarray(variance)), test.effective[0])
    return PeriodTest(np.stack([baseline, test.rates[1]]), np.stack([effective, test.effective[1]]))
