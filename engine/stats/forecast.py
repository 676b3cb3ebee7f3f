"""What some places' reviews would have said in a period, had nothing been done there.

A place's mean in a period is the sum of its lasting level, a passing spell that fades, what all places share in that
period, and the noise of its reviews. Given the past, a forecast from that model allows for regression to the mean,
however the places were chosen from that past. The sizes of the levels and spells, and how fast spells fade, are
unknown: the forecast is a mixture over a grid of them, weighted by how well each explains the reviews.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ..core.arrays import Array
from .pooling import ratio

LASTING_SPREADS = 0.03, 0.12, 0.25, 0.4, 0.6, 0.9, 1.5, 3
PASSING_SPREADS = 0.03, 0.12, 0.22, 0.35, 0.55, 0.85
"""Standard deviations, in units of `Panel.unit`."""
FADING_DAYS = 20, 60, 180
GRID = np.array(list(product(LASTING_SPREADS, PASSING_SPREADS, FADING_DAYS)))
UNKNOWN_SPREAD = 3
"""In units: so wide that the reviews alone decide."""
UNSEEN_SEASON, SEASON_DAYS = 0.12, 90
"""What all places share, where no untouched place shows it: its spread in units, and how fast it fades."""
RATE_BOUNDS = 1e-4, 1 - 1e-4


@dataclass(frozen=True)
class Panel:
    """Reviews by place and period. The last period is the one to forecast at the `fixed` places."""

    edges: Array
    """(periods + 1,) rising day numbers."""
    counts: Array
    """(places, periods)."""
    means: Array
    """(places, periods). Zero where there is no review."""
    fixed: Array
    """(places,) bool."""
    concentration: Array
    """(places,): 1 for one place. For several pooled as one, the sum of their squared shares of its reviews."""
    noise: Array
    """(places,): the variance of one review."""
    swing: Array
    """(places,): how far a spell or a season moves the place, where the usual is 1."""
    level: float
    """The mean of all the reviews before the last period."""
    unit: float


class Forecast(NamedTuple):
    """A mixture of normals for the mean of the fixed places' reviews. Each array has a value for each component."""

    grid: Array
    weights: Array
    means: Array
    doubts: Array
    """The variance about the places' true mean."""
    noise: float
    """The variance that the reviews add to it."""

    @property
    def mean(self) -> float:
        return float(self.weights @ self.means)

    def quantile(self, share: float) -> float:
        spreads = np.sqrt(self.doubts + self.noise)
        low, high = (self.means - 10 * spreads).min(), (self.means + 10 * spreads).max()
        return float(
            optimize.brentq(lambda at: self.weights @ special.ndtr((at - self.means) / spreads) - share, low, high)
        )

    def log_density(self, seen: float, kept: float = 1.0) -> float:
        """Of a rate, if the fix has left this share of the events."""
        variances = kept**2 * self.doubts + kept * self.noise
        logs = -0.5 * ((seen - kept * self.means) ** 2 / variances + np.log(variances))
        return float(special.logsumexp(logs, b=self.weights))

    def log_chance(self, events: float, reviews: int, kept: float = 1.0) -> float:
        """The same for a count, as a beta-binomial less its constant. A normal makes far too much of a few events."""
        rates = np.clip(self.means, *RATE_BOUNDS)
        sizes = np.maximum(rates * (1 - kept * rates) / (kept * self.doubts) - 1, 1)
        hits, misses = kept * rates * sizes, (1 - kept * rates) * sizes
        logs = special.betaln(hits + events, misses + reviews - events) - special.betaln(hits, misses)
        return float(special.logsumexp(logs, b=self.weights))


