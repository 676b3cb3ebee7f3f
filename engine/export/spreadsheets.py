"""Tables as CSV and XLSX files in which users' text stays text."""

import io
import re
import unicodedata
from collections.abc import Mapping

import polars as pl
import polars.selectors as cs

from ..core.arrays import written
from ..core.errors import LimitError

FORMULA_START = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
XLSX_ROWS = 1_048_575
XLSX_CELL = 32_767


def to_csv(frame: pl.DataFrame) -> bytes:
    """UTF-8 with a byte order mark, which Excel needs. Text that would run as a formula gets an apostrophe first."""
    safe = _join_lists(frame).with_columns(cs.string().str.replace(FORMULA_START, "'${1}"))
    safe.columns = [re.sub(FORMULA_START, r"'\1", name) for name in safe.columns]
    return written(lambda file: safe.write_csv(file, include_bom=True))


def to_xlsx(sheets: Mapping[str, pl.DataFrame]) -> bytes:
    """One sheet per table. Text is stored as text, so it needs no apostrophe."""
    import xlsxwriter  # Slow to import, and no command that prints a report needs it.

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        bold, day = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd"})
        for title, frame in sheets.items():
            if frame.height > XLSX_ROWS:
                raise LimitError(f"A sheet holds {XLSX_ROWS:,} rows and this table has {frame.height:,}. Use CSV.")
            sheet = book.add_worksheet(_slug(title)[:31] or None)
            sheet.freeze_panes(1, 0)
            # Even with strings_to_formulas off, the generic writer takes "{=...}" for a formula.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            for place, column in enumerate(_join_lists(frame)):
                cells, width = column, 12
                if column.dtype == pl.String:
                    cells = column.str.head(XLSX_CELL)
                    width = max(cells.head(100).fill_null("").str.len_chars(), default=0)
                sheet.set_column(place, place, min(60, max(width, len(column.name)) + 2))
                sheet.write_string(0, place, column.name, bold)
                sheet.write_column(1, place, cells.to_list(), day if column.dtype == pl.Date else None)
    return buffer.getvalue()


def file_name(*parts: str, suffix: str) -> str:
    """A name of ASCII letters, digits and hyphens, safe in a path, a header and a shell."""
    return f"{_slug(' '.join(parts))[:100] or 'whystars'}.{suffix}"


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain.lower()).strip("-")


def _join_lists(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        cs.list().cast(pl.List(pl.String)).list.join(", "), (cs.categorical() | cs.enum()).cast(pl.String)
    )
