"""Which reviews a fit learns from, when there are more than it needs."""

import numpy as np
import polars as pl

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.holdout import text_hashes
from ...core.settings import FitSettings
from ...models.registry import model_class
from ...reading.table import SUBRATING

MOST_REVIEWS, MOST_CHARACTERS, FEWEST_REVIEWS = 30_000, 20_000_000, 5_000
"""The default sample is bounded by both, so it has fewer reviews where they are long."""
BY_ITEM, BY_DATE = 0.25, 0.25
"""The shares of the sample that are dealt out equally among the items, and among the latest reviews."""
LATEST_SHARE = 0.1
RATED_SHARE, SUBRATED_SHARE = 0.25, 0.02
"""Where few reviews have a rating, or one of the sub-ratings, those that do still weigh this much together."""


def check_sample(settings: FitSettings) -> None:
    if settings.sample not in (None, "all") and not model_class(settings.model).learns_from_sample:
        raise InputError(f"The model {settings.model} learns from every review. Leave the sample out.")


def sample_size(reviews: int, characters: int, settings: FitSettings) -> int:
    check_sample(settings)
    if not model_class(settings.model).learns_from_sample:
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
    floors = (
        pl.when(pl.col(name).is_not_null()).then((RATED_SHARE if name == "rating" else SUBRATED_SHARE) / count)
        for name, count in rating_counts(table).items()
    )
    return table.select(pl.max_horizontal(evenly + by_item + by_date, *floors)).to_series().to_numpy()


def rating_counts(table: pl.DataFrame) -> dict[str, int]:
    """By column, how many reviews have the rating and each sub-rating. A column that none has is left out."""
    names = [name for name in table.columns if name == "rating" or name.startswith(SUBRATING)]
    return {name: count for name in names if (count := table[name].count())}
