"""Which reviews a fit learns from, when there are more than it needs."""

import numpy as np
import polars as pl

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.holdout import text_hashes
from ...core.settings import FitSettings
from ...models.registry import model_class

MOST_REVIEWS, MOST_CHARACTERS, FEWEST_REVIEWS = 30_000, 20_000_000, 5_000
"""The default sample is bounded by both, so it has fewer reviews where they are long."""
BY_ITEM, BY_DATE = 0.25, 0.25
"""The shares of the sample that are dealt out equally among the items, and among the latest reviews."""
LATEST_SHARE = 0.1


def sample_size(reviews: int, characters: int, settings: FitSettings) -> int:
    if not model_class(settings.model).learns_from_sample:
        if settings.sample not in (None, "all"):
            raise InputError(f"The model {settings.model} learns from every review. Leave the sample out.")
        return reviews
    if settings.sample is not None:
        return reviews if settings.sample == "all" else min(settings.sample, reviews)
    by_length = MOST_CHARACTERS * reviews // max(characters, 1)
    return min(max(by_length, FEWEST_REVIEWS), MOST_REVIEWS, reviews)


def draw_sample(table: pl.DataFrame, size: int) -> Array:
    """Rising row numbers, by priority sampling (Duffield, Lund and Thorup 2007).

    A review's luck depends on its id alone, so a re-fit draws mostly the same reviews.
    """
    luck = text_hashes(table["id"]) / 2.0**64
    return np.sort(np.argpartition(luck / _weights(table), size - 1)[:size])


def _weights(table: pl.DataFrame) -> Array:
    """(reviews,): relative chances of being drawn. Reviews with no item count as one item."""
    dates = pl.col("date").to_physical()
    is_latest = (dates >= dates.quantile(1 - LATEST_SHARE)).fill_null(False)
    evenly = (1 - BY_ITEM - BY_DATE) / pl.len()
    by_item = BY_ITEM / pl.col("item").n_unique() / pl.len().over("item")
    by_date = pl.when(is_latest).then(BY_DATE / is_latest.sum()).otherwise(0)
    return table.select(evenly + by_item + by_date).to_series().to_numpy()
