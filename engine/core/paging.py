"""Cursor paging. A cursor is the last row's sort key, so deleting earlier rows neither skips nor repeats any."""

import base64
from collections.abc import Callable
from typing import Annotated, TypeVar

import numpy as np
import polars as pl
from pydantic import Field, FiniteFloat, TypeAdapter
from pydantic_core import to_json

from .arrays import Array
from .errors import InputError

Cursor = Annotated[str | None, Field(description="The `next_cursor` of the page before.")]
Limit = Annotated[int, Field(ge=1, le=1000, description="Rows on a page.")]

Key = TypeVar("Key")
POSITION = TypeAdapter(tuple[FiniteFloat, str, Annotated[int, Field(ge=0, lt=2**62)]])


def page(
    scores: Array, identify: Callable[[Array], tuple[pl.Series, Array]], cursor: str | None, limit: int
) -> tuple[Array, str | None]:
    """The indices in `scores` of one page, highest first, and the cursor of the next page.

    `identify(indices)` gives each row's review id, and a number that tells apart the rows of one review. These
    break ties, and are asked for only near the page.
    """
    if limit < 1:
        raise InputError("A page needs a limit of at least 1.")
    last = read_cursor(cursor, POSITION) if cursor else None
    scores = scores.astype(np.float64, copy=False)
    later = scores[scores < last[0]] if last else scores
    floor = np.partition(later, -limit - 1)[-limit - 1] if len(later) > limit else -np.inf
    indices = np.flatnonzero((scores >= floor) & (scores <= (last[0] if last else np.inf)))
    ids, numbers = identify(indices)
    rows = pl.DataFrame({"score": scores[indices], "id": ids, "number": numbers.astype(np.int64), "index": indices})
    if last:
        tied_later = (pl.col("id") > last[1]) | ((pl.col("id") == last[1]) & (pl.col("number") > last[2]))
        rows = rows.filter((pl.col("score") < last[0]) | tied_later)
    rows = rows.lazy().sort("score", "id", "number", descending=[True, False, False]).head(limit + 1).collect()
    return rows["index"].to_numpy()[:limit], write_cursor(rows.row(limit - 1)[:3]) if rows.height > limit else None


def write_cursor(key: tuple[object, ...]) -> str:
    return base64.urlsafe_b64encode(to_json(key)).decode()


def read_cursor(cursor: str, kind: TypeAdapter[Key]) -> Key:
    try:
        return kind.validate_json(base64.urlsafe_b64decode(cursor))
    except ValueError as error:
        raise InputError("This cursor was not given by an earlier page. Start again without it.") from error
