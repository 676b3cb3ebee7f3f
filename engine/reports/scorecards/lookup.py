"""Finding a column's value by a part of its name."""

from typing import Annotated

import polars as pl
from pydantic import Field

from ...core.report import Report
from ...result.fit import Fit
from ...stats.pooling import group_sizes
from ..filter_choices import Choice
from ..grouping import Segments


class ColumnValues(Report):
    total: int = Field(description="How many values match.")
    values: list[Choice]


def column_values(
    fit: Fit, column: str = "item", q: str = "", limit: Annotated[int, Field(ge=1, le=500)] = 50
) -> ColumnValues:
    """The values of a column that hold the text `q` in any letter case, the most reviewed first."""
    segments = Segments.of(fit, column)
    sizes = group_sizes(segments.clusters.review_groups(), len(segments.values))
    table = pl.DataFrame({"value": pl.Series(segments.values, dtype=pl.String), "reviews": sizes})
    found = table.filter(pl.col("value").str.to_lowercase().str.contains(q.strip().lower(), literal=True))
    rows = found.sort("reviews", descending=True, maintain_order=True).head(limit).iter_rows(named=True)
    return ColumnValues(total=found.height, values=[Choice(column=segments.column, **row) for row in rows])
