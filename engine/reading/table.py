"""The review table: what every file becomes, and what everything after the reader works on."""

import re
from dataclasses import dataclass, field

import polars as pl

from ..core.mapped import mapped_filter
from .report import ImportReport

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
HAS_TEXT = pl.col("text") != ""
"""False for a review with only a rating."""

SOURCE = "source"
"""A String column that a table may have: the name of the file or the feed that each review came from."""
COUNTRY = "country"
"""Another such column: each review's ISO 3166-1 two-letter code."""
OWN_SOURCE = re.compile(
    r"extra:((review|data)s?[ _.-]?)?(source|platform|channel|site|website|portal)([ _.-]?name)?", re.I
)
"""Matches a column of the file's own that says where a review was published."""
SUBRATING = "subrating:"
"""Prefix of the Float64 columns that hold sub-ratings."""
EXTRA = "extra:"
"""Prefix of the String columns that hold the file's other columns."""
PLACE = EXTRA + "other place"
"""What the state column said, where that is no US state."""
SYNTHETIC = EXTRA + "synthetic"
"""Generated reviews have "true" in this column."""


def has_synthetic(table: pl.DataFrame) -> bool:
    return SYNTHETIC in table.columns and (table[SYNTHETIC] == "true").any()


def split_textless(table: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The reviews with text, and those with only a rating. Where all have text, nothing is copied."""
    has_text = table.select(HAS_TEXT).to_series()
    if has_text.all():
        return table, table.clear().drop("held_out", "language", strict=False)
    return mapped_filter(table, has_text), mapped_filter(table.drop("held_out", "language", strict=False), ~has_text)


@dataclass(frozen=True)
class Reviews:
    table: pl.DataFrame
    scale: tuple[float, float] | None
    """The lowest and highest possible rating. None if no review is rated."""
    report: ImportReport = field(default_factory=ImportReport)
    """How the file was read. Empty for reviews that came from no file."""
    skipped: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The rows that were left out: `row`, `reason`, then the file's own columns."""

    def __len__(self) -> int:
        return self.table.height
