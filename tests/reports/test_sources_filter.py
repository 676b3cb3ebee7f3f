"""The file or feed that each review came from, as a filter and as a way to group."""

import json

import polars as pl
import pytest
from typer.testing import CliRunner

import whystars
from support import servers
from support.uploading import Dataset
from whystars.cli.app import app

REVIEWS = whystars.demo_reviews(120).select("id", "text", "rating")
QUICK = {"chains": 1, "sweeps": 10, "topics": 4, "aspects": "none"}


def test_it_filters_fitted_and_newer_reviews_and_is_offered_once_there_are_two(service):
    dataset, pages = Dataset(service), service.client("viewer", prefix="")
    dataset.upload(REVIEWS[:100].write_csv(), name="Booking.csv")
    fit_id = servers.fit(service, dataset.id, **QUICK)
    assert 'name="source"' not in pages.get(f"/fits/{fit_id}").text
    assert dataset.upload(REVIEWS[90:115].write_csv(), source="Google")["source"] == "Google"
    dataset.post(REVIEWS[115:].to_dicts())
    assert '<option value="Google">Google (15)</option>' in pages.get(f"/fits/{fit_id}").text
    for source, count in {"Booking.csv": 100, "booking": 100, "google": 15, "API": 5, "Yelp": 0}.items():
        assert service.api.get(f"/fits/{fit_id}/reviews", params={"source": source}).json()["total"] == count


def test_a_review_keeps_its_first_source_until_that_upload_is_undone(service_on_both):
    dataset = Dataset(service_on_both)
    first = dataset.upload("id,text\na,Lovely pool.\nb,Cold soup.\n", name="first.csv")
    dataset.post([{"id": "a", "text": "Lovely pool."}, {"id": "b", "text": "Cold soup!"}], source="feed")
    assert dataset.load().table["source"].to_list() == ["first.csv"] * 2
    dataset.undo(first)
    assert dataset.load().table["source"].to_list() == ["feed"] * 2
    assert dataset.api.get(f"/datasets/{dataset.id}/reviews/a").json()["source"] == "feed"


def test_a_saved_model_and_the_commands_have_it(tmp_path):
    REVIEWS.with_columns(platform=pl.Series(["Yelp"] * 40 + ["Google"] * 80)).write_csv(tmp_path / "all.csv")
    whystars.fit(tmp_path / "all.csv", **QUICK).save(tmp_path)

    def by_source(where):
        command = ["states", str(tmp_path), "--by", "source", "--json", "--where", where]
        report = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)
        return report["reviews"], {row["name"] for row in report["estimates"]}

    assert (by_source("source=all"), by_source("source=yelp")) == ((120, {"all.csv"}), (40, {"all.csv"}))
    with pytest.raises(whystars.InputError, match="no filter 'sauce'"):
        by_source("sauce=all")
