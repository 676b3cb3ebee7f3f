"""Rows of different lengths, kept as one flat array and the offset at which each row starts."""

import numpy as np

from .arrays import Array


def row_numbers(rows: Array) -> Array:
    """Row numbers, from either a Boolean mask or row numbers."""
    rows = np.asarray(rows)
    return np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)


def starts_of(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:], dtype=np.int64)
    return starts


def gather_rows(start: Array, rows: Array) -> tuple[Array, Array]:
    """The new starts of some rows, and the old positions of their members."""
    lengths = start[1:][rows] - start[:-1][rows]
    new_start = starts_of(lengths)
    return new_start, np.repeat(start[:-1][rows] - new_start[:-1], lengths) + np.arange(new_start[-1])


def run_sums(values: Array, start: Array) -> Array:
    """The float64 sum of each `values[start[i]:start[i + 1]]`, which is zero for an empty run."""
    sums, filled = np.zeros((len(start) - 1, *values.shape[1:])), np.diff(start) > 0
    sums[filled] = np.add.reduceat(values, start[:-1][filled], dtype=np.float64)
    return sums
