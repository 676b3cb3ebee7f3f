"""Ratings as ordered levels, which the ordinal regressions need."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array

UNRATED = -1


@dataclass(frozen=True)
class Levels:
    index: Array
    """(reviews,) int32: each review's level, or `UNRATED`."""
    stars: Array
    """(levels,) float64, rising: what each level is worth on the user's scale."""
    rounded: int
    """How many ratings lay between two steps."""


def rating_levels(ratings: Array, scale: tuple[float, float]) -> Levels:
    """Round each rating to the nearest step of the scale, halves up. NaN is unrated.

    A step is one star, or a tenth of a scale that spans less than 2 or more than 10. A step that nobody gave is
    no level. A level is worth the mean of its ratings, so rounding leaves the average rating as it was.
    """
    low, high = scale
    step = 1.0 if 2 <= high - low <= 10 else (high - low) / 10 or 1.0
    rated = ~np.isnan(ratings)
    given = ratings[rated]
    _, level = np.unique(np.floor((given - low) / step + 0.5), return_inverse=True)
    stars = np.bincount(level, given) / np.bincount(level)
    index = np.full(len(ratings), UNRATED, np.int32)
    index[rated] = level
    steps = (given - low) / step
    between = ~np.isclose(steps, np.round(steps)) & ~np.isclose(given, stars[level])
    return Levels(index, stars, int(between.sum()))
