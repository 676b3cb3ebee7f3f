"""Whether a fix cut a complaint, by a test that may be run again every week.

The evidence is a likelihood ratio against the forecast of no change, and must pass a bar. benchmarks/fixes.py measures
the error rates that the bar gives.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import special

from ..core.arrays import Array
from ..core.report import Estimate
from .forecast import Forecast, Panel, forecast
from .pooling import ratio

Answer = Literal["worked", "did not work", "too early"]

EARLIER_EDGES = -365, -180, -90, -30, 0
"""In days from the fix. The latest periods are short, since a bad spell there says most about what comes next."""
LONGEST_AFTER = 730
KEPT, KEPT_WEIGHTS = (0.85, 0.7, 0.5, 0.3, 0.1, 0.01), (0.1, 0.25, 0.45, 0.15, 0.04, 0.01)
"""The shares of the complaints that a fix which works may leave, and how likely each is taken to be."""
FOR_SUCCESS, FOR_FAILURE = 9, 10
FALLING_DAYS = 364
"""For so long the bar for success falls towards `FOR_SUCCESS`."""
KEPT_IF_WORTHWHILE = 2 / 3
"""A fix did not work when no change explains the reviews `FOR_FAILURE` times as well as this one."""
KEPT_IN_PLANS = 0.5
MOST_PLACES = 100
"""On each side. Smaller places are pooled as one."""
STEADYING_REVIEWS = 40
"""A place's rate is blended with so many reviews at everyone's rate, to tell how noisy its reviews are."""
FEWEST_OWN_EVENTS = 10
"""Places too small to expect so many complaints share one such rate on each side. With their own, those that had none
by luck would weigh most, and the forecast would be too low."""
RATING_UNIT = 0.3
"""As a share of the ratings' standard deviation."""
PLANNED_CELLS = 2400
"""A plan uses the likeliest rows of the grid, as many as make this with the places. Few places leave many likely."""


@dataclass(frozen=True)
class Followed:
    """Reviews from a year before a fix to `LONGEST_AFTER` days after it. Each array has a row for each review."""

    day: Array
    """From the day of the fix, which is 0."""
    place: Array
    fixed: Array

    def panel(self, values: Array, is_rate: bool) -> Panel:
        edges = np.array([*EARLIER_EDGES, max(self.day.max(), 0) + 1], float)
        places, place, sizes = np.unique(2 * self.place + self.fixed, return_inverse=True, return_counts=True)
        side, rank = places % 2, np.empty(len(places), int)
        for one in (0, 1):
            rank[side == one] = np.argsort(np.argsort(-sizes[side == one], kind="stable"))
        rows, row = np.unique(2 * np.minimum(rank, MOST_PLACES) + side, return_inverse=True)
        shape = len(rows), len(EARLIER_EDGES)
        cell = np.ravel_multi_index((row[place], np.searchsorted(edges, self.day, side="right") - 1), shape)
        counts, sums = (np.bincount(cell, some, np.prod(shape)).reshape(shape) for some in (None, values))

        before, fixed = values[self.day < 0], rows % 2 == 1
        if is_rate:
            level = unit = (before.sum() + 0.5) / (len(before) + 1)
            # Untouched places count up to today, or else one whose rate has risen would pass for a steady witness.
            events, reviews = (cells.sum(axis=1) - fixed * cells[:, -1] for cells in (sums, counts))
            group = np.where(level * reviews < FEWEST_OWN_EVENTS, fixed, 2 + np.arange(len(rows)))
            events, reviews = (np.bincount(group, totals)[group] for totals in (events, reviews))
            own = (events + STEADYING_REVIEWS * level) / (reviews + STEADYING_REVIEWS)
            noise = own * (1 - own)
            swing = noise / (level * (1 - level))  # As on a logistic scale.
        else:
            spread = max(values.std(), 0.1)
            level, unit = before.mean(), RATING_UNIT * spread
            noise, swing = np.full(len(rows), spread**2), np.ones(len(rows))
        concentration = np.bincount(row, sizes**2) / np.bincount(row, sizes) ** 2
        return Panel(edges, counts, ratio(sums, counts), fixed, concentration, noise, swing, level, unit)


@dataclass(frozen=True)
class FixTest:
    panel: Panel

    @cached_property
    def expected(self) -> Forecast:
        return forecast(self.panel)

    @property
    def reviews(self) -> int:
        """At the fixed places, since the fix."""
        return int(self.panel.counts[self.panel.fixed, -1].sum())

    @property
    def seen(self) -> float:
        counts, means = (cells[self.panel.fixed, -1] for cells in (self.panel.counts, self.panel.means))
        return float(counts @ means / counts.sum())

    def change(self) -> Estimate:
        """What was seen, less what was to be expected without the fix."""
        low, high = (self.seen - self.expected.quantile(share) for share in (0.975, 0.025))
        return Estimate(value=self.seen - self.expected.mean, low=low, high=high)

    def answer(self) -> Answer:
        if not self.reviews:
            return "too early"
        if _has_worked(self.expected, self.seen, _bar(self.panel)):
            return "worked"
        if self.seen < KEPT_IF_WORTHWHILE * self.expected.mean:  # Far below both, the wider forecast would win.
            return "too early"
        counts = self.seen * self.reviews, self.reviews
        against = self.expected.log_chance(*counts) - self.expected.log_chance(*counts, KEPT_IF_WORTHWHILE)
        return "did not work" if against >= np.log(FOR_FAILURE) else "too early"

    def more_reviews(self, first_day: int) -> int | None:
        """How many more the fixed places need to show a halving, at their pace since `first_day`. None if too many."""
        panel, likeliest = self.panel, np.argsort(-self.expected.weights)[: PLANNED_CELLS // len(self.panel.fixed)]
        grid, weights = self.expected.grid[likeliest], self.expected.weights[likeliest]
        elapsed = panel.edges[-1]
        pace = panel.counts.sum(axis=1) / (elapsed - first_day)
        for days in (
            np.geomspace(max(elapsed / 5, 2), max(LONGEST_AFTER - elapsed, 2), 20) if elapsed < LONGEST_AFTER else ()
        ):
            counts, means = panel.counts.astype(float), panel.means.copy()
            counts[:, -1] += pace * days
            means[:, -1] = (panel.counts * panel.means).sum(axis=1) / panel.counts.sum(axis=1)
            planned = replace(panel, edges=np.append(panel.edges[:-1], elapsed + days), counts=counts, means=means)
            expected = forecast(planned, grid, weights / weights.sum())
            if _has_worked(expected, KEPT_IN_PLANS * expected.mean, _bar(planned)):
                return max(round(pace[panel.fixed].sum() * days), 1)
        return None


def _bar(panel: Panel) -> float:
    """The likelihood ratio that success needs. It is raised where a fix that does nothing would pass too often.

    In the first weeks, each look is almost a new chance to pass. And a bad spell at one of few untouched places can
    pass for a bad season that the fixed places escaped: n equal ones raise the bar by 1/n.
    """
    untouched = panel.counts[:, -1] * ~panel.fixed
    concentration = ratio(untouched, untouched.sum(keepdims=True)) ** 2 @ panel.concentration
    return float(FOR_SUCCESS * max(FALLING_DAYS / panel.edges[-1], 1) * (1 + concentration))


def _has_worked(expected: Forecast, seen: float, bar: float) -> bool:
    if_it_works = special.logsumexp([expected.log_density(seen, kept) for kept in KEPT], b=KEPT_WEIGHTS)
    return bool(seen < expected.mean and if_it_works - expected.log_density(seen) >= np.log(bar))
