import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from statsmodels.miscmodels.ordinal_model import OrderedModel

from support.clustered import MOSTLY_TOP, effect_draws, simulate_clustered
from whystars.engine.core.arrays import pack, unpack
from whystars.engine.core.levels import rating_levels
from whystars.engine.kernels.item_probit import linearise, sparse_labels
from whystars.engine.stats.effects import EffectRegression


def regression_for(data, items=None):
    return EffectRegression(rating_levels(data.ratings, (1, 5)), data.items if items is None else items)


def test_without_items_the_mode_is_that_of_statsmodels():
    rng = np.random.default_rng(0)
    data = simulate_clustered(rng, [1] * 3000)
    regression = regression_for(data, np.full(3000, -1))
    state = regression.start(8)
    regression.draw(state, data.present, rng)
    peer = OrderedModel(data.ratings, data.present.astype(float)).fit(method="bfgs", disp=False)
    np.testing.assert_allclose(state["parameters"][:8], peer.params[:8], atol=0.005)
    np.testing.assert_allclose(
        state["parameters"][18:-1], peer.model.transform_threshold_params(peer.params)[1:-1], atol=0.005
    )


def test_gradient_and_curvature_match_the_likelihood_by_quadrature():
    rng = np.random.default_rng(1)
    sizes = np.array([1, 2, 3, 8] * 10)
    data = simulate_clustered(rng, sizes)
    present, level = data.present[:, [0, 2, 7]].copy(), (data.ratings - 1).astype(np.uint8)
    weight, variance = np.where(sizes > 1, 1 / (sizes + 5), 0), 0.4
    item_start = np.concatenate([[0], np.cumsum(sizes)])
    at = np.array([-1, -0.3, 0.6, 0.4, -0.2, 0.3, 0.1, -1e3, -1.7, -1, -0.3, 0.6, 1e3])
    nodes, node_weights = np.polynomial.hermite_e.hermegauss(40)
    context = weight[:, None] * np.add.reduceat(np.column_stack([present, np.ones(len(level))]), item_start[:-1])

    def log_likelihood(p):
        latent = (present @ p[:3] + (context @ p[3:7])[data.items])[:, None] + np.sqrt(variance) * nodes
        each = ndtr(p[8 + level, None] - latent) - ndtr(p[7 + level, None] - latent)
        return np.log(np.multiply.reduceat(each, item_start[:-1]) @ node_weights).sum()

    steps = 1e-3 * np.eye(len(at))

    def slopes(p):
        return np.array([log_likelihood(p + step) - log_likelihood(p - step) for step in steps]) / 2e-3

    start, labels = np.empty(len(level) + 1, np.int64), np.empty(present.sum() + 1, np.uint16)
    sparse_labels(present, np.arange(len(level)), start, labels)
    sites = np.zeros((len(level), 3), np.float32)
    for _ in range(10):
        gradient, curvature, *_ = linearise(start, labels, level, item_start, weight, 3, at, variance, sites)
    exact = np.array([slopes(at - step) - slopes(at + step) for step in steps]) / 2e-3
    np.testing.assert_allclose(gradient, slopes(at), atol=0.02)
    np.testing.assert_allclose(np.tril(curvature), np.tril(exact), rtol=0.02, atol=0.05)


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ([1] * 600 + [2] * 100 + [20] * 20, {}),
        ([2] * 800, {"cuts": MOSTLY_TOP, "item_deviation": 1.0}),
        ([300] * 4, {"confounding": 0.8}),
        ([5] * 250, {"confounding": 0.8}),
    ],
    ids=["many lone reviews", "mostly top ratings", "large confounded items", "small confounded items"],
)
def test_errors_are_as_large_as_the_intervals_say(sizes, options):
    rng = np.random.default_rng(2)
    errors = []
    for _ in range(20):
        data = simulate_clustered(rng, sizes, **options)
        draws = effect_draws(data.present, data.ratings, data.items, rng, 50)
        errors.append((draws.mean(axis=0) - data.truth) / draws.std(axis=0, ddof=1))
    assert np.abs(np.mean(errors, axis=0)).max() < 3.7 / np.sqrt(20)
    assert np.std(errors) == pytest.approx(1, abs=3.5 / np.sqrt(2 * 160))


