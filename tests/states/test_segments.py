import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from support.state_data import annotated, state_reviews
from whystars.engine.core.errors import InputError
from whystars.engine.reading.table import PLACE
from whystars.engine.reports.segments import segment_estimates
from whystars.engine.reports.summary import state_summaries
from whystars.engine.stats.pooling import Clusters, GroupMeans, discoveries, group_means, shrink


def complaints(fit, **options):
    report = segment_estimates(fit, topic="t0", measure="complaint", **options)
    return {row.segment: row for row in report.estimates}


def simulate(seed, runs, **options):
    rng = np.random.default_rng(seed)
    for _ in range(runs):
        fit, truth = state_reviews(rng, **options)
        for row in segment_estimates(fit, measure="complaint").estimates:
            yield row, truth[row.segment][int(row.topic[1:])]


def test_shrunk_estimates_beat_raw_shares_and_their_intervals_hold_the_truth():
    rows = list(simulate(0, 10, state_spread=0.3))
    shrunk, raw = (np.mean([(getattr(row, name) - truth) ** 2 for row, truth in rows]) for name in ("estimate", "raw"))
    assert shrunk < raw / 2
    assert 0.9 < np.mean([row.low <= truth <= row.high for row, truth in rows]) < 0.99
    assert any(row.differs for row, _ in rows)


@pytest.mark.parametrize("item_spread", [0, 1.2])
def test_states_that_are_alike_are_hardly_ever_marked(item_spread):
    rows = simulate(1, 10, state_spread=0, item_spread=item_spread)
    assert np.mean([row.differs is not None for row, _ in rows]) < 0.01


def test_without_their_items_the_same_reviews_mark_states_that_are_alike():
    fit, _ = state_reviews(np.random.default_rng(1), 0, item_spread=1.2)
    rows = segment_estimates(fit.with_columns(item=pl.lit(None, pl.String)), measure="complaint").estimates
    assert np.mean([row.differs is not None for row in rows]) > 0.05


