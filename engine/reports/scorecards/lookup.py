"""Finding a column's value by a part of its name."""

from collections.abc import Sequence
from typing import Annotated

import polars as pl
from pydantic import Field

from ...core.errors import InputError
from ...core.report import Report
from ...result.filters import value_name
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
    """The values of a column that hold the text `q` in any letter case: that text itself, then the most reviewed."""
    segments = Segments.of(fit, column)
    sizes = _written(segments)
    table = pl.DataFrame({"value": list(sizes), "reviews": list(sizes.values())}, {"value": pl.String, "reviews": int})
    value, wanted = pl.col("value"), q.strip().lower()
    found = table.filter(value.str.to_lowercase().str.contains(wanted, literal=True))
    found = found.sort(value == q, value.str.to_lowercase() == wanted, "reviews", descending=True, maintain_order=True)
    rows = found.head(limit).iter_rows(named=True)
    return ColumnValues(total=found.height, values=[Choice(column=segments.column, **row) for row in rows])


def known_values(fit: Fit, column: str, values: Sequence[str]) -> tuple[str, ...]:
    """Those of the values that some review has, exactly as they are spelt."""
    known = _written(Segments.of(fit, column))
    return tuple(value for value in dict.fromkeys(values) if value in known)


def find_segment(segments: Segments, name: str) -> int:
    """The place of the segment with this value, or else of the only one with this name in any letter case."""
    written = _written(segments)
    if name in written:
        return segments.values.index(name)
    wanted = name.strip().lower()
    alike = [value for value in written if wanted in (value.lower(), value_name(segments.column, value).lower())]
    if len(alike) != 1:
        raise InputError(f"No {segments.by} here is called {name[:80]!r}. Check the name, or widen the filter.")
    return segments.values.index(alike[0])


def _written(segments: Segments) -> dict[str, int]:
    """By value, the count of its reviews with text. A value with only ratings has nothing to report on."""
    sizes = group_sizes(segments.clusters.review_groups(), len(segments.values))
    return {value: int(size) for value, size in zip(segments.values, sizes.tolist(), strict=True) if size}
