"""Delimited text that keeps every rule of CSV, which polars splits several times faster than the csv module does.

Polars reads a malformed row in its own way and does not say so. So it only gets blocks that a pattern has passed.
"""

import codecs
import re
from collections.abc import Iterator
from typing import BinaryIO, TextIO

import polars as pl

from .. import limits

BLOCK_BYTES = 8_000_000
_MOST_LINES = 1000
_KEEPS_ASCII = re.compile(r"utf-8|cp125|cp9|iso8859|gb|big5|euc|shift")
"""Encodings in which the bytes of a quote and of a line's end are never part of another character."""


def _read_block(file: BinaryIO) -> bytes:
    """Some bytes, up to a line's end outside quotes if there is one nearby."""
    parts = [file.read(BLOCK_BYTES), file.readline(BLOCK_BYTES)]
    quotes, size = sum(part.count(b'"') for part in parts), sum(map(len, parts))
    while quotes % 2 and parts[-1] and len(parts) < _MOST_LINES and size < limits.MAX_ROW_CHARACTERS:
        parts.append(file.readline(BLOCK_BYTES))
        quotes, size = quotes + parts[-1].count(b'"'), size + len(parts[-1])
    return b"".join(parts)


def regular_blocks(text: TextIO, delimiter: str, width: int) -> Iterator[pl.DataFrame]:
    """Tables of the text's first rows, for as long as whole blocks have only well-formed rows of `width` cells.

    The text is left at the start of the block that failed, or of the last table if the caller asks for no more.
    """
    encoding, mark = codecs.lookup(text.encoding).name, pl.escape_regex(delimiter)
    cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{mark}]*)'
    pattern = rf"\A(?:(?:{cell}{mark}){{{width - 1}}}{cell}\r?\n)+\z"
    # With a header of our own, no block begins with bytes that polars would take for a compressed file's.
    header = delimiter.join(map(str, range(width))).encode() + b"\n"
    text.seek(start := 0)
    while _KEEPS_ASCII.match(encoding):
        block = _read_block(text.buffer)
        size, ending = len(block), b"" if block.endswith(b"\n") or text.buffer.read(1) else b"\n"
        text.seek(start)
        if not encoding.startswith("utf-8"):
            block = block.decode(encoding).encode() if block.endswith(b"\n") or ending else b""
        data = b"".join([header, block if start else block.removeprefix(codecs.BOM_UTF8), ending])
        try:
            is_regular = pl.Series([data]).cast(pl.String).str.contains(pattern).item()
        except pl.exceptions.PolarsError:  # It is not UTF-8, as reading it row by row will show.
            return
        if not (block and is_regular) or size > limits.MAX_ROW_CHARACTERS:
            return
        yield pl.read_csv(data, separator=delimiter, infer_schema=False).fill_null("")
        text.seek(start := start + size)
