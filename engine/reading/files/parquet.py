"""A Parquet file's size once unpacked. polars does not report it, and would unpack a bomb to find out.

The size is in the file's footer, a `FileMetaData` structure in Thrift's compact protocol.
"""

import io
from collections.abc import Iterator
from typing import IO, Any

import polars as pl

# Thrift's type codes
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = *range(1, 11), 12
# Parquet's field numbers
_ROW_GROUPS, _COLUMN_CHUNKS, _COLUMN_METADATA, _VALUE_COUNT, _UNCOMPRESSED_SIZE = 4, 1, 3, 5, 6


def unpacked_size(file: IO[bytes]) -> int:
    """In bytes, with each dictionary's texts counted once. Raises ValueError if the footer is damaged."""
    return _total(file, _UNCOMPRESSED_SIZE)


def value_count(file: IO[bytes]) -> int:
    """The cells of all columns, and the items of lists. A run of equal values takes almost no room in the file."""
    return _total(file, _VALUE_COUNT)


def text_sizes(frame: pl.LazyFrame) -> Iterator[int]:
    """The bytes of each column of text, with every repeat counted.

    Cells that repeat a dictionary's text share it in memory, so measuring them is cheap where cleaning them is not.
    """
    for at, dtype in enumerate(frame.collect_schema().dtypes()):
        for sizes in _sizes(pl.nth(at), dtype):
            yield frame.select(sizes.cast(pl.Int64).sum()).collect(engine="streaming").item()


def _sizes(cells: pl.Expr, dtype: object) -> Iterator[pl.Expr]:
    if isinstance(dtype, pl.List | pl.Array):
        yield from _sizes(cells.explode(), dtype.inner)
    elif isinstance(dtype, pl.Struct):
        for at, field in enumerate(dtype.fields):
            yield from _sizes(cells.struct[at], field.dtype)
    elif dtype in (pl.Categorical, pl.Enum):
        yield cells.cat.len_bytes()
    elif dtype in (pl.String, pl.Binary):
        yield cells.cast(pl.Binary).bin.size()


def _total(file: IO[bytes], field: int) -> int:
    """The sum of one field of every column chunk's metadata."""
    try:
        file.seek(-8, io.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        file.seek(-8 - length, io.SEEK_END)
        groups = _read_struct(io.BytesIO(file.read(length)))[_ROW_GROUPS]
        chunks = (chunk for group in groups for chunk in group[_COLUMN_CHUNKS])
        return sum(abs(chunk[_COLUMN_METADATA][field]) for chunk in chunks)
    except (OSError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError("the footer cannot be read") from error


def _read_unsigned(data: IO[bytes]) -> int:
    """Seven bits to a byte, lowest first. The eighth bit says that more follow."""
    number = 0
    for shift in range(0, 70, 7):
        byte = data.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError("a number has more than 64 bits")


def _read_struct(data: IO[bytes]) -> dict[int, Any]:
    """The fields by number. A field's header has the step from the last number, and the type."""
    fields, number = {}, 0
    while header := data.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else _read_value(data, _I16)
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _read_value(data, kind)
    return fields


def _read_value(data: IO[bytes], kind: int) -> Any:
    if kind in (_TRUE, _FALSE, _BYTE):
        return data.read(1)[0]
    if kind in (_I16, _I32, _I64):
        half, negative = divmod(_read_unsigned(data), 2)
        return ~half if negative else half
    if kind in (_DOUBLE, _BINARY):  # the value is not needed, but indexing raises if it runs past the footer
        length = 8 if kind == _DOUBLE else _read_unsigned(data)
        return data.read(length)[length - 1] if length else None
    if kind in (_LIST, _SET):
        count, item_kind = divmod(data.read(1)[0], 16)
        return [_read_value(data, item_kind) for _ in range(_read_unsigned(data) if count == 15 else count)]
    if kind == _STRUCT:
        return _read_struct(data)
    raise ValueError(f"Parquet does not use the Thrift type {kind}")
