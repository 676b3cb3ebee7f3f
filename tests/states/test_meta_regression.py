import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.base.model import GenericLikelihoodModel

from whystars.engine.stats.meta_regression import left_out_predictions, likelihood_ratio, regress


def simulated(between, seed=7):
    rng = np.random.RandomState(seed)  # Its stream never changes, which the stored figures below rely on.
    design, errors = np.column_stack([np.ones(51), rng.normal(size=(51, 3))]), rng.uniform(0.3, 2, 51)
    noise = rng.normal(size=51) * np.sqrt(between + errors**2) * (1 if between else 0.7)
    return design, design @ [10, 0.5, -0.4, 0] + noise, errors**2


# From R's metafor 4.8.0 on `simulated`: rma(values, variances, mods, method = "ML"), and anova() against the model
# with the first predictor alone. Coefficients, their standard errors, then tau2, logLik, LRT and its p-value.
METAFOR = {
    1: [
        [9.8575012, 0.7200452, -0.3621248, 0.0243831],
        [0.1985607, 0.2019755, 0.2024607, 0.2019583],
        [0.6987599, -91.9620035, 3.0149289, 0.2214708],
    ],
    0: [
        [9.9120758, 0.5835952, -0.3882694, 0.0136616],
        [0.1283120, 0.1298084, 0.1299451, 0.1285767],
        [0.0000000, -63.6021573, 8.9438487, 0.0114253],
    ],
}


@pytest.mark.parametrize("between", METAFOR)
def test_with_standard_errors_it_agrees_with_metafor(between):
    design, values, variances = simulated(between)
    fit = regress(design, values, variances)
    statistic, _, p_value = likelihood_ratio(regress(design[:, :2], values, variances), fit, 51)
    ours = [fit.coefficients, np.sqrt(np.diag(fit.covariance)), [fit.between, fit.log_likelihood, statistic, p_value]]
    assert np.array(ours) == pytest.approx(np.array(METAFOR[between]), abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_with_standard_errors_it_agrees_with_a_general_optimiser(seed):
    design, values, variances = simulated(2, seed)

    class RandomEffects(GenericLikelihoodModel):
        def loglikeobs(self, params):
            return stats.norm.logpdf(values, design @ params[:4], np.sqrt(params[4] ** 2 + variances))

    other = RandomEffects(values, design, extra_params_names=["between"]).fit(
        [10, 0, 0, 0, 1], method="bfgs", gtol=1e-7, disp=False
    )
    fit = regress(design, values, variances)
    assert [*fit.coefficients, fit.between**0.5, fit.log_likelihood] == pytest.approx(
        [*other.params[:4], abs(other.params[4]), other.llf], abs=1e-4
    )


def test_without_standard_errors_it_agrees_with_least_squares():
    design, values, _ = simulated(1)
    none = np.zeros(51)
    small, large = regress(design[:, :2], values, none), regress(design, values, none)
    other_small, other = sm.OLS(values, design[:, :2]).fit(), sm.OLS(values, design).fit()
    statistic, chi_squared, _ = other.compare_lr_test(other_small)
    assert [*large.coefficients, large.log_likelihood] == pytest.approx([*other.params, other.llf])
    assert likelihood_ratio(small, large, 51) == pytest.approx(
        (statistic, other.compare_f_test(other_small)[1], chi_squared)
    )
    assert values - left_out_predictions(design, values, none) == pytest.approx(other.get_influence().resid_press)


def test_a_left_out_state_has_no_say_in_its_own_prediction():
    design, values, variances = simulated(1)
    before = left_out_predictions(design, values, variances)
    values[0] += 30
    after = left_out_predictions(design, values, variances)
    assert after[0] == pytest.approx(before[0])
    assert after[1] != pytest.approx(before[1])


@pytest.mark.parametrize("known_errors", [False, True])
def test_useless_predictors_pass_the_corrected_test_no_more_than_they_should(known_errors):
    rng, p_values = np.random.default_rng(0), []
    for _ in range(400):
        design = np.column_stack([np.ones(51), rng.normal(size=(51, 11))])
        variances = rng.uniform(0.1, 1, 51) * known_errors
        values = rng.normal(0, np.sqrt(1 + variances))
        fits = (regress(part, values, variances) for part in (design[:, :2], design))
        p_values.append(likelihood_ratio(*fits, 51)[1:])
    corrected, chi_squared = (np.array(p_values) < 0.05).mean(0)
    assert corrected < 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / 400)
    assert chi_squared > corrected


@given(st.integers(0, 1000), st.sampled_from([1e-6, 1e6]), st.sampled_from([0, 0.1, 100]))
def test_units_do_not_matter(seed, unit, between):
    design, values, variances = simulated(between, seed)
    fit, scaled = regress(design, values, variances), regress(design, values * unit, variances * unit**2)
    assert scaled.coefficients / unit == pytest.approx(fit.coefficients, abs=1e-6)
