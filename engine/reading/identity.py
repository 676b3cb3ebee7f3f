"""Which rows are the same review, within a file and from one file to the next."""

import hashlib

import polars as pl

from .table import EXTRA, REVIEW_SCHEMA

SHORT_TEXT = 80


def digests(table: pl.DataFrame, columns: list[pl.Expr]) -> list[bytes]:
    """16 bytes for each row. Unlike polars' hash, these never change with a library's version."""
    joined = table.select(pl.concat_str(columns, separator="\x1f", ignore_nulls=True).cast(pl.Binary)).to_series()
    return [hashlib.sha256(row).digest()[:16] for row in joined.to_list()]


def labelled(names: list[str]) -> list[pl.Expr]:
    """Each cell behind its column's name, so that an empty column is the same as an absent one."""
    return [pl.lit(name.lower() + "=") + pl.col(name).cast(pl.String) for name in sorted(names, key=str.lower)]


class Identities:
    """For rows with no id: their content, and how many times the file has had it so far."""

    def __init__(self) -> None:
        self._seen: dict[bytes, int] = {}

    def fill(self, table: pl.DataFrame) -> pl.DataFrame:
        if not table["id"].has_nulls():
            return table
        rows = table["id"].is_null().arg_true()
        # Other columns, such as a count of likes, change between exports. They count only when little else does.
        anonymous = (
            pl.col("author").is_null() & pl.col("date").is_null() & (pl.col("text").str.len_chars() < SHORT_TEXT)
        )
        extras = labelled([name for name in table.columns if name.startswith(EXTRA)])
        content = [*labelled(REVIEW_SCHEMA.names()[1:]), *(pl.when(anonymous).then(extra) for extra in extras)]
        ids = []
        for digest in digests(table[rows], content):
            count = self._seen[digest] = self._seen.get(digest, 0) + 1
            ids.append(f"{digest[:10].hex()}-{count}")
        return table.with_columns(table["id"].clone().scatter(rows, ids))
