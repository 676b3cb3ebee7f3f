"""Load a polars or pandas frame, or a Parquet file, into a sheet."""

from itertools import accumulate
from typing import IO, Any

import polars as pl

from ...core.errors import InputError
from .. import limits
from ..sheet import BATCH_ROWS, Sheet, unique_names
from .parquet import text_sizes, unpacked_size, value_count
from .records import load_records
from .unpacking import size_of

_CELL_BYTES = 16
"""What polars needs for a cell of text, however short."""


def load_frame(sheet: Sheet, frame: pl.LazyFrame) -> None:
    schema = frame.collect_schema()
    limits.check_columns(len(schema))
    limits.check_rows(frame.select(pl.len()).collect().item())
    if coded := [at for at, dtype in enumerate(schema.values()) if dtype in (pl.Categorical, pl.Enum)]:
        sizes = frame.select(pl.nth(coded).cat.len_bytes().cast(pl.Int64).sum())
        limits.check_bytes(sum(sizes.collect().row(0)))
    batches = frame.collect_batches(chunk_size=BATCH_ROWS)
    if any(dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object) for dtype in schema.values()):
        load_records(sheet, (row for batch in batches for row in batch.iter_rows(named=True)))
        return
    names = sheet.names = unique_names(schema)
    for batch in batches:
        rows = range(sheet.height + 1, sheet.height + batch.height + 1)
        sheet.add(rows, [None] * batch.height, map(_as_text, batch, names))


def _as_text(column: pl.Series, name: str) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0").alias(name)
    return column.cast(pl.String).alias(name)


def load_pandas(sheet: Sheet, frame: Any) -> None:
    frame = frame.reset_index() if any(frame.index.names) else frame
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    names = unique_names(frame.columns)
    load_records(sheet, (dict(zip(names, row, strict=True)) for row in rows))


def load_parquet(sheet: Sheet, file: IO[bytes]) -> None:
    def check(size: int) -> None:
        limits.check_unpacked(size, packed, "Save it as CSV")

    packed = size_of(file)
    try:
        check(max(unpacked_size(file), _CELL_BYTES * value_count(file)))
        file.seek(0)
        frame = pl.scan_parquet(file)
        limits.check_columns(len(frame.collect_schema()))
        for size in accumulate(text_sizes(frame)):
            check(size)
        load_frame(sheet, frame)
    except InputError:
        raise
    except (ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError("The Parquet file is damaged or incomplete. Export it again.") from error
