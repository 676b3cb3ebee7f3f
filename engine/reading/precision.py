"""How finely each review's date is known. A coarse date is stored as the first day of its week, month or year."""

from typing import Annotated, Literal, get_args

import numpy as np
import polars as pl
from pydantic import Field

from ..core.arrays import Array
from .table import EXTRA

Precision = Literal["day", "week", "month", "year"]
DatePrecision = Annotated[
    Precision, Field(description="Unless it is `day`, the date is only the first day of that week, month or year.")
]

PRECISION = EXTRA + "date precision"
"""A table has this column only if some of its dates are coarse or estimated. It is null for the others."""
ESTIMATED = "estimated "
"""Comes before the precision of a date that was worked out from words such as "3 months ago"."""


def precisions(table: pl.DataFrame) -> pl.Series:
    """Each row's `Precision`, as `date_precision`."""
    if PRECISION not in table.columns:
        return pl.repeat("day", table.height, eager=True).alias("date_precision")
    given = pl.col(PRECISION).str.strip_prefix(ESTIMATED)
    known = pl.when(given.is_in(get_args(Precision))).then(given).otherwise(pl.lit("day"))
    return table.select(date_precision=known).to_series()


def has_only_year(table: pl.DataFrame) -> pl.Series:
    """For each row, whether nothing but the year of its date is known."""
    return precisions(table) == "year" if PRECISION in table.columns else pl.Series(np.zeros(table.height, bool))


def usual_precision(table: pl.DataFrame) -> Precision:
    """The coarsest precision that holds, with the still coarser ones, for a tenth or more of the dated reviews."""
    if PRECISION not in table.columns:
        return "day"
    dated = precisions(table).filter(table["date"].is_not_null())
    coarser = 0
    for precision in ("year", "month", "week"):
        coarser += int((dated == precision).sum())
        if coarser and 10 * coarser >= len(dated):
            return precision
    return "day"


def with_precisions(table: pl.DataFrame, rows: Array, columns: list[str]) -> pl.DataFrame:
    """Some rows and columns of a review table, and their `date_precision`."""
    part = table[rows, [*columns, *[PRECISION] * (PRECISION in table.columns)]]
    return part.select(*columns, precisions(part))


def without_estimates(table: pl.DataFrame) -> pl.DataFrame:
    """The table with no estimated date. Each export gives a review another, so they must not tell reviews apart."""
    if PRECISION not in table.columns:
        return table
    given = ~pl.col(PRECISION).str.starts_with(ESTIMATED).fill_null(False)
    return table.with_columns(
        pl.when(given).then("date"), pl.when(given).then(PRECISION).otherwise(pl.lit(ESTIMATED)).alias(PRECISION)
    )
