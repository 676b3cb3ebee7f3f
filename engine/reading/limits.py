"""How much the reader takes. Past a limit it refuses at once, and names the limit."""

from ..core.errors import LimitError

MAX_BYTES = 2 * 1024**3
MAX_EXPANSION = 200
FREE_BYTES = 256 * 1024**2
"""A file may unpack to this size however small it was."""
MAX_COLUMNS = 500
MAX_DEPTH = 20
MAX_CHARACTERS = 100_000
"""In one review's text."""
MAX_ROWS = 5_000_000
MAX_REVIEWS = 20_000_000
"""In a dataset."""
MAX_ROW_CHARACTERS = 16_000_000
MAX_DOCUMENT_CHARACTERS = 256_000_000
MAX_WORKBOOK_CELLS = 30_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError("The file holds more than the limit of 2 GB, uncompressed. Split it into smaller files.")


def check_unpacked(size: int, packed: int, remedy: str = "Unpack it first") -> None:
    """Refuse a decompression bomb early. Reviews compress about fourfold, and a bomb about a thousandfold."""
    check_bytes(size)
    if size > max(FREE_BYTES, MAX_EXPANSION * packed):
        raise LimitError(
            f"The file unpacks to more than the limit of {MAX_EXPANSION} times its size. "
            f"{remedy}: the limit is then 2 GB."
        )


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise LimitError(f"The file has more than the limit of {MAX_COLUMNS} columns. Export fewer of them.")


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise LimitError(f"The file has more than the limit of {MAX_ROWS:,} rows. Split it into smaller files.")


def check_row_length(characters: int, row: int) -> None:
    if characters > MAX_ROW_CHARACTERS:
        raise LimitError(
            f"Row {row} is longer than the limit of {MAX_ROW_CHARACTERS:,} characters. Write one review to a row."
        )


def too_deep() -> LimitError:
    return LimitError(f"The JSON is nested deeper than the limit of {MAX_DEPTH} levels. Export it flatter.")
