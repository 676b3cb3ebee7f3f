"""The predictor of sub-ratings that a fit keeps, and the implied scores of a dataset that has none."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import scipy
from scipy import sparse

from ..annotations import Annotations
from ..arrays import Array, Arrays
from ..reading.table import SUBRATING
from ..record import Topic
from ..text.tokens import Tokens
from .joint_ridge import frequent_keys, name_keys, one_hot, solve
from .subrating_baselines import any_given, column_means, m1, m2, only, related_topics

METHODS = ("mean", "M1", "M2", "whystars", "whystars with the overall rating")
PENALTY = {"rating": 1.0, "text": 5.0, "word": 10.0, "item": 12.0, "author": 6.0}
MIN_WORD_REVIEWS, MAX_WORD_SHARE, MAX_WORDS = 5, 0.3, 10_000
VALIDATION_EVERY = 10


def subrating_values(table: pl.DataFrame, names: Sequence[str]) -> Array:
    """(reviews, names) float64, NaN where missing."""
    values = np.full((table.height, len(names)), np.nan)
    for column, name in enumerate(names):
        if SUBRATING + name in table.columns:
            values[:, column] = table[SUBRATING + name].to_numpy()
    return values


@dataclass(frozen=True)
class Regression:
    """Ridge on a review's aspects, sentiment, words, item and author: once without its rating and once with."""

    words: Array
    rarity: Array
    items: Array
    authors: Array
    rating: Array
    """The mean and the deviation of the overall rating."""
    means: Array
    weights: Array
    """(features, 2 × sub-ratings): without the rating, then with it."""

    @staticmethod
    def fit(table: pl.DataFrame, tokens: Tokens, annotations: Annotations, values: Array) -> tuple["Regression", Array]:
        """Learn from the values that are not NaN. Also returns `both` for these reviews."""
        train = any_given(values)
        bag = _bag(tokens, np.arange(len(tokens.types), dtype=np.int32), len(tokens.types))
        reviews = np.bincount(bag[train].indices, minlength=len(tokens.types))
        usable = np.flatnonzero((reviews >= MIN_WORD_REVIEWS) & (reviews <= MAX_WORD_SHARE * train.sum()))
        words = usable[np.argsort(-reviews[usable], kind="stable")[:MAX_WORDS]]
        ratings = table["rating"].to_numpy()
        seen = ratings[train & ~np.isnan(ratings)]
        model = Regression(
            words=np.frombuffer("\n".join(tokens.types.gather(words)).encode(), np.uint8),
            rarity=np.log(train.sum() / reviews[words]).astype(np.float32),
            items=frequent_keys(name_keys(table["item"].filter(train))),
            authors=frequent_keys(name_keys(table["author"].filter(train))),
            rating=np.array([seen.mean(), seen.std() or 1] if len(seen) else [0.0, 1.0]),
            means=column_means(values),
            weights=np.empty(0),
        )
        blocks = model._blocks(table, bag[:, words].sorted_indices(), annotations)
        penalties = np.concatenate([np.full(block.shape[1], PENALTY[name]) for name, block in blocks.items()])
        penalties = np.repeat(penalties[:, None], 2 * values.shape[1], axis=1)
        penalties[: blocks["rating"].shape[1], : values.shape[1]] = np.inf
        centred = values - model.means
        design = sparse.hstack(list(blocks.values()), format="csr")
        weights = solve(design, np.hstack([centred, only(centred, ~np.isnan(ratings))]), penalties)
        # A sub-rating that never came with an overall rating has nothing to learn from one.
        without, with_rating = np.hsplit(weights, 2)
        weights = np.hstack([without, np.where(with_rating.any(axis=0), with_rating, without)])
        model = replace(model, weights=weights)
        return model, model._both(design, table)

    def both(self, table: pl.DataFrame, tokens: Tokens, annotations: Annotations) -> Array:
        """(2, reviews, sub-ratings): predictions without the overall rating, and with it where it is known."""
        column = np.array([self._places.get(word, -1) for word in tokens.types.to_list()], np.int32)
        blocks = self._blocks(table, _bag(tokens, column, len(self.rarity)), annotations)
        return self._both(sparse.hstack(list(blocks.values()), format="csr"), table)

    @cached_property
    def _places(self) -> dict[str, int]:
        words = self.words.tobytes().decode().split("\n")[: len(self.rarity)]
        return {word: place for place, word in enumerate(words)}

    def _both(self, design: sparse.csr_array, table: pl.DataFrame) -> Array:
        without, with_rating = np.hsplit(design @ self.weights, 2)
        rated = table["rating"].is_not_null().to_numpy()[:, None]
        return np.asarray(self.means + np.stack([without, np.where(rated, with_rating, without)]))

    def _blocks(self, table: pl.DataFrame, bag: sparse.csr_array, notes: Annotations) -> dict[str, sparse.csr_array]:
        rating, predicted = (
            np.nan_to_num((stars - self.rating[0]) / self.rating[1])
            for stars in (table["rating"].to_numpy(), notes.predicted)
        )
        by_topic = np.hstack([notes.mention, notes.praise, notes.complaint, notes.sentiment * notes.mention])
        by_topic[np.abs(by_topic) < 0.05] = 0
        text = np.column_stack([np.ones_like(predicted), predicted, np.abs(predicted), by_topic])
        bag.data = self.rarity[bag.indices]
        bag.data /= np.repeat(np.sqrt(bag.power(2).sum(axis=1)), np.diff(bag.indptr))
        return {
            "rating": sparse.csr_array(np.column_stack([rating, np.abs(rating)]).astype(np.float32)),
            "text": sparse.csr_array(text.astype(np.float32)),
            "word": bag,
            "item": one_hot(name_keys(table["item"]), self.items),
            "author": one_hot(name_keys(table["author"]), self.authors),
        }


def _bag(tokens: Tokens, column: Array, width: int) -> sparse.csr_array:
    """(reviews, width): the words that each review holds. `column` is each type's place, or -1 to drop it."""
    columns = column[tokens.words]
    dropped = np.flatnonzero(columns < 0)
    start = tokens.clause_start[tokens.sentence_start[tokens.review_start]]
    columns, start = np.delete(columns, dropped), start - np.searchsorted(dropped, start)
    bag = sparse.csr_array((np.ones(len(columns), np.float32), columns, start), shape=(len(start) - 1, width))
    bag.sum_duplicates()
    return bag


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
            scores = np.where(annotations.mention >= 0.5, np.interp(annotations.sentiment, *self.curve), np.nan)
        else:
            scores = self.regression.both(table, tokens, annotations)[1]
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
    regression, own = Regression.fit(table, tokens, annotations, only(values, ~test))
    if validation is None:
        validation = ~test & (np.cumsum(~test) % VALIDATION_EVERY == 0)
    first = m1(table, values, ~test & ~validation, validation)
    second = m2(first, values, validation, annotations, [related_topics(name, topics) for name in names])
    predictions = [np.broadcast_to(regression.means, values.shape), first, second, *own]
    tested = (~np.isnan(values[test])).sum(axis=0)
    errors = np.sqrt([column_means((np.clip(guess[test], *bounds) - values[test]) ** 2) for guess in predictions])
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
