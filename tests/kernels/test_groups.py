import numpy as np
import polars as pl
import pytest

from whystars.engine.kernels.evidence import best_by_topic
from whystars.engine.stats.pooling import codes, group_sums, known_sums, totals


@pytest.mark.parametrize("cells", [[], [None], ["b", None, "", "a", "b"], [f"item {n % 3000}" for n in range(7000)]])
def test_codes_are_places_among_the_sorted_values(cells):
    places, values = codes(pl.Series(cells, dtype=pl.String))
    assert values == sorted(set(cells) - {None})
    assert [values[place] if place >= 0 else None for place in places] == cells


def test_grouped_sums_leave_out_rows_without_a_group_and_values_that_are_missing():
    rng = np.random.default_rng(0)
    index, values = rng.integers(-1, 4, 500), rng.random((500, 3), np.float32)
    members = (index == np.arange(5)[:, None]).astype(float)
    assert np.allclose(group_sums(index, 5, values), members @ values)
    assert np.allclose(totals(values[:, ::2]), values.sum(0)[::2])
    known = values < 0.7
    expected = [members @ (known * values**power) for power in range(3)]
    assert np.allclose(known_sums(index, 5, np.where(known, values, np.nan)), expected)


@pytest.mark.parametrize("index", [[0, 2], [0]])
def test_an_index_that_does_not_fit_is_refused_before_the_kernel_runs(index):
    with pytest.raises(ValueError, match="does not match"):
        group_sums(np.array(index), 2, np.ones((2, 1)))


def test_each_topic_keeps_its_best_distinct_clauses():
    rng = np.random.default_rng(0)
    topic = np.append(rng.integers(2, size=998), [2, 2]).astype(np.uint8)
    sentiment, rows = rng.integers(-1, 2, 1000).astype(np.float32), np.arange(1, 1000, 2, dtype=np.uint32)
    scores = rng.integers(1, 30, len(rows)).astype(np.float32)
    best = best_by_topic(rows, scores, topic, sentiment, 4, 10)
    for k in range(4):
        first = {(-scores[at], sentiment[rows[at]]): at for at in reversed(np.flatnonzero(topic[rows] == k))}
        assert best[k].tolist() == ([first[key] for key in sorted(first)] + [-1] * 10)[:10]
