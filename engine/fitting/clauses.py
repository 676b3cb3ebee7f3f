"""The first stage: reviews become clauses and words, and some of the reviews are held out for testing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.holdout import held_out, identity_hashes, text_hashes
from ..predictors.valence import FOLDS
from ..reading.table import Reviews
from ..text.labelling import NO_FOLD, SplitTexts
from ..text.tokens import tokenise

FEWEST_REVIEWS = 10


@dataclass(frozen=True)
class SplitReviews:
    table: pl.DataFrame
    """The review table, with a Boolean column `held_out`."""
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
    table = reviews.table
    require_reviews(table.height)
    tested = held_out(identity_hashes(table["id"]))
    if "held_out" in table.columns:
        tested |= table["held_out"].fill_null(False).to_numpy()
    # Copies of a text share a fold, so they get the same answers, and no copy's rating colours another.
    hashes = text_hashes(table["text"])
    learnt_from = np.isin(hashes, hashes[~tested & table["rating"].is_not_null().to_numpy()])
    folds = np.where(learnt_from, (hashes % np.uint64(FOLDS)).astype(np.int64), NO_FOLD)
    texts = SplitTexts(table["text"], tokenise(table["text"], by_opinion), folds)
    return SplitReviews(table.with_columns(held_out=tested), reviews.scale, texts)


def require_reviews(count: int) -> None:
    if count < FEWEST_REVIEWS:
        raise InputError(
            f"A fit needs at least {FEWEST_REVIEWS} reviews with words that recur, and there are {count}. "
            "Add more reviews, or check that the text column is the right one."
        )