def test_one_bad_hotel_is_not_a_state_but_fifty_are():
    rng = np.random.default_rng(2)
    state = np.repeat(["CA", "TX", "NY", "FL", "OH", "VT", "ME", "WY"], [1000] * 5 + [200] * 3)
    item = np.concatenate([np.arange(5000) // 20, [300] * 200, 400 + np.arange(200) // 4, [500] * 180, range(600, 620)])
    rate = np.where(np.isin(item, [300, 500]) | (state == "ME"), 0.7, rng.beta(2, 8, 700)[item])
    rows = complaints(annotated(rng, (rng.random(len(rate)) < rate)[:, None], state=state, item=item))
    assert min(rows[code].raw for code in ("VT", "ME", "WY")) > 0.6
    assert (rows["VT"].too_few, rows["VT"].differs, rows["VT"].items) == (True, None, 1)
    assert (rows["WY"].too_few, rows["WY"].differs) == (False, None)
    assert rows["ME"].differs == "higher"


def test_variance_parts_match_a_mixed_model():
    rng = np.random.default_rng(3)
    item = rng.integers(0, 600, 6000)
    values = (item % 3 + rng.normal(0, 0.5, 600)[item] + rng.normal(0, 1, 6000))[:, None]
    means = group_means(Clusters.of(item % 3, 3, item), values)
    known = np.bincount(np.arange(600) % 3, 1 / (0.25 + 1 / np.bincount(item)))
    assert means.precision[:, 0] == pytest.approx(known, rel=0.15)


def test_shrinkage_matches_numerical_integration():
    mean, precision = np.array([0.1, 0.5, 0.3, 0.9, 0.2, 0.4]), np.array([400.0, 100, 50, 10, 200, 25])
    means = GroupMeans(*(part[:, None] for part in (mean, mean, precision, precision, np.full(6, 20))), np.ones(1))
    distance = mean - means.overall
    scale = np.sqrt(120 / precision.sum() + (distance**2).max())

    def density(spread):
        return stats.norm.pdf(distance, 0, np.sqrt(spread**2 + 1 / precision)).prod() * stats.cauchy.pdf(spread / scale)

    kept = integrate.quad_vec(lambda spread: density(spread) * spread**2 / (spread**2 + 1 / precision), 0, 20)[0]
    expected = means.overall + distance * kept / integrate.quad(density, 0, 20, points=[0.2])[0]
    assert shrink(means)[0][:, 0] == pytest.approx(expected, abs=1e-3)


@given(st.lists(st.tuples(st.floats(0, 0.2), st.booleans()), min_size=1, max_size=30))
def test_discoveries_are_benjamini_and_hochbergs(entries):
    p_values, tested = (np.array(part) for part in zip(*entries, strict=True))
    found = discoveries(p_values[:, None], tested[:, None], 0.0512)[:, 0]
    assert not found[~tested].any()
    assert found[tested].tolist() == (stats.false_discovery_control(p_values[tested]) <= 0.0512).tolist()


def test_raw_figures_and_counts_are_those_of_the_reviews():
    fit, _ = state_reviews(np.random.default_rng(4), 0.2, reviews=2000, items=300)
    fit = fit.with_columns(rating=pl.when(pl.col("rating") != 2).then("rating"))
    notes, rating = fit.annotations, fit.reviews["rating"].to_numpy()
    state = fit.reviews["state"].mode().sort()[0]
    here = (fit.reviews["state"] == state).to_numpy()
    discussed, rated = here & (notes.mention[:, 1] == 1), ~np.isnan(rating)
    expected = {
        (None, "rating"): rating[here & rated],
        ("t1", "rating"): rating[discussed & rated],
        ("t1", "sentiment"): notes.sentiment[discussed, 1],
        **{("t1", name): getattr(notes, name)[here, 1] for name in ("mention", "share", "complaint", "praise")},
    }
    rows = {(row.topic, row.measure): row for row in segment_estimates(fit).estimates if row.segment == state}
    for key, values in expected.items():
        assert (rows[key].raw, rows[key].reviews) == (pytest.approx(values.mean(), abs=1e-6), len(values))
    summary = next(each for each in state_summaries(fit) if each.state == state)
    assert summary.reviews == here.sum()
    assert summary.topics["t1"].sentiment == pytest.approx(rows["t1", "sentiment"].estimate)
    assert summary.topics["t1"].share == pytest.approx(rows["t1", "share"].estimate)


def test_a_long_ranking_keeps_both_ends():
    fit, _ = state_reviews(np.random.default_rng(5), 0.2, items=200)
    enough = [row.segment for row in complaints(fit, by="item", limit=500).values() if not row.too_few]
    assert list(complaints(fit, by="item", limit=6)) == enough[:3] + enough[-3:]


def test_any_column_can_segment_and_hidden_topics_stay_out():
    fit, _ = state_reviews(np.random.default_rng(6), 0.4, reviews=2000, topics=2)
    fit = fit.with_columns(pl.col("state").alias("extra:region"))
    assert {key: row.estimate for key, row in complaints(fit, by="region").items()} == {
        key: row.estimate for key, row in complaints(fit).items()
    }
    topics = [fit.record.topics[0].model_copy(update={"hidden": True}), fit.record.topics[1]]
    hidden = replace(fit, record=fit.record.model_copy(update={"topics": topics}))
    assert {row.topic for row in segment_estimates(hidden).estimates} == {None, "t1"}
    assert list(state_summaries(hidden)[0].topics) == ["t1"]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"by": "city"}, "state, country, item, author"),
        ({"topic": "pool"}, "t0, t1"),
        ({"measure": "joy"}, "mention, share"),
    ],
)
def test_a_wrong_name_lists_the_right_ones(options, remedy):
    with pytest.raises(InputError, match=remedy):
        segment_estimates(state_reviews(np.random.default_rng(0), 0, reviews=50)[0], **options)


ROW = st.tuples(
    st.sampled_from([None, "CA", "PR", "DC"]), st.sampled_from([None, "a", "b"]), st.sampled_from([None, 1.0, 5.0])
)


@pytest.mark.filterwarnings("error")
@given(st.lists(ROW, max_size=40), st.sampled_from([0, 0.5, 1]), st.sampled_from(["state", "item", "author"]))
def test_any_reviews_give_finite_ordered_figures(rows, rate, by):
    rng = np.random.default_rng(0)
    columns = {name: [row[k] for row in rows] for k, name in enumerate(["state", "item", "rating"])}
    fit = annotated(rng, rng.random((len(rows), 2)) < rate, **columns)
    report = segment_estimates(fit, by)
    json.dumps([report.model_dump(), [each.model_dump() for each in state_summaries(fit)]], allow_nan=False)
    assert report.reviews + report.missing + (report.abroad or 0) == len(rows)
    for row in report.estimates:
        assert row.low <= row.estimate <= row.high if row.reviews else row.estimate is None
        assert not (row.too_few and row.differs)


def test_reviews_from_abroad_are_counted_apart_from_those_with_no_state():
    columns = {"state": ["CA", None, None, None, None], "extra:Country": ["USA", "U.S.", None, "France", "Canada"]}
    columns[PLACE] = [None, None, "Tuscany", None, "Ontario"]
    report = segment_estimates(annotated(np.random.default_rng(0), np.zeros((5, 1)), **columns))
    assert (report.reviews, report.missing, report.abroad) == (1, 1, 3)
