"""Get at a file's own bytes: copy a stream to disk, and take a table out of a gzip or zip."""

import gzip
import io
import re
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ...core.errors import InputError
from ...core.scratch import Scratch
from .. import limits
from ..choices import ask
from .workbook import check_workbook

FORMATS = "Use CSV, TSV, XLSX, JSON, JSON Lines or Parquet, or a gzip or zip of one."
_TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".parquet", ".gz"}


def rereadable(source: Any, scratch: Scratch) -> IO[bytes]:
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


def size_of(file: IO[bytes]) -> int:
    return file.seek(0, io.SEEK_END)


def magic_of(file: IO[bytes]) -> bytes:
    """The first four bytes. The file is left at its start."""
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    return magic


def unpack(file: IO[bytes], scratch: Scratch, wanted: str | None, notes: list[str]) -> IO[bytes] | None:
    """The file inside a gzip or zip. None for any other file."""
    packed, magic = size_of(file), magic_of(file)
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
            raise InputError(f"The file is a kind of document that cannot be read. {FORMATS}")
        files = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
        tables = [name for name in files if PurePosixPath(name).suffix.lower() in _TABLE_SUFFIXES] or files
        if not tables:
            raise InputError(f"The zip is empty. {FORMATS}")
        if len(tables) > 1 and wanted not in files:
            raise ask("sheet", "Which file in the zip holds the reviews?", tables[:100])
        name = wanted if wanted in files else tables[0]
        if len(files) > 1:
            notes.append(f"Of the zip's {len(files)} files, only {name!r} was read.")
        with archive.open(name) as member:
            return _copy(member, scratch)
