"""A file's cells as text, in batches that wait on disk once they outgrow memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from ..core.scratch import Scratch, StoredFrame
from . import limits
from .cells import nulls
from .choices import Preview

BATCH_ROWS = 10_000
BATCH_CHARACTERS = 16_000_000
HELD_BYTES = 128_000_000
SAMPLE_ROWS = 2000
SAMPLE_RUN = 50

_BYTES = pl.all().str.len_bytes().cast(pl.Int64).sum()
_WITHOUT_NUL = pl.all().str.replace_all("\0", "", literal=True)
_HAS_NUL = pl.any_horizontal(pl.all().str.contains("\0", literal=True).any())
_TRIMMED = pl.all().str.strip_chars().replace("", None)

Cells = Sequence[str | None]


@dataclass(frozen=True)
class Batch:
    rows: pl.Series
    """Each row's number, as a user would count it in the file."""
    faults: pl.Series
    """Why a row cannot be read, or null."""
    cells: pl.DataFrame


def cell_text(value: object) -> str | None:
    """A typed value, spelled as a clean CSV file would spell it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def strings(values: Cells, name: str = "") -> pl.Series:
    try:
        return pl.Series(name, values, pl.String)
    except (UnicodeEncodeError, TypeError):  # JSON can hold half of a surrogate pair, which UTF-8 cannot
        return pl.Series(name, [value and value.encode(errors="ignore").decode() for value in values], pl.String)


def tidy_name(name: object) -> str:
    """A column's name on one line. A leading ^ is dropped, since polars would read the name as a pattern."""
    return re.sub(r"[\s\x00-\x1f\ufeff\u200b\ud800-\udfff]+", " ", str(name)).strip().lstrip("^")


def unique_names(names: Iterable[object]) -> list[str]:
    """Tidy names, number the repeated ones, and call a blank one after its position."""
    taken: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = tidy_name(given) or f"column {position}"
        while name in taken:
            name = f"{name} ({position})"
        taken[name] = None
    return list(taken)


class Sheet:
    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.names: list[str] = []
        self.captions: dict[str, str] = {}
        """What further header rows say about a column, such as a survey's question."""
        self.notes: list[str] = []
        self.height = 0
        self._size = 0
        self._batches: list[tuple[pl.Series, pl.Series, pl.DataFrame | StoredFrame]] = []

    def add(self, rows: Sequence[int], faults: Cells, columns: Iterable[pl.Series]) -> None:
        """Append rows. A cell loses its outer spaces, and an empty one becomes null."""
        cells = pl.DataFrame(list(columns))
        self.names = list(dict.fromkeys([*self.names, *cells.columns]))
        self.height += len(rows)
        self._size += sum(cells.select(_BYTES).row(0)) if cells.width else 0
        limits.check_columns(len(self.names))
        limits.check_rows(self.height)
        limits.check_bytes(self._size)
        if cells.width and cells.select(_HAS_NUL).item():
            cells = cells.select(_WITHOUT_NUL)
        cells = cells.select(_TRIMMED)
        stored: pl.DataFrame | StoredFrame = cells
        if cells.width and self._size + 16 * self.height * len(self.names) > HELD_BYTES:
            stored = self.scratch.store(cells)
        self._batches.append((pl.Series("row", rows, pl.Int64), strings(faults, "reason"), stored))

    def batches(self, names: Sequence[str] | None = None) -> Iterator[Batch]:
        wanted = self.names if names is None else names
        for rows, faults, stored in self._batches:
            held = set(stored.columns)
            columns = [stored.get_column(name) if name in held else nulls(len(rows)).alias(name) for name in wanted]
            yield Batch(rows, faults, pl.DataFrame(columns))

    def column(self, name: str) -> pl.DataFrame:
        """A whole column as `row` and `cell`, without empty cells and unreadable rows."""
        parts = (
            pl.DataFrame({"row": batch.rows, "cell": batch.cells.to_series()}).filter(batch.faults.is_null())
            for batch in self.batches([name])
        )
        return pl.concat(parts).drop_nulls()

    @cached_property
    def sample(self) -> pl.DataFrame:
        """Runs of neighbouring rows, from all through the file."""
        every = -(-self.height // SAMPLE_ROWS)
        parts, start = [], 0
        for batch in self.batches():
            runs = np.arange(start, start + len(batch.rows)) // SAMPLE_RUN
            start += len(batch.rows)
            picked = np.flatnonzero((runs % every == 0) & batch.faults.is_null().to_numpy())
            # Cells are copied through Python, since a filtered column would keep its whole batch in memory.
            columns = (strings([cell and cell[:2000] for cell in c.gather(picked)], c.name) for c in batch.cells)
            parts.append(pl.DataFrame(list(columns)))
        return pl.concat(parts)

    def preview(self) -> Preview:
        rows = [[cell and cell[:200] for cell in row] for row in self.sample.head(8).rows()]
        return Preview(columns=self.names, rows=rows)
