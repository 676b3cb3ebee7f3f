"""Disk space for a reader's working copies of review text.

The files have no name, so the operating system frees them when the process ends, even if it is killed.
"""

import os
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import polars as pl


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
