"""The review table: what every file becomes, and what everything after the reader works on."""

from dataclasses import dataclass

import polars as pl

REVIEW_SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "text": pl.String(),
        "rating": pl.Float64(),
        "date": pl.Date(),
        "item": pl.String(),
        "author": pl.String(),
        "state": pl.String(),
    }
)
"""Always present, in this order. `id` and `text` are never null. Text columns are joined by line breaks."""

SUBRATING = "subrating:"
"""Prefix of the Float64 columns that hold sub-ratings."""
EXTRA = "extra:"
"""Prefix of the String columns that hold the file's other columns."""
SYNTHETIC = EXTRA + "synthetic"
"""Generated reviews have "true" in this column."""


@dataclass(frozen=True)
class Reviews:
    table: pl.DataFrame
    scale: tuple[float, float] | None
    """The lowest and highest possible rating. None if no review is rated."""

    def __len__(self) -> int:
        return self.table.height
