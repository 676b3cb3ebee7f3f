"""Open whatever a user hands over. A file's kind is told from its first bytes, never from its name."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import IO, Any

import polars as pl

from ...core.errors import InputError
from .. import limits
from ..choices import ask
from ..scratch import Scratch
from ..sheet import BATCH_ROWS, Sheet, unique_names
from .delimited import load_delimited
from .parquet import text_sizes, unpacked_size, value_count
from .records import load_json, load_records, unwrap
from .rows import load_rows
from .workbook import check_workbook, workbook_rows

_FORMATS = "Use CSV, TSV, XLSX, JSON, JSON Lines or Parquet, or a gzip or zip of one."
_TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".parquet", ".gz"}
_NOT_A_TABLE = f"The file is not a table. {_FORMATS}"
_NAME_THE_ENCODING = "name its encoding with --encoding (encoding in the API), or save it as UTF-8"
_DETECTED_BYTES = 1 << 26
"""The most that chardet is given, since it holds its input in memory."""
_CELL_BYTES = 16
"""What polars needs for a cell of text, however short."""
_MAX_WRAPPERS = 3


@contextmanager
def open_sheet(source: Any, wanted: str | None = None, encoding: str | None = None) -> Iterator[Sheet]:
    """Load a path, an open binary file, a polars or pandas frame, or dicts. `wanted` picks one of several tables."""
    with Scratch() as scratch:
        sheet = Sheet(scratch)
        if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
            _load_file(sheet, source, wanted, encoding)
        elif isinstance(source, pl.DataFrame | pl.LazyFrame | pl.Series):
            _load_frame(sheet, (source.to_frame("text") if isinstance(source, pl.Series) else source).lazy())
        elif hasattr(source, "itertuples"):
            frame = source.reset_index() if any(source.index.names) else source
            rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
            names = unique_names(frame.columns)
            load_records(sheet, (dict(zip(names, row, strict=True)) for row in rows))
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


def _load_frame(sheet: Sheet, frame: pl.LazyFrame) -> None:
    schema = frame.collect_schema()
    limits.check_columns(len(schema))
    limits.check_rows(frame.select(pl.len()).collect().item())
    if coded := [at for at, dtype in enumerate(schema.values()) if dtype in (pl.Categorical, pl.Enum)]:
        sizes = frame.select(pl.nth(coded).cat.len_bytes().cast(pl.Int64).sum())
        limits.check_bytes(sum(sizes.collect().row(0)))
    batches = frame.collect_batches(chunk_size=BATCH_ROWS)
    if any(dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object) for dtype in schema.values()):
        load_records(sheet, (row for batch in batches for row in batch.iter_rows(named=True)))
        return
    names = sheet.names = unique_names(schema)
    for batch in batches:
        rows = range(sheet.height + 1, sheet.height + batch.height + 1)
        sheet.add(rows, [None] * batch.height, map(_as_text, batch, names))


def _as_text(column: pl.Series, name: str) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0").alias(name)
    return column.cast(pl.String).alias(name)


def _load_file(sheet: Sheet, source: Any, wanted: str | None, encoding: str | None) -> None:
    try:
        file = _open(source, sheet.scratch)
        limits.check_bytes(_size(file))
        for _ in range(_MAX_WRAPPERS + 1):
            inner = _unpack(file, sheet.scratch, wanted, sheet.notes)
            if inner is None:
                _load_plain(sheet, file, wanted, encoding)
                return
            file = inner
        raise InputError(f"The file is compressed more than {_MAX_WRAPPERS} times over. Unpack it first.")
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"The compressed file is damaged or incomplete ({error}). Export it again.") from error
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{source} cannot be opened: {error.strerror}. Give the path of a file.") from error


def _open(source: Any, scratch: Scratch) -> IO[bytes]:
    """The source as a file that can be read many times from its start. A pipe or any other stream is copied."""
    stream = source if hasattr(source, "read") else scratch.enter_context(Path(source).expanduser().open("rb"))
    on_disk = isinstance(getattr(stream, "raw", None), io.FileIO) and stream.seekable()
    return stream if on_disk and stream.tell() == 0 else _copy(stream, scratch)


def _copy(stream: IO[Any] | gzip.GzipFile, scratch: Scratch, packed: int = limits.MAX_BYTES) -> IO[bytes]:
    file = scratch.new_file()
    while chunk := stream.read(1 << 20):
        file.write(chunk.encode() if isinstance(chunk, str) else chunk)
        limits.check_unpacked(file.tell(), packed)
    return file


def _size(file: IO[bytes]) -> int:
    return file.seek(0, io.SEEK_END)


def _magic(file: IO[bytes]) -> bytes:
    """The first four bytes. The file is left at its start."""
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    return magic


def _unpack(file: IO[bytes], scratch: Scratch, wanted: str | None, notes: list[str]) -> IO[bytes] | None:
    """The file inside a gzip or zip. None for any other file."""
    packed, magic = _size(file), _magic(file)
    if magic.startswith(b"\x1f\x8b"):
        with gzip.open(file) as stream:
            return _copy(stream, scratch, packed)
    if magic not in (b"PK\x03\x04", b"PK\x05\x06"):
        return None
    with zipfile.ZipFile(file) as archive:
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()), packed)
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise InputError("The zip has a password. Unpack it first.")
        if "xl/workbook.xml" in archive.namelist():
            check_workbook(archive)
            return None
        if {"mimetype", "[Content_Types].xml"} & set(archive.namelist()):
            raise InputError(f"The file is a kind of document that cannot be read. {_FORMATS}")
        files = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
        tables = [name for name in files if PurePosixPath(name).suffix.lower() in _TABLE_SUFFIXES] or files
        if not tables:
            raise InputError(f"The zip is empty. {_FORMATS}")
        if len(tables) > 1 and wanted not in files:
            raise ask("sheet", "Which file in the zip holds the reviews?", tables[:100])
        name = wanted if wanted in files else tables[0]
        if len(files) > 1:
            notes.append(f"Of the zip's {len(files)} files, only {name!r} was read.")
        with archive.open(name) as member:
            return _copy(member, scratch)


def _load_parquet(sheet: Sheet, file: IO[bytes]) -> None:
    def check(size: int) -> None:
        limits.check_unpacked(size, packed, "Save it as CSV")

    packed = _size(file)
    try:
        check(max(unpacked_size(file), _CELL_BYTES * value_count(file)))
        file.seek(0)
        frame = pl.scan_parquet(file)
        limits.check_columns(len(frame.collect_schema()))
        for size in accumulate(text_sizes(frame)):
            check(size)
        _load_frame(sheet, frame)
    except InputError:
        raise
    except (ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError("The Parquet file is damaged or incomplete. Export it again.") from error


def _past_ascii(file: IO[bytes]) -> bytes:
    """The whole file if chardet can hold it, or else its first part with more than ASCII, which any code page fits."""
    part = file.read(_DETECTED_BYTES + 1)
    while len(part) > _DETECTED_BYTES and part.isascii() and b"\0" not in part:
        part = file.read(_DETECTED_BYTES + 1)
    return part


def _load_plain(sheet: Sheet, file: IO[bytes], wanted: str | None, encoding: str | None) -> None:
    magic = _magic(file)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        load_rows(sheet, workbook_rows(file, wanted, sheet.notes))
        return
    if magic == b"PAR1":
        _load_parquet(sheet, file)
        return
    if not encoding:
        import chardet  # Slow to import, and most files are UTF-8.

        era = chardet.EncodingEra.MODERN_WEB
        encoding = chardet.detect(_past_ascii(file), max_bytes=_DETECTED_BYTES, encoding_era=era)["encoding"]
        if not encoding:
            raise InputError(_NOT_A_TABLE)
        if not encoding.lower().startswith(("utf", "ascii")):
            sheet.notes.append(f"The file was read as {encoding}. If its letters look wrong, {_NAME_THE_ENCODING}.")
    file.seek(0)
    text = io.TextIOWrapper(file, "utf-8-sig" if encoding in ("utf-8", "ascii") else encoding, newline="")
    try:
        start = text.read(4096).lstrip()
        text.seek(0)
        if start.count("\0") > 8 or re.match(r"%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf", start, re.IGNORECASE):
            raise InputError(_NOT_A_TABLE)
        if re.match(r'(```|//|#|/\*).*\s+[\[{]\s*["{]', start):
            raise InputError("The JSON has a comment or a code fence above it. Remove that line.")
        if re.match(r'\{\s*["}]|\[\s*([\[{"\]]|null|$)', start):
            load_json(sheet, text, wanted)
        else:
            load_delimited(sheet, text)
    except UnicodeError as error:
        raise InputError(f"The file is not all {encoding} text: {_NAME_THE_ENCODING}. {_FORMATS}") from error
    finally:
        text.detach()  # otherwise the wrapper would close the caller's file
