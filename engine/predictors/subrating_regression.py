"""The ridge regression that predicts sub-ratings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from ..core.annotations import Annotations
from ..core.arrays import Array, pack_words, unpack_words
from ..kernels.tokenise_terms import count_reviews
from ..stats.joint_ridge import distinct_keys, name_keys, one_hot, solve, sparse_indicators
from ..text.tokens import Tokens
from .subrating_baselines import any_given, column_means, nan_outside

PENALTY = {"rating": 1.0, "text": 5.0, "word": 10.0, "item": 12.0, "author": 6.0}
MIN_WORD_REVIEWS, MAX_WORD_SHARE, MAX_WORDS = 5, 0.3, 10_000
BLOCK_REVIEWS, MOST_BLOCKS = 10_000, 24
"""The design is built in blocks of rows, since building takes several times the memory of the result."""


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
    def fit(table: pl.DataFrame, tokens: Tokens, annotations: Annotations, values: Array) -> "Regression":
        """Learn from the values that are not NaN."""
        train = np.flatnonzero(any_given(values))
        reviews = np.zeros(len(tokens.types), np.int64)
        for part in map(tokens.take, _in_blocks(train)):
            count_reviews(part.words, part.review_word_start, np.full(len(reviews), -1), reviews)
        usable = np.flatnonzero((reviews >= MIN_WORD_REVIEWS) & (reviews <= MAX_WORD_SHARE * len(train)))
        words = usable[np.argsort(-reviews[usable], kind="stable")[:MAX_WORDS]]
        ratings = table["rating"].to_numpy()[train]
        seen = ratings[~np.isnan(ratings)]
        model = Regression(
            words=pack_words(tokens.types.gather(words)),
            rarity=np.log(len(train) / reviews[words]).astype(np.float32),
            items=distinct_keys(name_keys(table["item"].gather(train))),
            authors=distinct_keys(name_keys(table["author"].gather(train))),
            rating=np.array([seen.mean(), seen.std() or 1] if len(seen) else [0.0, 1.0]),
            means=column_means(values),
            weights=np.empty(0),
        )
        design = []
        for features in model._features(table, tokens, annotations, train):
            design.append(sparse.hstack(list(features.values()), format="csr"))
        penalties = np.concatenate([np.full(block.shape[1], PENALTY[name]) for name, block in features.items()])
        penalties = np.repeat(penalties[:, None], 2 * values.shape[1], axis=1)
        penalties[: features["rating"].shape[1], : values.shape[1]] = np.inf
        centred = (values[train] - model.means).astype(np.float32)
        weights = solve(design, np.hstack([centred, nan_outside(centred, ~np.isnan(ratings))]), penalties)
        # A sub-rating that never came with an overall rating has nothing to learn from one.
        without, with_rating = np.hsplit(weights, 2)
        return replace(model, weights=np.hstack([without, np.where(with_rating.any(axis=0), with_rating, without)]))

    def predict(self, table: pl.DataFrame, tokens: Tokens, annotations: Annotations, rows: Array) -> Array:
        """(2, rows, sub-ratings): predictions without the overall rating, and with it where it is known."""
        blocks = self._features(table, tokens, annotations, rows)
        sums = np.vstack([sparse.hstack(list(features.values()), format="csr") @ self.weights for features in blocks])
        without, with_rating = np.hsplit(sums, 2)
        rated = table["rating"].is_not_null().to_numpy()[rows, None]
        return np.asarray(self.means + np.stack([without, np.where(rated, with_rating, without)]))

    @property
    def word_list(self) -> list[str]:
        return unpack_words(self.words)[: len(self.rarity)]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.word_list)}

    def _features(
        self, table: pl.DataFrame, tokens: Tokens, notes: Annotations, rows: Array
    ) -> Iterator[dict[str, sparse.csr_array]]:
        """The design's columns, by their penalty's name, for each block of these rows."""
        column = np.array([self._places.get(word, -1) for word in tokens.types.to_list()], np.int32)
        for block in _in_blocks(rows):
            rating, predicted = (
                np.nan_to_num((stars[block] - self.rating[0]) / self.rating[1])
                for stars in (table["rating"].to_numpy(), notes.predicted)
            )
            mention = notes.mention[block]
            by_topic = np.hstack(
                [mention, notes.praise[block], notes.complaint[block], notes.sentiment[block] * mention]
            )
            by_topic[np.abs(by_topic) < 0.05] = 0
            text = np.column_stack([np.ones_like(predicted), predicted, np.abs(predicted), by_topic])
            yield {
                "rating": sparse.csr_array(np.column_stack([rating, np.abs(rating)]).astype(np.float32)),
                "text": sparse.csr_array(text.astype(np.float32)),
                "word": self._bag(tokens.take(block), column),
                "item": one_hot(name_keys(table["item"].gather(block)), self.items),
                "author": one_hot(name_keys(table["author"].gather(block)), self.authors),
            }

    def _bag(self, tokens: Tokens, column: Array) -> sparse.csr_array:
        """The rarity of each word that a review holds, scaled to length one. `column` is a type's place, or -1."""
        columns = column[tokens.words]
        kept = np.flatnonzero(columns >= 0)
        bag = sparse_indicators(columns[kept], np.searchsorted(kept, tokens.review_word_start), len(self.rarity))
        bag.sum_duplicates()
        bag.data = self.rarity[bag.indices]
        bag.data /= np.repeat(np.sqrt(bag.power(2).sum(axis=1)), np.diff(bag.indptr))
        return bag


def _in_blocks(rows: Array) -> list[Array]:
    return np.array_split(rows, min(len(rows) // BLOCK_REVIEWS + 1, MOST_BLOCKS))
