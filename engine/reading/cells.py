"""Cleaning of text and numbers, a column at a time."""

import html
import re
import unicodedata
from collections.abc import Mapping

import polars as pl

MISSING = frozenset({
    "n/a", "na", "n.a.", "n.a", "n/a.", "#n/a", "<na>", "nan", "nat", "null", "(null)", "nil", "none", "\\n",
    "undefined", "-", "--", "---", "–", "—", ".", "..", "...", "…", "?", "(blank)", "(empty)", "#value!", "#ref!",
    "#name?",
})  # fmt: skip
"""What people and programs write in a cell that has no value."""
_NO_TEXT = MISSING | {
    "no negative", "no positive", "no comment", "no comments", "no comment.", "no review", "no review text", "no text",
    "```", "no title", "none.", "not applicable", "[deleted]", "[removed]", "(no comment)", "k.a.", "kein kommentar",
    "sin comentarios", "pas de commentaire", "there are no comments available for this review",
    "the user didn't write a review, and has left just a rating.",
}  # fmt: skip
_ENTITY = r"&(?:amp;)*(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_BREAK = r"(?i)(?:_x000D_)?\r\n?|_x000D_|[ \t]*(?:</?br ?/?>|</p>\s*<p>|</?p>)[ \t]*"
_DECIMAL_COMMA = r",(?:\d{1,2}|\d{4,})$|^-?0,|\.\d{3},"


_CELL = pl.first()
_TIDY = _CELL.str.replace_all("\u00a0", " ", literal=True).str.replace_all(_BREAK, "\n").str.strip_chars()
_CODED = _ENTITY + r"|[\u0300-\u036f]"
_BEYOND_ASCII = _CELL.str.len_bytes() > _CELL.str.len_chars()
_UNTIDY = (
    _CELL.str.contains(r"[&<\r]")
    | _CELL.str.contains("_x000|_X000")
    | pl.when(_BEYOND_ASCII).then(_CELL).str.contains(r"[\u00a0\u0300-\u036f]")
)
"""Whether a cell may need more than a trim. The three searches together are far quicker than one for all."""


def _unless(placeholders: frozenset[str]) -> pl.Expr:
    return pl.when(~_CELL.str.head(64).str.to_lowercase().is_in([*placeholders, ""])).then(_CELL)


_VALUE, _TEXT, _LONE_TEXT = map(_unless, (MISSING, _NO_TEXT, _NO_TEXT - {"none", "none."}))


def _apply(cells: pl.Series, step: pl.Expr) -> pl.Series:
    return _select(cells, step).to_series().alias(cells.name) if cells.count() else cells


def _select(cells: pl.Series, *results: pl.Expr) -> pl.DataFrame:
    """One plain polars query, since for a small batch starting a query costs more than running it."""
    query = cells.to_frame("cell").lazy().select(results)
    return query.collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())


def beyond_ascii(cells: pl.Series) -> pl.Series:
    """The positions of the cells that have a character which is not ASCII."""
    return _apply(cells, _BEYOND_ASCII).arg_true() if cells.count() else pl.Series(dtype=pl.UInt32)


def without_placeholders(cells: pl.Series) -> pl.Series:
    return _apply(cells, _VALUE)


def _unescape(text: str) -> str:
    text = re.sub(_ENTITY, lambda entity: html.unescape(re.sub("&(amp;)+", "&", entity[0])), text)
    return unicodedata.normalize("NFC", text)


def _decoded(cells: pl.Series) -> pl.Series:
    rows = cells.str.contains(_CODED).arg_true()
    return cells.clone().scatter(rows, [_unescape(text) for text in cells.gather(rows)]) if len(rows) else cells


def plain_text(cells: pl.Series) -> pl.Series:
    """Resolve HTML entities, compose accents, and give every kind of line break one spelling."""
    if not cells.count():
        return cells
    trimmed, untidy = _select(cells, _CELL.str.strip_chars(), _UNTIDY.alias("untidy"))
    if untidy.any():
        rows = untidy.arg_true()
        trimmed.scatter(rows, _apply(_decoded(cells.gather(rows)), _TIDY))
    return trimmed.alias(cells.name)


def read_label(cells: pl.Series) -> pl.Series:
    """An id or a name, or null."""
    return _apply(plain_text(cells), _VALUE)


def read_text(cells: pl.Series, *, alone: bool = False) -> pl.Series:
    """What a reviewer wrote, or null. "None" counts as text only if this column is `alone` in holding text."""
    return _apply(plain_text(cells), _LONE_TEXT if alone else _TEXT)


def has_decimal_commas(cells: pl.Series) -> bool:
    """Whether the column holds only numbers, some with a comma that cannot be grouping thousands."""
    cells = without_placeholders(cells).drop_nulls()
    return bool(cells.str.contains(r"^-?\d+(?:,\d+)?$").all() and cells.str.contains(_DECIMAL_COMMA).any())


def read_numbers(cells: pl.Series) -> pl.Series:
    """Finite numbers, or null. The whole column decides whether a comma marks decimals or thousands."""
    bare = cells.cast(pl.String).str.replace_all(r"[\s$€£%']", "").str.replace("−", "-")
    if bare.str.contains(_DECIMAL_COMMA).any():
        bare = bare.str.replace_all(r"\.(\d{3})\b", "$1").str.replace(",", ".")
    numbers = bare.str.replace_all(",", "").cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def are_row_numbers(ids: pl.Series) -> bool:
    """Whether distinct ids count up from 0 or 1, as 1, 2, 3 and R001, R002 do. Some rows may have been removed."""
    numbers = ids.str.extract(r"^\D*(\d{1,9})$").cast(pl.Int64, strict=False).sort()
    return bool(len(numbers) and not numbers.null_count() and numbers[0] <= 1 and numbers[-1] <= 2 * len(numbers))


def nulls(count: int, dtype: type[pl.DataType] = pl.String) -> pl.Series:
    return pl.Series("", [None], dtype).new_from_index(0, count)


def translate(cells: pl.Series, meanings: Mapping[str, object], dtype: type[pl.DataType]) -> pl.Series:
    """Each cell's meaning, or null."""
    if not meanings:
        return nulls(len(cells), dtype).alias(cells.name)
    spellings, values = pl.Series(list(meanings), dtype=pl.String), pl.Series(list(meanings.values()), dtype=dtype)
    return cells.replace_strict(spellings, values, default=None, return_dtype=dtype)


def describe_rows(column: pl.DataFrame) -> str:
    """Where some cells are, for a message. `column` has `row` and `cell`, and is not empty."""
    row, cell = column["row"][0], column["cell"][0]
    more = f", and {column.height - 1:,} more" if column.height > 1 else ""
    return f"row {row} has {cell[:40]!r}{more}"
