"""Open whatever a user hands over. A file's kind is told from its first bytes, never from its name."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import polars as pl

from ...core.errors import InputError
from ...core.scratch import Scratch
from .. import limits
from ..sheet import Sheet
from .frames import load_frame, load_pandas, load_parquet
from .plain_text import load_text
from .records import load_records, unwrap
from .rows import load_rows
from .unpacking import magic_of, rereadable, size_of, unpack
from .workbook import workbook_rows

_MAX_WRAPPERS = 3


@contextmanager
def open_sheet(source: Any, wanted: str | None = None, encoding: str | None = None) -> Iterator[Sheet]:
    """Load a path, an open binary file, a polars or pandas frame, or dicts. `wanted` picks one of several tables."""
    with Scratch() as scratch:
        sheet = Sheet(scratch)
        if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
            _load_file(sheet, source, wanted, encoding)
        elif isinstance(source, pl.DataFrame | pl.LazyFrame | pl.Series):
            load_frame(sheet, (source.to_frame("text") if isinstance(source, pl.Series) else source).lazy())
        elif hasattr(source, "itertuples"):
            load_pandas(sheet, source)
        elif isinstance(source, Iterable) and not isinstance(source, bytes):
            load_records(sheet, unwrap(source, wanted) if isinstance(source, Mapping) else source)
        else:
            raise InputError(f"Reviews cannot be read from a {type(source).__name__}. Give a path, a frame or dicts.")
        yield sheet


def read_table(source: Any) -> pl.DataFrame:
    """Any table, with every column as text. Empty cells are null."""
    with open_sheet(source) as sheet:
        parts = [pl.DataFrame(schema=dict.fromkeys(sheet.names, pl.String))]
        for batch in sheet.batches():
            for at in batch.faults.is_not_null().arg_true().head(1):
                raise InputError(f"Row {batch.rows[at]} cannot be read: {batch.faults[at]}. Correct the row.")
            parts.append(batch.cells)
        return pl.concat(parts)


def _load_file(sheet: Sheet, source: Any, wanted: str | None, encoding: str | None) -> None:
    try:
        file = rereadable(source, sheet.scratch)
        limits.check_bytes(size_of(file))
        for _ in range(_MAX_WRAPPERS + 1):
            inner = unpack(file, sheet.scratch, wanted, sheet.notes)
            if inner is None:
                _load_unpacked(sheet, file, wanted, encoding)
                return
            file = inner
        raise InputError(f"The file is compressed more than {_MAX_WRAPPERS} times over. Unpack it first.")
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"The compressed file is damaged or incomplete ({error}). Export it again.") from error
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{source} cannot be opened: {error.strerror}. Give the path of a file.") from error


def _load_unpacked(sheet: Sheet, file: IO[bytes], wanted: str | None, encoding: str | None) -> None:
    magic = magic_of(file)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        load_rows(sheet, workbook_rows(file, wanted, sheet.notes))
    elif magic == b"PAR1":
        load_parquet(sheet, file)
    else:
        load_text(sheet, file, wanted, encoding)
