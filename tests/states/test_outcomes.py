"""Sums that are taken in place must equal those of the plain array."""

import numpy as np
import polars as pl
import pytest

from whystars.engine.core.ragged import starts_of
from whystars.engine.stats.outcomes import BLOCK_ROWS, Computed, Indicators, SideBySide, Stored
from whystars.engine.stats.pooling import codes

ROWS, KINDS, GROUPS = 8 * BLOCK_ROWS, 7, 5


def tables():
    rng = np.random.default_rng(0)
    values, rows = rng.random((ROWS, KINDS), np.float32), rng.permutation(ROWS)[100:]
    lengths = rng.integers(4, size=ROWS)
    members = rng.integers(KINDS, size=lengths.sum()).astype(np.uint16)
    has = np.zeros((ROWS, KINDS))
    has[np.repeat(np.arange(ROWS), lengths), members] = 1
    stored = Stored.of(values)[rows]
    lists = Indicators(starts_of(lengths), members, KINDS, rows=rows, columns=np.arange(KINDS))
    values, has, picked, kept = values[rows], has[rows], [5, 2, 3], np.array([True, False, True])
    return {
        "stored": (stored, values),
        "some columns": (stored.of_columns(picked), values[:, picked]),
        "one column": (stored.of_columns([4]), values[:, [4]]),
        "no column": (stored.of_columns([]), values[:, []]),
        "reaching": (stored.reaching(0.5), values >= 0.5),
        "lists": (lists, has),
        "some of the lists": (lists.of_columns(picked).zero_unless(kept), has[:, picked] * kept),
        "computed": (Computed(np.multiply, [stored, lists]), values * has),
        "side by side": (SideBySide([stored, lists]), np.hstack([values, has])),
    }


TABLES = tables()


@pytest.mark.parametrize("name", TABLES)
def test_sums_equal_those_of_the_plain_array(name):
    table, plain = TABLES[name]
    rng, plain = np.random.default_rng(1), plain.astype(np.float64)
    group, weights = rng.integers(-1, GROUPS, len(plain)), rng.random(len(plain))
    members = group == np.arange(GROUPS)[:, None]
    sums, squares = table.sums(group, GROUPS, weights)
    assert np.array_equal(table.dense(), plain)
    np.testing.assert_allclose(sums, (members * weights) @ plain)
    np.testing.assert_allclose(squares, (plain[group >= 0] ** 2).sum(0))
    np.testing.assert_allclose(table.known_sums(group, GROUPS), [members @ plain**power for power in range(3)])
    np.testing.assert_allclose(table.totals(), plain.sum(0))
    np.testing.assert_allclose(table[10:90].totals(), plain[10:90].sum(0))


def test_a_group_beyond_the_last_is_refused():
    with pytest.raises(ValueError, match="does not match"):
        Stored.of(np.ones((2, 1))).sums(np.array([0, 2]), 2)


def test_a_column_with_very_many_values_is_numbered_in_sorted_order():
    column = np.random.default_rng(0).integers(50_000, size=100_000)
    (numbers, values), (distinct, places) = codes(pl.Series(column)), np.unique(column, return_inverse=True)
    assert values == distinct.tolist()
    assert np.array_equal(numbers, places)
