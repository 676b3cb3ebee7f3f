"""The first stage: reviews become clauses and words, and some of the reviews are held out for testing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.holdout import held_out, identity_hashes, text_hashes
from ..predictors.valence import FOLDS
from ..reading.table import Reviews, split_textless
from ..sampling.effects import learnt_from
from ..text.labelling import NO_FOLD, SplitTexts
from ..text.tokens import tokenise

FEWEST_REVIEWS = 10
STOCK_ANSWER_COPIES = 20
"""A text with this many rated copies is a stock answer, whose words may occur nowhere else. It is in no fold, and so
is read with what all its copies' ratings teach. No one of them has much say."""


@dataclass(frozen=True)
class SplitReviews:
    table: pl.DataFrame
    """The reviews with text, with a Boolean column `held_out`."""
    scale: tuple[float, float] | None
    texts: SplitTexts

    @property
    def held_out(self) -> Array:
        return self.table["held_out"].to_numpy()

    @property
    def known_ratings(self) -> Array:
        """The ratings that a fit may learn from. NaN for a review that is unrated or held out."""
        return np.where(self.held_out, np.nan, self.table["rating"].to_numpy())


def split_reviews(reviews: Reviews, by_opinion: bool = False) -> SplitReviews:
    table = with_held_out(split_textless(reviews.table)[0])
    require_reviews(table.height)
    folds = _folds(table["text"], learnt_from(table))
    return SplitReviews(table, reviews.scale, SplitTexts(table["text"], tokenise(table["text"], by_opinion), folds))


def with_held_out(table: pl.DataFrame) -> pl.DataFrame:
    """The column `held_out` marks the reviews that no fit learns from, and any that it marked before."""
    tested = held_out(identity_hashes(table["id"]))
    if "held_out" in table.columns:
        tested |= table["held_out"].fill_null(False).to_numpy()
    return table.with_columns(held_out=tested)


def _folds(texts: pl.Series, teaches: Array) -> Array:
    """Copies of a text share a fold, so they get the same answers, and no copy's rating colours another."""
    hashes = text_hashes(texts)
    rated, copies = np.unique(hashes[teaches], return_counts=True)
    in_fold = np.isin(hashes, rated[copies < STOCK_ANSWER_COPIES])
    return np.where(in_fold, (hashes % np.uint64(FOLDS)).astype(np.int64), NO_FOLD)


def require_reviews(count: int) -> None:
    if count < FEWEST_REVIEWS:
        raise InputError(
            f"A fit needs at least {FEWEST_REVIEWS} reviews with words that recur, and there are {count}. "
            "Add more reviews, or check that the text column is the right one."
        )
