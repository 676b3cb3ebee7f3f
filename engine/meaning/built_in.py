"""What an encoder makes of the built-in examples, worked out once and kept on disk. No user's text comes here."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from ..core.arrays import Array, Arrays, pack, unpack
from ..text.clause_texts import plain
from .encoder import Encoder
from .rowwise import unit

SHIPPED = Path(__file__).parent / "shipped"
"""Results for the default encoder that would take long to work out."""


def file_name(kind: str, encoder: Encoder, texts: Sequence[str]) -> str:
    digest = hashlib.sha256("\n".join([encoder.identity, *texts]).encode())
    return f"{kind}-{digest.hexdigest()[:16]}.npz"


def kept_on_disk(kind: str, encoder: Encoder, texts: Sequence[str], work_out: Callable[[], Arrays]) -> Arrays:
    name = file_name(kind, encoder, texts)
    for folder in (SHIPPED, encoder.folder):
        if (folder / name).exists():
            return unpack((folder / name).read_bytes())
    arrays, draft = work_out(), encoder.folder / f"{name}.{os.getpid()}"
    with contextlib.suppress(OSError):  # With a read-only cache, each process works it out again.
        draft.write_bytes(pack(arrays))
        draft.replace(encoder.folder / name)
    return arrays


def example_vectors(encoder: Encoder, examples: Sequence[str], threads: int) -> Array:
    """(examples, dimensions) float32, of length one."""
    texts = plain(pl.Series(examples, dtype=pl.String)).to_list()
    kept = kept_on_disk("vectors", encoder, texts, lambda: {"all": encoder.encode(texts, threads).astype(np.float16)})
    return unit(kept["all"])
