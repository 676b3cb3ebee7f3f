"""Read a clean table of reviews."""

from pathlib import Path
from typing import Any

import polars as pl

from .choices import Choices
from .report import Columns, ImportReport
from .table import EXTRA, REVIEW_SCHEMA, SUBRATING, Reviews


def read_reviews(source: Any, *, for_scoring: bool = False, **options: Any) -> Reviews:
    if isinstance(source, Reviews):
        return source
    Choices.parse(**options)
    if isinstance(source, str | Path):
        frame = pl.read_csv(source, infer_schema=False)
    elif isinstance(source, list):
        frame = pl.json_normalize(source, infer_schema_length=None)
    else:
        frame = pl.DataFrame(source)
    frame = frame.cast(pl.String).with_columns(
        pl.lit(None, pl.String).alias(c) for c in REVIEW_SCHEMA if c not in frame
    )
    texts = [name for name in ("title", "text") if name in frame]
    others = [name for name in frame.columns if name not in (*REVIEW_SCHEMA, *texts, "subratings", "extra")]
    subratings = [
        name
        for name in others
        if set(frame[name].drop_nulls().unique()) <= {*"12345", "1.0", "2.0", "3.0", "4.0", "5.0"}
    ]
    table = frame.select(
        pl.col("id").fill_null(pl.int_range(1, pl.len() + 1).cast(pl.String)),
        pl.concat_str(texts, separator="\n", ignore_nulls=True).fill_null("").alias("text"),
        pl.col("rating").cast(pl.Float64),
        pl.col("date").str.to_date("%Y-%m-%d"),
        "item",
        "author",
        "state",
        *(pl.col(n).cast(pl.Float64).alias(SUBRATING + n.removeprefix("subratings.")) for n in subratings),
        *(pl.col(n).alias(EXTRA + n.removeprefix("extra.")) for n in others if n not in subratings),
    ).filter(for_scoring | (pl.col("text") != ""))
    highest = table["rating"].max()
    scale = None if highest is None else (1.0, 5.0 if highest <= 5 else 10.0)
    return Reviews(
        table, scale, ImportReport(rows=frame.height, imported=table.height, columns=Columns(text=texts), scale=scale)
    )
