"""Reviews with only a rating count in averages, trends and gains, and in nothing that is read from text."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import whystars
from support import servers
from support.uploading import Dataset
from whystars.engine.export.bulk import bulk_files

QUICK = {"chains": 1, "sweeps": 20, "topics": 4, "aspects": "none"}
WRITTEN = whystars.demo_reviews(300).select("id", "text", "rating", "date", "state")
BARE = pl.concat([WRITTEN.with_columns(id=pl.col("id") + copy, text=pl.lit(""), rating=5) for copy in "abc"])
EVERY = pl.concat([WRITTEN, BARE], how="vertical_relaxed").sort("id", maintain_order=True)


@pytest.fixture(scope="module")
def alone():
    return whystars.fit(EVERY.filter(pl.col("text") != ""), **QUICK)


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("textless")
    whystars.fit(EVERY, **QUICK).save(folder)
    return whystars.load(folder)


def test_they_change_no_topic_or_effect_and_thin_out_every_gain(fit, alone):
    assert np.array_equal(fit.annotations.complaint, alone.annotations.complaint)
    report = whystars.drivers(fit)
    assert (report.reviews, report.textless, fit.summary().textless) == (300, 900, 900)
    for mine, theirs in zip(report.drivers, whystars.drivers(alone).drivers, strict=True):
        assert (mine.stars, mine.reach, 4 * mine.gain) == pytest.approx((theirs.stars, theirs.reach, theirs.gain))
    first = report.drivers[0]
    ended = whystars.what_if(fit, first.topic, first.kind)
    assert (ended.average, ended.stars) == pytest.approx((EVERY["rating"].mean(), first.gain))


def test_the_export_holds_every_rating(fit, alone):
    files = bulk_files(fit)
    both = pl.concat(pl.read_parquet(files[name])["id", "rating"] for name in ("reviews.parquet", "textless.parquet"))
    assert sorted(both.rows()) == sorted(EVERY["id", "rating"].rows())
    assert b"textless.parquet" in files["manifest.json"]
    assert "textless.parquet" not in bulk_files(alone)


def test_averages_are_the_sites_under_any_filter(fit, alone):
    state = WRITTEN["state"].mode()[0]
    there = EVERY.filter(state=state)["rating"].mean()
    assert whystars.overview(fit).rating.value == pytest.approx(EVERY["rating"].mean())
    assert whystars.overview(whystars.Filters(state=state).apply(fit)).rating.value == pytest.approx(there)
    compared, written = (whystars.compare(one, whystars.Filters(state=state)) for one in (fit, alone))
    assert compared.segment.rating.value == pytest.approx(there)
    assert (compared.gap.value, compared.explained.value) == pytest.approx(
        (written.gap.value / 4, written.explained.value / 4)
    )
    rows = whystars.segment_estimates(fit, measure="rating").estimates
    assert next(row.raw for row in rows if (row.segment, row.topic) == (state, None)) == pytest.approx(there)


def test_a_period_or_a_place_with_only_ratings_has_an_average_and_no_rates(fit, alone):
    early = {"text": "", "rating": 2, "date": WRITTEN["date"].min().replace(day=1) - date.resolution, "state": "GU"}
    grown = fit.extend(whystars.read_reviews([early] * 30, text="text", scale="1-5").table)
    report = whystars.trends(grown)
    assert (report.periods[0].reviews, report.periods[0].textless, report.periods[0].rating.value) == (30, 30, 2)
    assert report.topics == whystars.trends(alone).topics
    rows = [row for row in whystars.segment_estimates(grown).estimates if row.segment == "GU"]
    assert [(row.topic, row.raw) for row in rows if row.reviews] == [(None, 2)]


def test_a_stored_fit_follows_them_as_they_come_gain_a_text_and_go(service):
    dataset, pages = Dataset(service), service.client("viewer", prefix="")
    dataset.upload(WRITTEN.write_csv())
    first = dataset.upload(BARE[:100].write_csv(), name="bare.csv")
    fit_id = servers.fit(service, dataset.id, **QUICK)

    def counted():
        report = service.api.get(f"/fits/{fit_id}/overview").json()
        assert report["rating"]["value"] == pytest.approx(dataset.load().table["rating"].mean())
        return report["reviews"], report["textless"]

    assert counted() == (300, 100)
    assert "also count the 100 with only a rating" in pages.get(f"/fits/{fit_id}").text
    assert "These reviews have only a rating" in pages.get(f"/fits/{fit_id}?source=bare.csv").text
    dataset.post([{"rating": 1}, {"id": BARE["id"][0], "rating": 5, "text": "A lovely room."}])
    assert counted() == (301, 100)
    wanted = {"aspects": {"room": ["room"]}, "size": 200}
    sample = service.api.post(f"/datasets/{dataset.id}/samples", json=wanted)
    assert "leaves about 150 reviews to label" in sample.text
    dataset.undo(first)
    assert counted() == (301, 1)
    assert service.api.get(f"/fits/{fit_id}/summary").json()["textless"] == 0


def test_the_scorecard_takes_ratings_from_all_and_losses_from_the_written(fit, alone):
    state = WRITTEN["state"].mode()[0]
    mine, theirs = (whystars.segment_scorecard(one, state, by="state") for one in (fit, alone))
    assert mine.standing.rating == pytest.approx(EVERY.filter(state=state)["rating"].mean())
    assert mine.standing.rating - mine.other_rating == pytest.approx(mine.gap.value)
    assert mine.standing.reviews + mine.textless == EVERY.filter(state=state).height > theirs.standing.reviews
    assert mine.standing.stars_lost == theirs.standing.stars_lost
    assert 4 * mine.fixes[0].gain == pytest.approx(theirs.fixes[0].gain)
