"""Accuracy, precision, recall and F1 of yes-or-no answers, with intervals that respect whole reviews."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.report import Estimate
from .pooling import ratio

DRAWS = 1000
MAX_GROUPS = 5000


@dataclass(frozen=True)
class Counts:
    """(..., aspects) totals of the four outcomes."""

    hit: Array
    extra: Array
    missed: Array
    rejected: Array

    @property
    def precision(self) -> Array:
        return ratio(self.hit, self.hit + self.extra)

    @property
    def recall(self) -> Array:
        return ratio(self.hit, self.hit + self.missed)

    @property
    def f1(self) -> Array:
        return ratio(2 * self.hit, 2 * self.hit + self.extra + self.missed)

    @property
    def accuracy(self) -> Array:
        return ratio(self.hit + self.rejected, self.hit + self.extra + self.missed + self.rejected)


def _outcomes(truth: Array, found: Array) -> list[Array]:
    return [truth & found, ~truth & found, truth & ~found, ~truth & ~found]


def count(truth: Array, found: Array) -> Counts:
    """Both are Boolean (entries, aspects)."""
    return Counts(*(outcome.sum(axis=0) for outcome in _outcomes(truth, found)))


def resample(truth: Array, found: Array, reviews: Array) -> Counts:
    """(DRAWS, aspects) counts from a Bayesian bootstrap of the reviews, numbered from 0.

    Half a case is added to each outcome that the answers allow (Jeffreys' prior), so three right out of three is
    no certainty. Every call on the same reviews uses the same weights, so two methods' draws are paired.
    """
    rng = np.random.default_rng(0)
    groups = min(int(reviews.max()) + 1, MAX_GROUPS)
    weights = rng.standard_exponential((DRAWS, groups), dtype=np.float32)
    totals = []
    says_yes, says_no = found.any(axis=0), ~found.all(axis=0)
    for outcome, possible in zip(_outcomes(truth, found), (says_yes, says_yes, says_no, says_no), strict=True):
        by_group = np.zeros((groups, truth.shape[1]), np.float32)
        np.add.at(by_group, reviews % groups, outcome)
        totals.append(weights @ by_group + possible * rng.standard_gamma(0.5, (DRAWS, truth.shape[1])))
    return Counts(*totals)


def estimate(value: float, draws: Array) -> Estimate:
    """A 95% interval, stretched to hold the value."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(value=value, low=min(low, value), high=max(high, value))


def indicators(aspects: pl.Series, names: Sequence[str]) -> Array:
    """(entries, names): how often each list holds each name."""
    counts = np.zeros((len(aspects), len(names)), np.int64)
    for column, name in enumerate(names):
        counts[:, column] = aspects.list.count_matches(pl.lit(name)).to_numpy()
    return counts
