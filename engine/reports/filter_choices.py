"""The choices that a filter bar offers."""

import datetime

import polars as pl
from pydantic import BaseModel, Field

from ..core.report import Report
from ..reading.precision import Precision, usual_precision
from ..reading.table import COUNTRY, EXTRA, SOURCE, SYNTHETIC
from ..result.column_codes import column_codes
from ..result.filters import column_label, value_name
from ..result.fit import Fit
from ..stats.pooling import group_sizes
from .dates import usual_span

MAX_CHOICES = 500


class Choice(BaseModel):
    column: str
    value: str
    reviews: int


class Column(BaseModel):
    key: str = Field(description="The query parameter.")
    label: str
    distinct: int = Field(description=f"How many values it has. The {MAX_CHOICES} most common are offered.")


class FilterChoices(Report):
    reviews: int = Field(description="With or without text, like the count of each choice.")
    first_date: datetime.date | None = Field(description="Stray dates set neither this nor `last_date`.")
    last_date: datetime.date | None
    date_precision: Precision = Field("day", description="The coarsest that a tenth or more of the dates have.")
    scale: tuple[float, float] | None
    choices: list[Choice]
    columns: list[Column]

    def of(self, key: str) -> list[Choice]:
        return [choice for choice in self.choices if choice.column == key]


def filter_choices(fit: Fit) -> FilterChoices:
    """What a filter can choose from: dates, ratings, places, items, sources, languages and the file's own columns."""
    table = fit.every_review
    columns, choices = [], []
    extras = [name for name in table.columns if name.startswith(EXTRA) and name != SYNTHETIC]
    has_own_languages = EXTRA + "language" in map(str.lower, extras)
    offers_languages = not has_own_languages and len(column_codes(table, "language")[1]) > 1
    offers_sources = len(column_codes(table, SOURCE)[1]) > 1
    if offers_countries := len(column_codes(table, COUNTRY)[1]) > 1:
        extras = [name for name in extras if name.lower() != EXTRA + COUNTRY]
    for key in [
        "state",
        *[COUNTRY] * offers_countries,
        "item",
        *extras,
        *[SOURCE] * offers_sources,
        *["language"] * offers_languages,
    ]:
        counts = _value_counts(table, key)
        # A column of links or free text, with nearly a value per review, is useless as a filter.
        if counts.is_empty() or (key.startswith(EXTRA) and not 1 < counts.height <= max(10, table[key].count() // 5)):
            continue
        label = "file or feed" if key == SOURCE and EXTRA + SOURCE in map(str.lower, extras) else column_label(key)
        columns.append(Column(key=key, label=label, distinct=counts.height))
        common = counts.top_k(MAX_CHOICES, by=["count", "value"], reverse=[False, True]).sort("value")
        if key == "language":  # Their codes' order is not that of their names.
            common = common.sort("count", descending=True, maintain_order=True)
        rows = sorted(common.rows(), key=lambda row: value_name(COUNTRY, row[0])) if key == COUNTRY else common.rows()
        choices += [Choice(column=key, value=value, reviews=count) for value, count in rows]
    first, last = usual_span(table["date"]) or (None, None)
    return FilterChoices(
        reviews=table.height,
        first_date=first,
        last_date=last,
        date_precision=usual_precision(table),
        scale=fit.record.scale,
        choices=choices,
        columns=columns,
    )


def _value_counts(table: pl.DataFrame, column: str) -> pl.DataFrame:
    if column.startswith(EXTRA):  # It may have a value for each review, and few reports group by it.
        return table[column].drop_nulls().rename("value").value_counts()
    numbers, values = column_codes(table, column)
    counts = group_sizes(numbers, len(values))
    return pl.DataFrame({"value": values, "count": counts.astype(int)}, {"value": pl.String, "count": pl.Int64})
