"""Delimited text that keeps every rule of CSV, which polars splits several times faster than the csv module does.

Polars reads a malformed row in its own way and does not say so. So it only gets blocks that a pattern has passed.
"""

from collections.abc import Iterator
from typing import TextIO

import polars as pl

from .. import limits

BLOCK_CHARACTERS = 8_000_000
_MOST_LINES = 1000


def _read_block(text: TextIO) -> str:
    """Some text, up to a line's end outside quotes if there is one nearby."""
    parts = [text.read(BLOCK_CHARACTERS), text.readline(BLOCK_CHARACTERS)]
    quotes, size = sum(part.count('"') for part in parts), sum(map(len, parts))
    while quotes % 2 and parts[-1] and len(parts) < _MOST_LINES and size < limits.MAX_ROW_CHARACTERS:
        parts.append(text.readline(BLOCK_CHARACTERS))
        quotes, size = quotes + parts[-1].count('"'), size + len(parts[-1])
    return "".join(parts)


def regular_blocks(text: TextIO, delimiter: str, width: int) -> Iterator[pl.DataFrame]:
    """Tables of rows with `width` cells, until a block has any other. The text stays at the start of that block,
    unless the caller asks for the next."""
    mark = pl.escape_regex(delimiter)
    cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{mark}]*)'
    pattern = rf"\A(?:(?:{cell}{mark}){{{width - 1}}}{cell}\r?\n)+\z"
    # With a header of our own, no block begins with bytes that polars would take for a compressed file's.
    header = delimiter.join(map(str, range(width)))
    while True:
        start = text.tell()
        block = _read_block(text)
        if not block.endswith("\n") and not text.read(1):
            block += "\n"
        end = text.tell()
        text.seek(start)
        data = f"{header}\n{block}".encode(errors="ignore")
        if len(block) > limits.MAX_ROW_CHARACTERS or not pl.Series([data]).cast(pl.String).str.contains(pattern).item():
            return
        yield pl.read_csv(data, separator=delimiter, infer_schema=False).fill_null("")
        text.seek(end)