def forecast(panel: Panel, grid: Array = GRID, weights: Array | None = None) -> Forecast:
    """`weights` stand in for those that the reviews would give to the rows of `grid`."""
    seen = panel.counts.astype(float)
    shares = ratio(seen[:, -1] * panel.fixed, seen[panel.fixed, -1].sum(keepdims=True))
    noise = float(ratio(shares**2 * panel.noise, seen[:, -1]).sum())
    seen[panel.fixed, -1] = 0
    periods = seen.shape[1]

    # (periods, periods, grid, places): the covariance of a place's own true means.
    lasting, passing = (panel.unit * grid[:, k, None] for k in (0, 1))
    fading_days, fading_row = np.unique(grid[:, 2], return_inverse=True)
    fading = np.dstack([_fading_covariance(panel.edges, days) for days in fading_days])[:, :, fading_row, None]
    own = fading * ((passing * panel.swing) ** 2 * panel.concentration)
    own += lasting**2 * panel.concentration

    # What places share: one level, and a shift for each period. The earlier shifts average to zero, or else with the
    # swings they could stand in for the places' own levels, which would then not be drawn towards the mean.
    shifts = np.eye(periods) - np.append(seen[:, :-1].sum(axis=0) / seen[:, :-1].sum(), 0)
    prior = np.diag(np.full(periods + 1, UNKNOWN_SPREAD**2.0))
    if panel.fixed.all():
        prior[1:, 1:] = UNSEEN_SEASON**2 * _fading_covariance(panel.edges, SEASON_DAYS)

    # (periods, grid, terms, places): a regression on those shared terms. The last term is its outcome.
    terms = np.ones((periods, len(grid), periods + 2, len(seen)))
    terms[:, :, 1:-1] = shifts[:, None, :, None] * panel.swing
    terms[:, :, -1] = np.where(seen, panel.means - panel.level, 0).T[:, None]
    products, log_determinant = _take_in_periods(terms, own, seen.T / panel.noise)
    information, pull = products[:, :-1, :-1] + np.linalg.inv(prior * panel.unit**2), products[:, :-1, -1]
    left = terms[-1] @ shares
    shared, spread = np.linalg.solve(information, np.dstack([pull, left[:, :-1]])).transpose(2, 0, 1)
    if weights is None:
        misfit = products[:, -1, -1] - (pull * shared).sum(axis=1)
        weights = special.softmax(-0.5 * (misfit + log_determinant + np.linalg.slogdet(information)[1]))

    # The unseen outcome went in as zero, so what is left of it is minus its forecast from the place's own past.
    means = panel.level - left[:, -1] + (left[:, :-1] * shared).sum(axis=1)
    return Forecast(grid, weights, means, own[-1, -1] @ shares**2 + (left[:, :-1] * spread).sum(axis=1), noise)


def _take_in_periods(terms: Array, own: Array, precisions: Array) -> tuple[Array, Array]:
    """Generalised least squares, by conditioning each place's later periods on its earlier ones, one at a time.

    In place, each period of `terms` and `own` becomes what the earlier periods leave unexplained. `precisions` is
    (periods, places), of the reviews' means. Returns the terms' weighted products, (grid, terms, terms), and the log
    determinant of the means' covariance less a constant, (grid,).
    """
    products, log_determinants = [], []
    for now, precision in enumerate(precisions):
        later, widening = slice(now + 1, None), 1 + own[now, now] * precision
        weight = precision / widening
        products.append((terms[now] * weight[:, None]) @ terms[now].transpose(0, 2, 1))
        log_determinants.append(np.log(widening).sum(axis=1))
        gain = own[later, now] * weight
        terms[later] -= gain[:, :, None] * terms[now]
        own[later, later] -= gain[:, None] * own[now, later]
    return np.sum(products, axis=0), np.sum(log_determinants, axis=0)


def _fading_covariance(edges: Array, days: float) -> Array:
    """Between the periods' means of a process of variance one, whose correlation falls to 1/e in so many days."""
    lags = np.abs(edges[:, None] - edges) / days
    twice_integrated, lengths = lags + np.exp(-lags), np.diff(edges) / days
    return np.asarray(-np.diff(np.diff(twice_integrated, axis=0), axis=1) / np.outer(lengths, lengths))
