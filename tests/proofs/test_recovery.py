"""Whole fits of simulated text find the truth, and report it as the paper does."""

import numpy as np
import pytest
from scipy import special

import whystars
from support.simulated import COEFFICIENTS, NOISE_VARIANCE, STICKINESS, constant_stickiness, simulate
from whystars.engine.editing.merging import merge_topics
from whystars.engine.reports.coefficients import coefficients

PRIORS = {"share_prior": 0.5, "word_prior": 0.1, "topics": 4, "chains": 2, "threads": 1}
DEVIATIONS = 4


def recovers(estimate, truth):
    """Within so many posterior deviations, as read from the 95% interval."""
    return abs(estimate.value - truth) <= DEVIATIONS * (estimate.high - estimate.low) / 3.92 + 1e-9


@pytest.fixture(scope="module")
def sticky():
    truth = simulate(1000, 4, 0.5, 0.1, (8, 14), stickiness=constant_stickiness)
    return truth, whystars.fit(truth.table(), model="sticky-lda", **PRIORS)


@pytest.mark.parametrize(
    ("model", "preset"), [("sentence-lda", None), ("sentence-lda", "paper"), ("lda", None), ("sticky-lda", None)]
)
def test_coefficients_and_cut_points_are_recovered(model, preset, sticky):
    truth, fit = sticky
    if model != "sticky-lda":
        truth = simulate(1000, 4, 0.5, 0.1, *(((40, 50), (1, 1)) if model == "lda" else ((8, 14), (3, 6))))
        fit = whystars.fit(truth.table(), model=model, preset=preset, **PRIORS)
    assert (fit.record.details["topics_held"], fit.record.verdict.level) == (preset is None, "trusted")
    order = truth.order(fit)
    report = coefficients(fit, against=fit.record.topics[order[3]].id)
    first, *_, last = (point.cut.value for point in report.cut_points)
    scale = (last - first) / (truth.cuts[-1] - truth.cuts[0])
    for k, coefficient in zip(order, COEFFICIENTS, strict=True):
        row = report.topics[k]
        assert recovers(row.coefficient, scale * (coefficient - COEFFICIENTS[3]))
        assert row.coefficient.high - row.coefficient.low < 0.6 * scale
    for point, cut in zip(report.cut_points, truth.cuts, strict=True):
        assert recovers(point.cut, first + scale * (cut - truth.cuts[0]))
    assert recovers(report.baseline, first + scale * (COEFFICIENTS[3] - truth.cuts[0]))
    assert recovers(report.noise_variance, scale**2 * NOISE_VARIANCE)
    assert report.in_sample_pseudo_r2.value > report.held_out_r2 > 0.4


def test_stickiness_is_recovered(sticky):
    truth, fit = sticky
    rows = coefficients(fit).topics
    for k, stickiness in zip(truth.order(fit), STICKINESS, strict=True):
        assert recovers(rows[k].stickiness, stickiness)
        assert rows[k].stickiness.high - rows[k].stickiness.low < 0.2
        assert fit.record.topics[k].stickiness == pytest.approx(rows[k].stickiness.value)


def test_stickiness_that_depends_on_length_is_recovered_without_ratings():
    slopes = np.array([0.1, 0, -0.1, 0.05])
    truth = simulate(
        1500, 4, 2, 0.1, (2, 16), stickiness=lambda t, length: special.ndtr(slopes[t] * (length - 10) - 0.3)
    )
    settings = PRIORS | {"share_prior": 2, "stickiness": "length", "use_rating": False, "sweeps": 500}
    fit = whystars.fit(truth.table(), model="sticky-lda", **settings)
    report = coefficients(fit)
    for k, slope in zip(truth.order(fit), slopes, strict=True):
        assert recovers(report.topics[k].stickiness_slope, slope)
        assert report.topics[k].stickiness_slope.high - report.topics[k].stickiness_slope.low < 0.1
    assert (report.baseline, report.topics[0].stars, report.cut_points) == (None, None, [])
    with pytest.raises(whystars.InputError, match="no regression on shares"):
        coefficients(fit, against="t1")


def test_contrasts_follow_from_the_drawn_coefficients(sticky):
    _, fit = sticky
    drawn, drivers = fit.draws["coefficients"].mean(axis=(0, 1)), whystars.drivers(fit).drivers
    report = coefficients(fit, against="t2")
    assert [row.coefficient.value for row in report.topics] == pytest.approx(drawn - drawn[1])
    assert report.baseline.value == pytest.approx(drawn[1])
    assert {row.topic: row.stars.value for row in coefficients(fit).topics} == pytest.approx(
        {driver.topic: driver.stars for driver in drivers}
    )


def test_a_merged_topic_has_the_mean_of_its_parts_coefficients(sticky):
    _, fit = sticky
    merged, draws = merge_topics(fit, {"t1": "t3"}), fit.draws
    pooled = np.average(draws["coefficients"][:, :, [0, 2]], axis=2, weights=draws["topic_share"][:, :, [0, 2]])
    rows = {row.topic: row for row in coefficients(merged, against="t2").topics}
    assert list(rows) == ["t2", "t3", "t4"]
    assert rows["t3"].coefficient.value == pytest.approx((pooled - draws["coefficients"][:, :, 1]).mean(), abs=1e-5)
    assert rows["t3"].stickiness is None
    assert coefficients(merged, against="t1") == coefficients(merged, against="t3")
