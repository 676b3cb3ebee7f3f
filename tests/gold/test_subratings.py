from dataclasses import replace

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import whystars
from whystars.engine.core.errors import InputError
from whystars.engine.predictors.subrating_baselines import m1, paper_split
from whystars.engine.stats.joint_ridge import solve

SUBRATINGS = cs.starts_with("subrating:")


def changed(reviews, *columns, **named):
    return replace(reviews, table=reviews.table.with_columns(*columns, **named))


@given(st.integers(0, 10_000))
def test_the_joint_solver_matches_separate_exact_ridges(seed):
    rng = np.random.default_rng(seed)
    design = (rng.random((80, 10)) < 0.3) * rng.normal(size=(80, 10)).astype(np.float32)
    targets = np.where(rng.random((80, 3)) < 0.3, np.nan, rng.normal(size=(80, 3)))
    penalties = rng.uniform(1, 5, (10, 3))
    penalties[0, 0] = np.inf
    weights = solve([sparse.csr_array(block) for block in np.array_split(design, 3)], targets, penalties)
    for target, penalty, found in zip(targets.T, penalties.T, weights.T, strict=True):
        rows = design[~np.isnan(target)]
        exact = np.linalg.solve(rows.T @ rows + np.diag(np.minimum(penalty, 1e12)), rows.T @ target[~np.isnan(target)])
        assert found == pytest.approx(exact, abs=0.01)


def test_the_papers_split_counts_only_reviews_with_subratings():
    table = pl.DataFrame({"item": ["a"] * 8 + ["b", "b", "b", None]})
    values = np.array([[1.0], [np.nan], *[[1.0]] * 10])
    validation, test = paper_split(table, values)
    assert np.flatnonzero(validation).tolist() == [0, 2, 8, 9]
    assert np.flatnonzero(test).tolist() == [3, 4, 5, 10]


def test_m1_recovers_item_and_author_biases():
    rng = np.random.default_rng(0)
    item, author = rng.integers(20, size=(2, 6000))
    truth = 3 + rng.normal(0, 0.5, 20)[item] + rng.normal(0, 0.5, 20)[author]
    table = pl.DataFrame({"item": item, "author": author}).cast(pl.String)
    rows = np.arange(6000)
    predicted = m1(table, (truth + rng.normal(0, 0.5, 6000))[:, None], rows < 5000, rows >= 5000)
    assert np.abs(predicted[:, 0] - truth).mean() < 0.06


@pytest.fixture(scope="module")
def larger_fit(quick_fit):
    """The paper's split sets five reviews of every item aside, so it needs many to leave enough to learn from."""
    return quick_fit(whystars.demo_reviews(5000))


@pytest.mark.parametrize("split", ["held-out", "paper"])
def test_each_method_beats_the_one_before(larger_fit, split):
    errors = dict(
        whystars.subratings(larger_fit, split=split).to_polars("errors").group_by("method").agg(pl.mean("rmse")).rows()
    )
    assert errors["whystars with the overall rating"] < errors["whystars"] < errors["M2"] < errors["M1"]
    assert errors["whystars"] < 0.8 * errors["M1"]


def test_held_out_subratings_never_reach_the_predictor(reviews, quick_fit, fit):
    spoilt = changed(reviews, pl.when(fit.reviews["held_out"]).then(1.0).otherwise(SUBRATINGS).name.keep())
    assert np.array_equal(quick_fit(spoilt).annotations.subratings, fit.annotations.subratings)


def test_score_follows_the_aspect_and_uses_the_rating(fit, tmp_path):
    fit.save(tmp_path / "fit")
    text = "The staff were rude and unhelpful. The location was perfect."
    batch = [{"text": text}, {"text": text, "rating": 1}, {"text": text, "rating": 5}, {"text": ""}]
    scored = whystars.load(tmp_path / "fit").score(batch)
    plain, low, high, empty = (row["subratings"] for row in scored)
    assert plain["service"] < plain["location"] - 1
    assert low["value"] < plain["value"] < high["value"]
    assert all(1 <= score <= 5 for score in empty.values())
    assert fit.score(batch[:1])[0] == scored[0]
    assert scored[0]["implied_subratings"] is None


def test_a_profile_marks_its_estimates(reviews, quick_fit):
    silent, full = reviews.table["item"].value_counts(sort=True)["item"][:2]
    column = pl.col("subrating:service")
    edited = pl.when(pl.col("item") == full).then(column.fill_null(4)).when(pl.col("item") != silent).then(column)
    fit = quick_fit(changed(reviews, edited))
    rows = {row.item: row for row in whystars.subratings(fit).profiles if row.subrating == "service"}
    assert [rows[item].basis for item in (silent, full, None)] == ["estimated", "given", "partly estimated"]
    assert rows[full].score.value == pytest.approx(fit.reviews.filter(item=full)["subrating:service"].mean())
    assert (
        rows[silent].score.low < reviews.table.filter(item=silent)["subrating:service"].mean() < rows[silent].score.high
    )
    assert whystars.subratings(fit.subset(np.zeros(len(reviews), bool))).profiles == []


def test_without_subratings_scores_are_implied(reviews, quick_fit):
    fit = quick_fit(replace(reviews, table=reviews.table.drop(SUBRATINGS)))
    report = whystars.subratings(fit)
    assert (report.implied, report.errors, {row.basis for row in report.profiles}) == (True, [], {"implied"})
    both = np.stack([fit.annotations.subratings[:, 0], reviews.table["subrating:service"].to_numpy()])
    assert np.corrcoef(both[:, ~np.isnan(both).any(axis=0)])[0, 1] > 0.6
    scored = fit.score([{"text": "The staff were rude."}])[0]
    assert scored["subratings"] is None
    assert scored["implied_subratings"]["service"] < 3
    assert scored["implied_subratings"]["food"] is None


def test_thirty_bare_reviews_with_a_constant_subrating(reviews, quick_fit):
    bare = changed(reviews, item=pl.lit(None, pl.String), rating=pl.lit(None, pl.Float64), **{"subrating:value": 4.0})
    fit = quick_fit(replace(bare, table=bare.table.head(30), scale=None))
    report = whystars.subratings(fit)
    assert [row.score.value for row in report.profiles if row.subrating == "value"] == [4]
    assert np.isfinite(fit.annotations.subratings).all()
    with pytest.raises(InputError, match="needs items"):
        whystars.subratings(fit, split="paper")
