"""The predictor of sub-ratings that a fit keeps, and the implied scores of a dataset that has none."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import polars as pl
import scipy

from ..core.annotations import LIKELY, Annotations
from ..core.arrays import Array, Arrays
from ..core.record import Topic
from ..reading.table import SUBRATING
from ..text.tokens import Tokens
from .subrating_baselines import column_means, m1, m2, nan_outside, related_topics
from .subrating_regression import Regression

METHODS = ("mean", "M1", "M2", "whystars", "whystars with the overall rating")
VALIDATION_EVERY = 10


def subrating_values(table: pl.DataFrame, names: Sequence[str]) -> Array:
    """(reviews, names) float64, NaN where missing."""
    values = np.full((table.height, len(names)), np.nan)
    for column, name in enumerate(names):
        if SUBRATING + name in table.columns:
            values[:, column] = table[SUBRATING + name].to_numpy()
    return values


@dataclass(frozen=True)
class SubratingModel:
    names: list[str]
    """The sub-ratings; for implied scores, the topics' ids."""
    bounds: Array
    """(2, names): the lowest and highest score."""
    errors: Array
    """(METHODS, names): RMSE on the held-out reviews. NaN where there are none."""
    tested: Array
    """(names,): how many held-out reviews have the sub-rating."""
    curve: Array
    """(2, points): sentiment, and the score that it implies."""
    regression: Regression | None

    @property
    def implied(self) -> bool:
        return self.regression is None

    def predict(self, table: pl.DataFrame, tokens: Tokens, annotations: Annotations) -> Array:
        """(reviews, names) float32. The implied score of a topic that the review does not mention is NaN."""
        if self.regression is None:
            scores = np.where(annotations.mention >= LIKELY, np.interp(annotations.sentiment, *self.curve), np.nan)
        else:
            scores = self.regression.predict(table, tokens, annotations, np.arange(table.height))[1]
        return np.asarray(np.clip(scores, *self.bounds), np.float32)

    def fields(self, scores: Array) -> dict[str, Any]:
        """One row of `predict`, as fields of a scored review."""
        named = {name: round(s, 3) if s == s else None for name, s in zip(self.names, scores.tolist(), strict=True)}
        return {"subratings": None if self.implied else named, "implied_subratings": named if self.implied else None}

    def to_arrays(self) -> Arrays:
        own = {name: np.asarray(getattr(self, name)) for name in ("names", "bounds", "errors", "tested", "curve")}
        learnt = fields(Regression) if self.regression else ()
        return own | {field.name: getattr(self.regression, field.name) for field in learnt}

    @staticmethod
    def from_arrays(arrays: Arrays) -> "SubratingModel":
        regression = Regression(*(arrays[field.name] for field in fields(Regression))) if "weights" in arrays else None
        own = {name: arrays[name] for name in ("bounds", "errors", "tested", "curve")}
        return SubratingModel(arrays["names"].tolist(), **own, regression=regression)


def fit_subratings(
    table: pl.DataFrame,
    tokens: Tokens,
    annotations: Annotations,
    topics: Sequence[Topic],
    scale: tuple[float, float] | None,
    validation: Array | None = None,
) -> SubratingModel:
    """Learn from the reviews that are not `held_out`, and measure every method on those that are.

    M1 and M2 tune on the `validation` rows, by default a tenth of the training rows.
    """
    test = table["held_out"].to_numpy()
    names = [
        column.removeprefix(SUBRATING)
        for column in table.columns
        if column.startswith(SUBRATING) and table[column].filter(~test).is_not_null().any()
    ]
    if not names:
        bounds = np.repeat(np.array(scale or (1.0, 5.0))[:, None], len(topics), axis=1)
        curve = _implied_curve(np.where(test, np.nan, table["rating"].to_numpy()), annotations, bounds[:, 0])
        return SubratingModel([topic.id for topic in topics], bounds, np.empty(0), np.empty(0), curve, None)

    values = subrating_values(table, names)
    bounds = np.stack([np.nanmin(values[~test], axis=0), np.nanmax(values[~test], axis=0)])
    regression = Regression.fit(table, tokens, annotations, nan_outside(values, ~test))
    if validation is None:
        validation = ~test & (np.cumsum(~test) % VALIDATION_EVERY == 0)
    first = m1(table, values, ~test & ~validation, validation)
    second = m2(first, values, validation, annotations, [related_topics(name, topics) for name in names])
    own = regression.predict(table, tokens, annotations, np.flatnonzero(test))
    predictions = [regression.means, first[test], second[test], *own]
    tested = (~np.isnan(values[test])).sum(axis=0)
    errors = np.sqrt([column_means((np.clip(guess, *bounds) - values[test]) ** 2) for guess in predictions])
    errors[:, tested == 0] = np.nan
    if table["rating"].is_null().all():
        errors[-1] = np.nan
    return SubratingModel(names, bounds, errors, tested, np.empty(0), regression)


def _implied_curve(ratings: Array, annotations: Annotations, scale: Array) -> Array:
    """The mean rating of reviews by their overall sentiment, made monotone. With few ratings, a straight line."""
    weight = annotations.mention.sum(axis=1)
    rows = np.flatnonzero(~np.isnan(ratings) & (weight > 0))
    if len(rows) < 100:
        return np.stack([[-1.0, 1.0], scale])
    tone = (annotations.sentiment * annotations.mention).sum(axis=1)[rows] / weight[rows]
    bins = np.array_split(np.argsort(tone, kind="stable"), min(30, len(rows) // 25))
    stars = scipy.optimize.isotonic_regression([ratings[rows[part]].mean() for part in bins]).x
    return np.stack([[tone[part].mean() for part in bins], stars])
