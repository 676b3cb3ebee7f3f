"""Many ridge regressions on one sparse design, each with its own missing values and penalties."""

import hashlib
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from ..core.arrays import Array

MAX_STEPS = 20
TOLERANCE = 3e-3


def solve(design: Sequence[sparse.csr_array], targets: Array, penalties: Array) -> Array:
    """(features, targets) weights, by preconditioned conjugate gradients on all targets at once.

    The design comes in blocks of rows. NaN in (rows, targets) `targets` is missing. `penalties` is (features,
    targets); infinity shuts a feature out.
    """
    parts = np.split(targets, np.cumsum([block.shape[0] for block in design])[:-1])
    blocks = [(block, (~np.isnan(part)).astype(np.float32)) for block, part in zip(design, parts, strict=True)]
    scaling = (1 / (sum(block.power(2).T @ known for block, known in blocks) + penalties)).astype(np.float32)
    penalties = np.where(np.isinf(penalties), 0, penalties).astype(np.float32)
    residual = sum(block.T @ np.nan_to_num(part).astype(np.float32) for block, part in zip(design, parts, strict=True))
    weights, direction = np.zeros_like(residual), scaling * residual
    size = first = (residual * direction).sum(axis=0)
    for _ in range(MAX_STEPS):
        if (size <= TOLERANCE**2 * first).all():
            break
        curved = sum(block.T @ (known * (block @ direction)) for block, known in blocks) + penalties * direction
        step = size / np.maximum((direction * curved).sum(axis=0), 1e-30)
        weights += step * direction
        residual -= step * curved
        previous, size = size, (residual**2 * scaling).sum(axis=0)
        direction = scaling * residual + size / np.maximum(previous, 1e-30) * direction
    return np.asarray(weights)


def name_keys(names: pl.Series) -> Array:
    """Each name as a uint64 hash, 0 for null, so that a saved model holds no item's or author's name."""
    listed = names.to_list()
    digests = {name: hashlib.blake2b(name.encode(), digest_size=8).digest() for name in set(listed) - {None}}
    return np.frombuffer(b"".join([digests.get(name, bytes(8)) for name in listed]), "<u8")


def distinct_keys(keys: Array) -> Array:
    return np.unique(keys[keys > 0])


def one_hot(keys: Array, known: Array) -> sparse.csr_array:
    """(keys, known) indicators. `known` is sorted; any other key gets an empty row."""
    places = np.searchsorted(known, keys)
    found = np.searchsorted(known, keys, side="right") > places
    return sparse_indicators(places[found], np.append(0, np.cumsum(found)), len(known))


def sparse_indicators(columns: Array, start: Array, width: int) -> sparse.csr_array:
    """Ones in `columns[start[r]:start[r + 1]]` of each row r. scipy keeps int32 indices only if given them."""
    data = np.ones(len(columns), np.float32), columns.astype(np.int32, copy=False), start.astype(np.int32)
    return sparse.csr_array(data, shape=(len(start) - 1, width))
