"""The scorecard's figures, against a planted truth and against the Map's."""

import json
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

import whystars
from support.planted import COMPLAINT, planted_fit
from whystars.engine.core.formats import ordinal

TEXAS = {f"Inn {number}" for number in range(2, 30, 3)}


@pytest.fixture(scope="module")
def fit():
    return planted_fit(texas=0.35, rise=0.25)


@pytest.fixture
def page_of(fit):
    return lambda segment, fit=fit, **asked: whystars.segment_scorecard(fit, segment, **asked)


def test_the_planted_places_lead_and_each_cell_is_the_maps(fit):
    card = whystars.scorecard(fit, "item")
    assert {row.segment for row in card.rows[:10]} == TEXAS
    assert [row.rank for row in card.rows] == list(range(1, 31))
    assert (card.across, card.columns[0].id) == ("topics", "rooms")
    lost = fit.annotations.complaint @ -np.array(list(COMPLAINT.values()))
    assert card.overall.stars_lost.value == pytest.approx(lost.mean(), rel=0.01)
    mapped = whystars.segment_estimates(fit, "item", measure="complaint").estimates
    expected = {(one.segment, one.topic): (one.estimate, one.low, one.differs) for one in mapped}
    assert len(card.cells) == len(expected) == 120
    for cell in card.cells:
        assert (cell.reach.value, cell.reach.low, cell.differs) == pytest.approx(expected[cell.segment, cell.id])


def test_a_large_place_leads_by_its_total_and_not_per_review(fit):
    items = pl.when(pl.col("item").is_in(TEXAS)).then("item").otherwise(pl.lit("Grand"))
    merged = replace(fit, reviews=fit.reviews.with_columns(item=items))
    per_review, in_all = whystars.scorecard(merged, rank_by="per_review"), whystars.scorecard(merged)
    assert (per_review.rows[-1].segment, in_all.rows[0].segment, in_all.rows[0].rank) == ("Grand", "Grand", 1)
    lost = fit.annotations.complaint @ -np.array(list(COMPLAINT.values()))
    assert in_all.rows[0].total == pytest.approx(lost[merged.reviews["item"] == "Grand"].sum(), rel=0.02)
    assert in_all.overall.total == pytest.approx(lost.sum(), rel=0.02)


def test_a_few_bad_reviews_are_shrunk_and_get_no_rank(fit):
    worst = np.argsort(-fit.annotations.complaint.sum(1))[:3]
    items = pl.when(pl.int_range(pl.len()).is_in(worst.tolist())).then(pl.lit("Tiny")).otherwise("item")
    last = whystars.scorecard(replace(fit, reviews=fit.reviews.with_columns(item=items))).rows[-1]
    assert (last.segment, last.rank, last.too_few) == ("Tiny", None, True)
    assert last.complaints.value < 0.5 * fit.annotations.complaint[worst].sum(1).mean()


def test_a_managers_page_finds_the_planted_fault_its_rise_and_the_loss_to_rivals(fit, page_of):
    page = page_of("inn 2", rival=("Inn 0", "Inn 1", "Inn 3"))
    own = fit.reviews.filter(item="Inn 2")
    assert (page.standing.reviews, page.standing.rating) == (own.height, pytest.approx(own["rating"].mean()))
    assert page.other_reviews == fit.reviews["item"].is_in(["Inn 0", "Inn 1", "Inn 3"]).sum()
    assert (len(page.fixes), page.fixes[0].topic) == (3, "rooms")
    assert page.fixes[0].reviews == own["text"].str.contains("room was awful").sum()
    assert {quote.item for fix in page.fixes for quote in fix.quotes} == {"Inn 2"}
    assert [(one.topic, one.kind) for one in page.losses if one.clear] == [("rooms", "complaint")]
    assert page_of("Inn 0", rival=("Inn 2", "Inn 5")).wins[0].topic == "rooms"
    [rise] = page_of("California", whystars.Filters(date_to=date(2024, 6, 30)).apply(fit), by="state").changes
    assert (rise.topic, rise.direction, rise.alert) == ("rooms", "rose", True)


def test_a_fall_in_its_rating_is_told_from_chance(fit, page_of):
    steady = page_of("Inn 1")
    assert steady.rating_change.low < 0 < steady.rating_change.high
    lower = pl.when(pl.col("date") >= steady.recent.start).then(pl.col("rating").clip(1, 2)).otherwise("rating")
    page = page_of("Inn 1", replace(fit, reviews=fit.reviews.with_columns(rating=lower)))
    assert page.rating_change.value == pytest.approx(page.recent.rating - page.baseline.rating)
    assert page.rating_change.high < 0


@pytest.mark.parametrize(("segment", "rivals"), [("Inn", ()), ("Inn 2", ("Nowhere",)), ("Inn 2", ("inn 2",))])
def test_an_unknown_name_is_refused(page_of, segment, rivals):
    with pytest.raises(whystars.InputError, match=r"is called|own rival"):
        page_of(segment, rival=rivals)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("reviews", [0, 1, 2, 50])
@pytest.mark.parametrize("rated", [True, False])
def test_it_copes_with_little(fit, page_of, reviews, rated):
    few = fit.subset(np.arange(reviews))
    if not rated:
        table = few.reviews.with_columns(rating=pl.lit(None, pl.Float64), date=pl.lit(None, date))
        record = few.record.model_copy(update={"effects": [], "scale": None})
        few = replace(few, reviews=table, record=record, draws=few.draws | {"stars": np.zeros((2, 300, 0))})
    card = whystars.scorecard(few)
    assert all((row.stars_lost is not None) == rated for row in card.rows)
    assert sum(row.reviews for row in card.rows) == reviews
    for report in (card, *(page_of(row.segment, few) for row in card.rows[:1])):
        json.dumps(report.model_dump(), allow_nan=False, default=str)
        assert report.tables()


def test_places_are_written_as_they_are_said():
    assert [ordinal(place) for place in (1, 2, 3, 11, 22, 113)] == ["1st", "2nd", "3rd", "11th", "22nd", "113th"]
