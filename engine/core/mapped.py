"""Large arrays and tables are kept in scratch files that are mapped into memory, so that no process has to hold them.

The operating system reads the pages that are used, and drops them when memory is short. A file goes when its last
array does. It is written before it is mapped, so that a full disk raises an error and does not kill the process.
"""

import mmap
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

import numpy as np
import polars as pl

from .arrays import Array
from .scratch import MOST_IN_MEMORY, scratch_file

BYTES_PER_STRING = 16
"""In the column itself, where each string has its length and its place."""


def _contents(file: IO[bytes]) -> memoryview:
    """What has been written to a scratch file, which is then closed. A change to the view stays in this process."""
    with file:
        if (size := file.tell()) > MOST_IN_MEMORY:
            return memoryview(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY))
        file.seek(0)
        return memoryview(bytearray(file.read()))


class GrowingArray:
    """Blocks of rows, joined as they come."""

    def __init__(self) -> None:
        self._file, self._rows, self._empty = scratch_file(), 0, np.empty(0)

    def append(self, block: Array) -> None:
        self._file.write(np.ascontiguousarray(block).reshape(-1).view(np.uint8).data)
        self._rows, self._empty = self._rows + len(block), np.empty_like(block[:0])

    def finish(self) -> Array:
        return np.frombuffer(_contents(self._file), self._empty.dtype).reshape(self._rows, *self._empty.shape[1:])


class GrowingNumbers:
    """The same for a table of numbers with no nulls. Each of its columns ends as one chunk."""

    def __init__(self, schema: pl.Schema) -> None:
        self._schema, self._columns = schema, {name: GrowingArray() for name in schema}
        self.append(schema.to_frame())

    def append(self, block: pl.DataFrame) -> None:
        for name, column in self._columns.items():
            column.append(block[name].cast(self._schema[name]).to_numpy())

    def finish(self) -> pl.DataFrame:
        return pl.DataFrame({name: column.finish() for name, column in self._columns.items()}, self._schema)


def mapped_array(array: Array) -> Array:
    if array.nbytes <= MOST_IN_MEMORY:
        return array
    copy = GrowingArray()
    copy.append(array)
    return copy.finish()


def mapped_table(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Each column as one chunk. Given lazily, only one is in memory at a time. Strings stay where they are."""
    return pl.DataFrame([_mapped_column(column.rechunk()) for column in columns])


def in_one_chunk(table: pl.DataFrame) -> pl.DataFrame:
    """As `rechunk`, but a large column that has to be copied is mapped."""
    return pl.DataFrame([_mapped_column(column.rechunk()) if column.n_chunks() > 1 else column for column in table])


def mapped_rows(table: pl.DataFrame, rows: pl.Series | Array) -> pl.DataFrame:
    # Gathering from many chunks would copy the strings.
    return mapped_table(column.rechunk().gather(rows) for column in table)


def mapped_filter(table: pl.DataFrame, mask: pl.Series | Array) -> pl.DataFrame:
    """The rows where the mask is true. If that is all of them, nothing is copied."""
    rows = pl.Series(mask, dtype=pl.Boolean).arg_true()
    return table if len(rows) == table.height else mapped_rows(table, rows)


def _mapped_column(column: pl.Series) -> pl.Series:
    if len(column) * BYTES_PER_STRING <= MOST_IN_MEMORY:
        return column
    import pyarrow  # Slow to import, and only large tables need it.

    array = column.to_arrow(compat_level=pl.CompatLevel.newest())
    nulls, values, *strings = array.buffers()
    buffers = [nulls, pyarrow.py_buffer(mapped_array(np.frombuffer(values, np.uint8))), *strings]
    return pl.Series(column.name, pyarrow.Array.from_buffers(array.type, len(array), buffers, offset=array.offset))


def joined_table(blocks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """At least one block of any table, as one table.

    Once it is rechunked, a sort, filter or join copies its numbers and the places of its strings, but not the strings.
    """
    first, size, rest = [], 0.0, iter(blocks)
    for block in rest:
        first.append(block)
        if (size := size + block.estimated_size()) > MOST_IN_MEMORY:
            return pl.concat(_mapped_blocks(chain(first, rest)), rechunk=False)
    return pl.concat(first, rechunk=False)


def _mapped_blocks(blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    import pyarrow  # polars would copy what it reads.

    file, spans = scratch_file(), []
    for block in blocks:
        start = file.tell()
        file.write(block.write_ipc_stream(None, compat_level=pl.CompatLevel.newest()).getbuffer())
        spans.append(slice(start, file.tell()))
    data = pyarrow.py_buffer(_contents(file))
    return (pl.DataFrame(pyarrow.ipc.open_stream(data[span])) for span in spans)
