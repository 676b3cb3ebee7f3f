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

DEEPER = 8
"""How many times more rows are read on each try, when repeats leave a page short."""

Key = TypeVar("Key")
POSITION = TypeAdapter(tuple[FiniteFloat, str, Annotated[int, Field(ge=0, lt=2**62)]])


def page(
    scores: Array,
    identify: Callable[[Array], tuple[pl.Series, Array]],
    cursor: str | None,
    limit: int,
    content: Callable[[Array], pl.Series] | None = None,
    repeats_last: bool = False,
) -> tuple[Array, str | None]:
    """The indices in `scores` of one page, highest first, and the cursor of the next page.

    `identify(indices)` gives each row's review id, and a number that tells apart the rows of one review. These
    break ties, and are asked for only near the page. With `content`, a row is left out if a higher one, on any page,
    has the same. That is asked for from the top down, and only as far as it takes to fill the page. With
    `repeats_last`, for which no score may be negative, such rows follow all the others instead.
    """
    if limit < 1:
        raise InputError("A page needs a limit of at least 1.")
    last = read_cursor(cursor, POSITION) if cursor else None
    later = scores[scores < np.float64(last[0])] if last else scores
    ceiling = np.float64(last[0] if last and not content else np.inf)
    depth = (limit + 1) * (DEEPER if content else 1)
    while True:
        floor = np.partition(later, -depth)[-depth] if len(later) > depth else -np.inf
        indices = np.flatnonzero(scores >= floor)
        indices = indices[scores[indices] <= ceiling]
        ids, numbers = identify(indices)
        near = scores[indices].astype(np.float64)
        columns = {"score": near, "id": ids, "number": numbers.astype(np.int64), "index": indices}
        rows = pl.LazyFrame(columns | ({"content": content(indices)} if content else {}))
        rows = _in_order(rows)
        if content and repeats_last and floor == -np.inf:
            below_zero = -1 / (1 + pl.col("score"))
            score = pl.when(pl.col("content").is_first_distinct()).then("score").otherwise(below_zero)
            rows = _in_order(rows.with_columns(score=score))
        elif content:
            rows = rows.unique("content", keep="first", maintain_order=True)
        if last:
            tied_later = (pl.col("id") > last[1]) | ((pl.col("id") == last[1]) & (pl.col("number") > last[2]))
            rows = rows.filter((pl.col("score") < last[0]) | ((pl.col("score") == last[0]) & tied_later))
        found = rows.head(limit + 1).collect()
        if found.height > limit:
            return found["index"].to_numpy()[:limit], write_cursor(found.row(limit - 1)[:3])
        if floor == -np.inf:
            return found["index"].to_numpy(), None
        depth *= DEEPER


def _in_order(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows.sort("score", "id", "number", descending=[True, False, False])


def write_cursor(key: tuple[object, ...]) -> str:
    return base64.urlsafe_b64encode(to_json(key)).decode()


def read_cursor(cursor: str, kind: TypeAdapter[Key]) -> Key:
    try:
        return kind.validate_json(base64.urlsafe_b64decode(cursor))
    except ValueError as error:
        raise InputError("This cursor was not given by an earlier page. Start again without it.") from error