def test_ignoring_the_items_blames_a_harmless_complaint():
    rng = np.random.default_rng(3)
    data = simulate_clustered(rng, [10] * 500, confounding=0.8)
    within = effect_draws(data.present, data.ratings, data.items, rng, 30)[:, 3]
    across = effect_draws(data.present, data.ratings, np.full(5000, -1), rng, 30)[:, 3]
    assert abs(within.mean()) < 3 * within.std()
    assert across.mean() < -5 * across.std()


def test_successive_draws_are_independent_and_resume_from_a_checkpoint():
    rng = np.random.default_rng(4)
    data = simulate_clustered(rng, [300] * 5, cuts=MOSTLY_TOP)
    regression = regression_for(data)
    state = regression.start(8)
    draws = np.array([regression.draw(state, data.present, rng) for _ in range(400)])
    assert max(abs(np.corrcoef(column[1:], column[:-1])[0, 1]) for column in draws.T) < 3.5 / np.sqrt(400)
    restored = unpack(pack(state))
    first, second = (regression.draw(each, data.present, np.random.default_rng(5)) for each in (state, restored))
    np.testing.assert_array_equal(first, second)


def test_a_warm_call_on_changed_labels_finds_the_mode_of_a_cold_one():
    rng = np.random.default_rng(6)
    data = simulate_clustered(rng, [1] * 500 + [5] * 300)
    regression = regression_for(data)
    warm, cold = regression.start(8), regression.start(8)
    for _ in range(5):
        labels = data.present ^ (rng.random(data.present.shape) < 0.03)
        regression.draw(warm, labels, rng)
    regression.draw(cold, labels, rng)
    np.testing.assert_allclose(warm["parameters"][:8], cold["parameters"][:8], atol=0.01)


def test_unrated_reviews_change_nothing():
    data = simulate_clustered(np.random.default_rng(7), [4] * 100)
    keep = np.arange(400) % 3 > 0
    hidden = effect_draws(data.present, np.where(keep, data.ratings, np.nan), data.items, np.random.default_rng(0), 3)
    dropped = effect_draws(data.present[keep], data.ratings[keep], data.items[keep], np.random.default_rng(0), 3)
    np.testing.assert_array_equal(hidden, dropped)


def test_an_effect_that_separates_two_levels_is_worth_the_whole_gap():
    present = np.zeros((400, 2), bool)
    present[:100, 0] = True
    draws = effect_draws(present, np.where(present[:, 0], 1.0, 5.0), np.full(400, -1), np.random.default_rng(8))
    assert np.median(draws[:, 0]) == pytest.approx(-4, abs=0.15)
    assert draws[:, 1].min() < 0 < draws[:, 1].max()


def test_labels_of_another_shape_are_refused():
    data = simulate_clustered(np.random.default_rng(9), [300])
    regression = regression_for(data)
    with pytest.raises(ValueError, match="do not match"):
        regression.draw(regression.start(8), data.present[:-1], np.random.default_rng(0))


@given(
    st.integers(0, 60),
    st.sampled_from([1, 3, 30, 256]),
    st.sampled_from([0.0, 0.1, 0.9, 1.0]),
    st.lists(st.sampled_from([1.0, 2.0, 4.5, 5.0, np.nan]), min_size=1, max_size=6),
    st.integers(1, 40),
)
def test_any_small_dataset_gives_effects_within_the_scale(reviews, labels, rate, values, items):
    rng = np.random.default_rng(reviews)
    present = rng.random((reviews, labels)) < rate
    draws = effect_draws(present, rng.choice(values, reviews), rng.integers(-1, items, reviews), rng, 2)
    assert (np.abs(draws) <= 4 + 1e-9).all()
