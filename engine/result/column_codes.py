"""Numbers for the values of a review table's columns. Most reports group by them, so each is worked out once."""

import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.mapped import mapped_array
from ..stats.pooling import codes

Codes = tuple[Array, list[Any]]
MOST_KEPT_VALUES = 200_000
"""A column with more, such as the authors of millions of reviews, would keep too much memory."""


@dataclass
class _Known:
    columns: dict[str, Codes] = field(default_factory=dict)
    source: tuple["weakref.ref[pl.DataFrame]", Array] | None = None
    """A table that this one was filtered from, and its rows there."""


_known: dict[int, _Known] = {}
"""By the `id` of a table, since tables cannot be hashed. An entry goes when its table does."""


def column_codes(table: pl.DataFrame, column: str) -> Codes:
    """`codes(table[column])`. The result is shared between callers, so change neither it nor the table."""
    if not table[column].count():
        return np.full(table.height, -1), []
    known = _known_of(table)
    if found := known.columns.get(column):
        return found
    numbers, values = _from_source(known, column) or codes(table[column])
    if len(values) <= MOST_KEPT_VALUES:
        known.columns[column] = mapped_array(numbers), values
    return numbers, values


def note_source(table: pl.DataFrame, source: pl.DataFrame, rows: Array) -> None:
    """Record that `table` is `source[rows]`, so that its codes can be taken from those of the source."""
    _known_of(table).source = weakref.ref(source), rows


def _known_of(table: pl.DataFrame) -> _Known:
    if id(table) not in _known:
        weakref.finalize(table, _known.pop, id(table), None)
    return _known.setdefault(id(table), _Known())


def _from_source(known: _Known, column: str) -> Codes | None:
    if known.source is None or (source := known.source[0]()) is None:
        return None
    numbers, values = column_codes(source, column)
    numbers = numbers.take(known.source[1])
    is_used = np.zeros(len(values) + 1, bool)
    is_used[numbers] = True
    used = np.flatnonzero(is_used[:-1])
    if len(used) == len(values):
        return numbers, values
    return np.append(np.cumsum(is_used[:-1]) - 1, -1)[numbers], [values[at] for at in used.tolist()]
