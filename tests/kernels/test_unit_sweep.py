import numpy as np
import pytest
from scipy import special, stats

from whystars.engine.kernels.batches import batch_units
from whystars.engine.kernels.tables import as_lane_table, lane_table
from whystars.engine.kernels.unit_sweep import sweep_units


@pytest.mark.parametrize("topics", [3, 20, 40])
@pytest.mark.parametrize("length", [2, 60])
def test_a_unit_is_drawn_by_its_conditional_even_if_its_odds_overflow(topics, length):
    """The last topic falls far behind in the first half of each unit, and catches up in the second."""
    rng, reviews = np.random.default_rng(topics), 20_000
    odds = np.column_stack([np.tile([[1e4], [1.0]], topics - 1), [1.0, 1e4]]) * rng.uniform(1, 1.02, (2, topics))
    alpha, words = rng.uniform(0.5, 2, topics), np.repeat(np.arange(2, dtype=np.int32), length // 2)
    batches = batch_units(np.tile(words, reviews), np.arange(reviews + 1) * length, np.arange(reviews + 1), 1)
    topic, counts = np.zeros(reviews, np.uint8), lane_table(2, topics, np.int32)
    counts[:, 0] = reviews * length // 2
    sweep_units(batches, topic, counts, as_lane_table(odds), as_lane_table(alpha), topics, 1)
    seen = np.bincount(topic, minlength=topics)
    assert (counts[:, :topics] == seen * (length // 2)).all()
    assert (
        stats.chisquare(seen, reviews * special.softmax(np.log(odds[words]).sum(axis=0) + np.log(alpha))).pvalue > 1e-4
    )
