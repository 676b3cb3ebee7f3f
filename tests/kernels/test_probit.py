import numpy as np
import pytest
from scipy import special, stats

from whystars.engine.kernels.probit import accept_shares, draw_coefficients, draw_latent, level_log_likelihood, moments
from whystars.engine.kernels.tables import as_lane_table

LEVEL = 1e-4
"""Of each test. There are about twenty."""
EDGES = np.array([-np.inf, -0.5, 0.7, np.inf])


@pytest.mark.parametrize("centre", [0, -2, 3, 25, -25])
@pytest.mark.parametrize("level", [0, 1, 2])
def test_latent_ratings_and_their_likelihood_hold_far_into_the_tails(centre, level):
    count, noise = 30_001, 0.8
    mean, levels, latent = np.full(count, centre, np.float32), np.full(count, level, np.int32), np.empty(count, "f4")
    low, high = (EDGES[level : level + 2] - centre) / noise
    draw_latent(mean, levels, EDGES, noise, latent, 100 * level + centre + 50)
    assert stats.kstest(latent.astype(float), stats.truncnorm(low, high, centre, noise).cdf).pvalue > LEVEL

    lower, upper = special.log_ndtr([-high, -low] if low + high > 0 else [low, high])
    expected = upper + np.log1p(-np.exp(lower - upper))
    assert level_log_likelihood(mean, levels, EDGES, noise) / count == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("topics", [3, 17, 128])
def test_moments_leave_out_the_unrated(topics):
    rng = np.random.default_rng(topics)
    shares, levels = rng.dirichlet(np.ones(topics), 1001), rng.integers(-1, 3, 1001, dtype=np.int32)
    latent = (rng.standard_normal(1001) * (levels >= 0)).astype(np.float32)
    cross, target, square = moments(as_lane_table(shares), latent, levels, topics)
    rated = shares[levels >= 0]
    assert cross == pytest.approx(rated.T @ rated, rel=1e-5)
    assert target == pytest.approx(shares.T @ latent, abs=1e-4)
    assert square == pytest.approx(latent.astype(float) @ latent)


@pytest.mark.parametrize("centre", [0.3, -2, 4, 30, -300])
@pytest.mark.parametrize("level", [0, 1, 2])
def test_latent_ratings_are_the_exact_quantiles_of_their_uniform_draws(centre, level):
    def latent(centre, level, edges):
        drawn = np.empty(2001, np.float32)
        draw_latent(np.full(2001, centre, np.float32), np.full(2001, level, np.int32), edges, 1.0, drawn, 5)
        return np.sort(drawn.astype(float))

    chances = special.ndtr(latent(0, 0, np.array([-np.inf, np.inf])))
    low, high = EDGES[level : level + 2] - centre
    exact = stats.truncnorm(low, high, centre).ppf(1 - chances[::-1] if low + high < 0 else chances)
    assert latent(centre, level, EDGES) == pytest.approx(exact, abs=2e-5 + 1e-6 * abs(centre))


@pytest.mark.parametrize("topics", [3, 16, 50])
def test_shares_are_accepted_by_the_ratio_of_densities(topics):
    rng, count = np.random.default_rng(topics), 5003
    old, proposal = (as_lane_table(rng.dirichlet(np.full(topics, 0.1), count)) for _ in range(2))
    beta, levels = as_lane_table(rng.normal(0, 3, topics)), rng.integers(-1, 3, count, dtype=np.int32)
    latent, shares = rng.standard_normal(count).astype(np.float32), old.copy()
    mean = accept_shares(shares, proposal, beta, latent, levels, 0.8, topics)

    moved = (shares == proposal).all(axis=1)
    assert (shares == old)[~moved].all()
    assert mean == pytest.approx(shares @ beta[0], abs=1e-5)
    before, after = (stats.norm.logpdf(latent, table @ beta[0], 0.8) for table in (old, proposal))
    chance = np.exp(np.minimum(after - before, 0) * (levels >= 0))
    assert moved[chance == 1].all()
    assert abs((moved - chance).sum()) < 4 * np.sqrt(chance @ (1 - chance))


@pytest.mark.parametrize(("rows", "topics"), [(0, 2), (5, 17), (400, 50)])
def test_coefficients_match_the_closed_form(rows, topics):
    rng = np.random.default_rng(rows)
    shares, latent, normals = rng.dirichlet(np.ones(topics), rows), rng.normal(size=rows), rng.normal(size=topics)
    beta, explained = draw_coefficients(shares.T @ shares, shares.T @ latent, 0.7, 10.0, normals)
    precision = shares.T @ shares / 0.49 + np.eye(topics) / 10
    mean = np.linalg.solve(precision, shares.T @ latent / 0.49)
    assert beta == pytest.approx(mean + np.linalg.solve(np.linalg.cholesky(precision).T, normals))
    assert latent @ latent - explained == pytest.approx(((latent - shares @ beta) ** 2).sum())
