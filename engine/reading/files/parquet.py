"""A Parquet file's size once unpacked. polars does not report it, and would unpack a bomb to find out.

The size is in the file's footer, a `FileMetaData` structure in Thrift's compact protocol.
"""

import io
from typing import IO, Any

# Thrift's type codes
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = *range(1, 11), 12
# Parquet's field numbers
_ROW_GROUPS, _COLUMN_CHUNKS, _COLUMN_METADATA, _UNCOMPRESSED_SIZE = 4, 1, 3, 6


def unpacked_size(file: IO[bytes]) -> int:
    """In bytes. Raises ValueError if the footer is damaged."""
    try:
        file.seek(-8, io.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        file.seek(-8 - length, io.SEEK_END)
        groups = _read_struct(io.BytesIO(file.read(length)))[_ROW_GROUPS]
        chunks = (chunk for group in groups for chunk in group[_COLUMN_CHUNKS])
        return sum(abs(chunk[_COLUMN_METADATA][_UNCOMPRESSED_SIZE]) for chunk in chunks)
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
