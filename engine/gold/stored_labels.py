"""A fit's answers for labelled passages of its own reviews, taken from its annotations without reading them again."""

import numpy as np
import polars as pl

from ..core.annotations import LIKELY
from ..core.arrays import Array
from ..core.record import ThemeKind
from ..result.fit import Fit

SIGNS: dict[ThemeKind, int] = {"complaint": -1, "praise": 1}


def locate(fit: Fit, entries: pl.DataFrame) -> pl.DataFrame:
    """Each entry's `row` in the fit's reviews, and its `first` and `last` offsets there. Null if the fit lacks it."""
    reviews = fit.reviews.select(review="id", whole="text").with_row_index("row")
    found = entries.select("review", "text").join(reviews, on="review", how="left", maintain_order="left")
    # polars would count the offsets in bytes.
    offsets = [(whole or "").find(text) for text, whole in found.select("text", "whole").iter_rows()]
    first = pl.Series(offsets, dtype=pl.Int64).replace(-1, None)
    return found.select("row", first=first, last=first + pl.col("text").str.len_chars() - 1)


def stored_mentions(fit: Fit, entries: pl.DataFrame, kind: ThemeKind | None = None, likely_only: bool = False) -> Array:
    """(entries, topics): the chance that any clause of each entry, or any of this kind, is about each topic."""
    clauses = (
        locate(fit, entries).with_row_index("entry").join(fit.annotations.mentions, left_on="row", right_on="review")
    )
    inside = clauses.filter(pl.col("start") <= pl.col("last"), pl.col("stop") > pl.col("first"))
    inside = inside.filter(polarity=SIGNS[kind]) if kind else inside
    inside = inside.filter(pl.col("probability") >= LIKELY) if likely_only else inside
    absent = np.ones((entries.height, len(fit.record.topics)))
    np.multiply.at(
        absent, (inside["entry"].to_numpy(), inside["topic"].to_numpy()), 1 - inside["probability"].to_numpy()
    )
    return 1 - absent
