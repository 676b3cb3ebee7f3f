"""Which rows are the same review. The hashes are stored, so what goes into them must never change."""

import hashlib
from collections.abc import Sequence
from datetime import date

import polars as pl

from .precision import PRECISION, without_estimates
from .table import EXTRA, HAS_TEXT, REVIEW_SCHEMA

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
IS_NAMED = ~pl.col("author").str.contains(_NOBODY).fill_null(True)
_WRITTEN_ONCE = (IS_NAMED & pl.col("date").is_not_null()) | (pl.col("author").is_not_null() & ~_IS_SHORT)
DISTINCTIVE = pl.when(HAS_TEXT).then(~SHORT_AND_ANONYMOUS).otherwise(IS_NAMED)
"""Rows that are unlikely to look like another review by chance."""
_Content = bytes | tuple[bytes, date]
"""A row's digest, with its date if that is estimated."""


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
        self._rows: list[_Content] = []
        self._first_row: dict[_Content, int] = {}
        """Of each content that is written only once."""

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
        start, repeats, own = len(self._rows), [], digests(rows, content)
        self._rows += [(digest, day) if day else digest for digest, day in zip(own, estimates, strict=True)]
        for row, once in enumerate(rows.with_columns(days).select(_WRITTEN_ONCE).to_series(), start):
            if once and self._first_row.setdefault(self._rows[row], row) < row:
                repeats.append(row)
        # A bare rating looks like many others. It is a repeat only as part of a repeated page.
        is_bare = (rows["text"] == "").to_list() if repeats else []
        left_out = {*repeats, *(row for row in self._repeated_runs(repeats, start) if is_bare[row - start])}
        for row, digest in enumerate(own, start):
            copy = self._copies[digest] = self._copies.get(digest, 0) + (row not in left_out)
            ids.append(None if row in left_out else f"{digest[:10].hex()}-{copy}")
        return table.with_columns(table["id"].clone().scatter(positions, pl.Series(ids, dtype=pl.String)))

    def _repeated_runs(self, repeats: list[int], start: int) -> set[int]:
        """The rows from `start` on that lie around these repeats, and follow the rows around their first copies."""
        found: set[int] = set()
        for repeat in repeats:
            distance = repeat - self._first_row[self._rows[repeat]]
            for outward in (range(repeat - 1, max(start, distance) - 1, -1), range(repeat, len(self._rows))):
                for row in outward:
                    if row in found or self._rows[row] != self._rows[row - distance]:
                        break
                    found.add(row)
        return found
