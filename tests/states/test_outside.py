import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import xlsxwriter

from support.state_data import STATES, state_reviews
from whystars.engine.core.errors import InputError
from whystars.engine.reading.measures import read_measures
from whystars.engine.reports.outside import regress_outside
from whystars.engine.reports.segments import segment_estimates


@pytest.fixture(scope="module")
def study():
    """Reviews, and a measure that follows each state's true rate of complaints about the last topic."""
    rng = np.random.default_rng(0)
    fit, truth = state_reviews(rng, 0.6, reviews=30_000, items=6000)
    values = np.array([100 * truth[code][3] for code in STATES]) + rng.normal(0, 4, 51)
    return fit, pl.DataFrame({"state": STATES, "spend": values, "noise": rng.normal(size=51)})


def test_a_planted_association_is_found_and_noise_is_not(study):
    report = regress_outside(*study, predictors="complaint")
    spend, noise = report.results
    assert spend.p_value < 1e-3 < 0.05 < noise.p_value
    assert spend.aspects_left_out_r2 > spend.ratings_left_out_r2 + 0.1
    assert noise.aspects_r2 > noise.ratings_r2 > noise.aspects_left_out_r2
    slopes = {row.topic: row for row in report.coefficients if (row.measure, row.model) == ("spend", "aspects")}
    assert slopes["t3"].low < 100 * slopes["t3"].deviation < slopes["t3"].high


@pytest.mark.parametrize("shrunk", [True, False])
def test_the_report_is_least_squares_on_the_figures_of_the_map(study, shrunk):
    fit, table = study
    report = regress_outside(fit, read_measures(table, "spend"), "complaint", ["t1", "t3"], shrunk)
    figures = {(row.segment, row.topic, row.measure): row for row in segment_estimates(fit).estimates}
    keys = [(None, "rating"), ("t1", "complaint"), ("t3", "complaint")]
    design = np.array([[getattr(figures[s, *key], "estimate" if shrunk else "raw") for key in keys] for s in STATES])
    other = sm.OLS(table["spend"].to_numpy(), sm.add_constant((design - design.mean(0)) / design.std(0))).fit()
    ours = [[row.estimate, row.standard_error, row.low, row.high, row.p_value] for row in report.coefficients[2:]]
    expected = np.column_stack([other.params, other.bse, other.conf_int(), other.pvalues])
    assert np.array(ours) == pytest.approx(expected, abs=1e-4)
    assert report.results[0].aspects_r2 == pytest.approx(other.rsquared, abs=1e-4)
    left_out = 1 - (other.get_influence().resid_press ** 2).sum() / other.centered_tss
    assert report.results[0].aspects_left_out_r2 == pytest.approx(left_out, abs=1e-4)


def test_a_state_with_a_large_standard_error_hardly_counts(study):
    fit, table = study
    first = pl.col("state") == "CA"
    wild = table.select("state", spend=pl.col("spend") + 500 * first, spend_se=1 + 1e4 * first)
    with_it, without = (regress_outside(fit, part, "complaint") for part in (wild, wild.filter(~first)))
    assert with_it.results[0].standard_errors
    assert with_it.results[0].likelihood_ratio == pytest.approx(without.results[0].likelihood_ratio, abs=0.01)


def test_shares_that_sum_to_one_lose_one_predictor(study):
    report = regress_outside(*study)
    assert report.results[0].predictors == 4 * 2 - 1
    assert regress_outside(*study, topics=["t0", "t1"]).results[0].predictors == 4
    json.dumps(report.model_dump(), allow_nan=False)


def test_fewer_states_take_fewer_topics(study):
    fit, table = study
    assert regress_outside(fit, table.head(20)).results[0].predictors == 4
    with pytest.raises(InputError, match="choose fewer topics"):
        regress_outside(fit, table.head(10), topics=["t0", "t1", "t2"])


def test_what_cannot_be_regressed_says_why(study):
    fit, table = study
    with pytest.raises(InputError, match="same in every state"):
        regress_outside(fit, table.with_columns(spend=3))
    with pytest.raises(InputError, match="ratings in 0 states"):
        regress_outside(fit.with_columns(rating=pl.lit(None, pl.Float64)), table)
    with pytest.raises(InputError, match="can explain nothing"):
        regress_outside(fit.with_columns(rating=5.0), table)


def test_a_messy_table_is_read_and_its_losses_are_named(tmp_path):
    path = tmp_path / "table.csv"
    rows = "Year;Région;Spend;Spend SE\n2020;Calif.;1.234,5;2\n2020;texas;7,25;0,5\n2020;Ohio;*;\n2020;Total;9;1\n"
    path.write_bytes(rows.encode("cp1252"))
    (measure,) = read_measures(path)
    assert (measure.values, measure.errors) == ({"CA": 1234.5, "TX": 7.25}, {"CA": 2, "TX": 0.5})
    assert measure.notes == ["Left out, as no US state: Total.", "Left out, with no number in the table: OH."]


def test_a_workbook_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as book:
        pl.DataFrame({"where": ["Utah", "DC"], "rate": [1.5, 2], "se": [0.1, 0.2]}).write_excel(book)
    assert read_measures(tmp_path / "table.xlsx")[0].errors == {"DC": 0.2, "UT": 0.1}


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"state": ["Taxes", "Paris"], "a": [1, 2]}, {}, "No column of the table holds US states"),
        ({"state": ["TX", "Texas"], "a": [1, 2]}, {}, "Texas has more than one row"),
        ({"state": ["TX", "CA"], "a": ["x", "y"]}, {}, "holds numbers"),
        ({"state": ["TX", "CA"], "a": [1, 2], "se": [1, -1]}, {}, "no standard error of 0 or more for CA"),
        ({"state": ["TX", "CA"], "a": [1, 2], "b": [1, 2], "se": [1, 1]}, {}, "could belong to any of a, b"),
        ({"state": ["TX", "CA"], "a": [1, 2]}, {"value": "b"}, "Choose from state, a"),
        ({"state": ["TX", "CA"], "a": [1, 2]}, {"value": "state"}, "holds the states"),
    ],
)
def test_a_bad_table_gets_one_clear_error(columns, options, message):
    with pytest.raises(InputError, match=message):
        read_measures(pl.DataFrame(columns), **options)
