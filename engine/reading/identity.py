"""Which rows are the same review. The hashes are stored, so what goes into them must never change."""

import hashlib
from collections.abc import Sequence
from datetime import date

import polars as pl

from .precision import PRECISION, without_estimates
from .table import EXTRA, REVIEW_SCHEMA

SHORT_TEXT = 80
CONTENT = REVIEW_SCHEMA.names()[1:]
"""The columns that say which review a row is, when it has no id."""
AS_WRITTEN = "as_written"
"""A column with the text before it was cleaned. That is the text by which a review is known."""
GENERATED_ID = r"^[0-9a-f]{20}-\d+$"
"""The id of a row that came without one: a hash of its content, and which copy of that content it is."""

_IS_SHORT = pl.col("text").str.len_chars() < SHORT_TEXT
SHORT_AND_ANONYMOUS = pl.col("author").is_null() & pl.col("date").is_null() & _IS_SHORT
"""Rows such as a bare "Great!", which two people can well write alike."""
_NOBODY = r"(?i)^(an? )?(anon\w*|unknown|(\w+ ){0,2}(guest|customer|buyer|user|member|travell?er|patient))$"
_IS_NAMED = ~pl.col("author").str.contains(_NOBODY).fill_null(True)
_WRITTEN_ONCE = (_IS_NAMED & pl.col("date").is_not_null()) | (pl.col("author").is_not_null() & ~_IS_SHORT)


def digests(table: pl.DataFrame, columns: list[pl.Expr]) -> list[bytes]:
    """16 bytes for each row. Unlike polars' hash, these never change with a library's version."""
    joined = table.select(pl.concat_str(columns, separator="\x1f", ignore_nulls=True).cast(pl.Binary)).to_series()
    return [hashlib.sha256(row).digest()[:16] for row in joined.to_list()]


def labelled(names: Sequence[str]) -> list[pl.Expr]:
    """Each cell as `name=value`, or null if it is empty. An empty column then hashes as an absent one does."""
    return [pl.lit(name.lower() + "=") + pl.col(name).cast(pl.String) for name in sorted(names, key=str.lower)]


def hash_rows(table: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    """A 64-bit hash of the named columns, for each row."""
    packed = b"".join(digests(table, labelled(names)))
    return pl.Series(memoryview(packed).cast("q")[::2].tolist(), dtype=pl.Int64)


def as_written(table: pl.DataFrame) -> pl.DataFrame:
    """The table as a review is known by: with its whole text, and with no date that was only estimated."""
    return without_estimates(table).with_columns(text=AS_WRITTEN)


class Identities:
    """Gives an id to each row of a file that has none, a batch at a time."""

    def __init__(self) -> None:
        self._copies: dict[bytes, int] = {}
        self._estimated: set[tuple[bytes, date]] = set()

    def fill(self, table: pl.DataFrame) -> pl.DataFrame:
        """A row that repeats an earlier one, as a scraper's repeated pages do, is left with no id."""
        if not table["id"].has_nulls():
            return table
        positions = table["id"].is_null().arg_true()
        rows = as_written(table)[positions]
        # Other columns, such as a count of likes, change between exports. They count only when little else does.
        extras = labelled([name for name in table.columns if name.startswith(EXTRA) and name != PRECISION])
        content = [*labelled(CONTENT), *(pl.when(SHORT_AND_ANONYMOUS).then(extra) for extra in extras)]
        ids: list[str | None] = []
        # Within one file an estimated date does tell reviews apart.
        days = table["date"][positions]
        estimates = days.set(rows["date"].is_not_null(), None).to_list()
        written_once = rows.with_columns(days).select(_WRITTEN_ONCE).to_series()
        for digest, once, estimate in zip(digests(rows, content), written_once, estimates, strict=True):
            copy = self._copies.get(digest, 0) + 1
            if once and ((digest, estimate) in self._estimated if estimate else copy > 1):
                ids.append(None)
                continue
            if estimate:
                self._estimated.add((digest, estimate))
            self._copies[digest] = copy
            ids.append(f"{digest[:10].hex()}-{copy}")
        return table.with_columns(table["id"].clone().scatter(positions, pl.Series(ids, dtype=pl.String)))
