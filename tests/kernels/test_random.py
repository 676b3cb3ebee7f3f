import numpy as np
import pytest
from scipy import stats

from whystars.engine.kernels.background import thin_counts
from whystars.engine.kernels.random import draw_gammas
from whystars.engine.kernels.tables import as_lane_table

LEVEL = 1e-4
"""Of each test. There are about fifteen."""


@pytest.mark.parametrize("shape", [0.2, 0.5, 0.999, 1, 3.3, 40, 3e6])
def test_gamma_draws_have_the_gamma_distribution(shape):
    table = as_lane_table(np.full((28_573, 7), shape))
    draw_gammas(table, 7, key=int(shape * 1000))
    assert stats.kstest(table[:, :7].ravel().astype(float), "gamma", (shape,)).pvalue > LEVEL


@pytest.mark.parametrize("topics", [5, 16, 35, 128])
def test_gamma_draws_keep_their_places_and_are_independent(topics):
    shapes = as_lane_table(np.tile(np.resize([0, 0.01, 5, 0, 0.5], topics), (50_000, 1)))
    values = shapes.copy()
    draw_gammas(values, topics, key=1)
    assert ((values > 0) == (shapes > 0)).all()
    assert (np.abs(values.mean(axis=0, dtype=float) - shapes[0]) <= 4 * np.sqrt(shapes[0] / len(values))).all()
    series = np.stack([values[1:, 2], values[1:, 4], values[:-1, 2]])
    assert np.abs(np.corrcoef(series) - np.eye(3)).max() < 4 / np.sqrt(len(values))


def test_two_gamma_draws_from_one_pair_of_normals_are_independent():
    table = as_lane_table(np.full((100_000, 32), 4.0))
    draw_gammas(table, 32, key=2)
    quarters = np.searchsorted(stats.gamma(4).ppf([0.25, 0.5, 0.75]), table)
    pairs = np.bincount((4 * quarters[:, :16] + quarters[:, 16:]).ravel())
    assert stats.chisquare(pairs).pvalue > LEVEL


@pytest.mark.parametrize("trials", [1, 16, 17, 100])
def test_thinned_counts_are_binomial(trials):
    out = np.empty((50_000, 2), np.int32)
    thin_counts(np.full(out.shape, trials, np.int32), np.full(out.shape, 0.3, np.float32), out, trials)
    observed = np.bincount(out.ravel(), minlength=trials + 1)
    expected = stats.binom.pmf(np.arange(trials + 1), trials, 0.3) * out.size
    common = expected > 10
    assert stats.chi2.sf(((observed - expected) ** 2 / expected)[common].sum(), common.sum()) > LEVEL
