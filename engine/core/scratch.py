"""Disk space for working copies: of an upload while it is read, and of a large fit's arrays and parts.

The files have no name, so the operating system frees them when the process ends, even if it is killed.
"""

import os
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import polars as pl

from .arrays import Writer
from .errors import ScratchError

MOST_IN_MEMORY = 16 * 2**20
"""Bytes. Anything smaller is not worth a file."""


class _ScratchFile(tempfile.SpooledTemporaryFile[bytes]):
    failure: ScratchError | None = None

    def write(self, data: Any) -> int:
        """A failure is no `OSError`, which callers would blame on the file that they are reading or saving."""
        try:
            count = super().write(data)
            self.flush()
        except OSError as error:
            self.failure = ScratchError(
                f"Cannot write to the temporary folder: {error.strerror}. Free some space there, or set TMPDIR."
            )
            with suppress(OSError):  # Closing tries to write the rest again.
                self.close()
            raise self.failure from error
        return count


def scratch_file() -> _ScratchFile:
    """It stays in memory while it is small."""
    return _ScratchFile(MOST_IN_MEMORY, prefix="whystars-")


def written_to_scratch(write: Writer) -> IO[bytes]:
    file = scratch_file()
    try:
        write(file)
    finally:
        if file.failure:  # polars puts an error of its own in place of the file's.
            raise file.failure
    file.seek(0)
    return file


@dataclass(frozen=True)
class StoredFrame:
    """A frame on disk. Any thread can read it, a column at a time."""

    file: IO[bytes]
    spans: dict[str, tuple[int, int]]
    """Each column's length in bytes, and its offset in the file."""

    @property
    def columns(self) -> list[str]:
        return list(self.spans)

    def get_column(self, name: str) -> pl.Series:
        return pl.read_ipc(os.pread(self.file.fileno(), *self.spans[name])).to_series()

    def load(self) -> pl.DataFrame:
        return pl.DataFrame([self.get_column(name) for name in self.spans])


class Scratch(ExitStack):
    """Its files last until the `with` block ends."""

    def new_file(self) -> IO[bytes]:
        """Unlike a `scratch_file` it is on disk from the start, so that polars can read it without a copy."""
        return self.enter_context(tempfile.TemporaryFile(prefix="whystars-"))

    @cached_property
    def _frames(self) -> IO[bytes]:
        return self.new_file()

    def store(self, frame: pl.DataFrame) -> StoredFrame:
        spans = {}
        for column in frame:
            data = column.to_frame().write_ipc(None, compression="lz4").getvalue()
            spans[column.name] = len(data), self._frames.tell()
            self._frames.write(data)
        self._frames.flush()
        return StoredFrame(self._frames, spans)
