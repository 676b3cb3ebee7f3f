"""Looks into what is stored: a fit's parts, and any word in the service's database, however it is packed."""

import io
import zipfile
from collections import defaultdict

import numpy as np
import polars as pl

from whystars.engine.core.arrays import written
from whystars.engine.result import storage
from whystars.service.kit.database import transaction
from whystars.service.tables import all_tables


def stored_parts(fit):
    return {name: written(write) for name, write in storage.writers(fit).items()}


def as_files(parts):
    return {name: io.BytesIO(data) for name, data in parts.items()}


def assert_same(left, right):
    assert left.draws.keys() == right.draws.keys()
    for name, values in left.draws.items():
        assert np.array_equal(values, right.draws[name]), name
    assert left.annotations.mentions.equals(right.annotations.mentions)
    assert left.annotations.themed.equals(right.annotations.themed)
    assert left.record.topics == right.record.topics


def unpacked(data):
    """The bytes, with all that they hold if they are a zip, npz or Parquet file."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return data + b"".join(unpacked(archive.read(name)) for name in archive.namelist())
    return data + pl.read_parquet(data).write_json().encode() if data.startswith(b"PAR1") else data


def holds(data, word):
    """NumPy stores strings in UTF-32."""
    return any(word.encode(encoding) in unpacked(data).lower() for encoding in ("utf-8", "utf-32-le"))


def all_stored():
    """Every blob and cell as bytes, each after the name of its blob or table."""
    tables, blobs = dict(all_tables().tables), defaultdict(bytes)
    chunks = tables.pop("blob_chunks")
    with transaction() as session:
        named = tables["blobs"].join(chunks).select().order_by(chunks.c.position)
        for chunk in session.execute(named):
            blobs[chunk.name or chunk.id] += chunk.data
        cells = [
            (name, cell) for name, table in tables.items() for row in session.execute(table.select()) for cell in row
        ]
    return [
        *blobs.items(),
        *((name, cell if isinstance(cell, bytes) else str(cell).encode()) for name, cell in cells),
    ]


def places_holding(word):
    """The names of the tables and blobs that hold this lower-case word."""
    return {name for name, data in all_stored() if holds(data, word)}
