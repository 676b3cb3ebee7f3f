"""Each review's detected language, as a filter and as a way to group."""

import json

import polars as pl
import pytest
from typer.testing import CliRunner

import whystars
from support import servers
from whystars.cli.app import app
from whystars.engine.reports.filter_choices import filter_choices

GERMAN = [f"Das Zimmer {n} war leider sehr schmutzig und das Personal war unfreundlich." for n in range(5)]
ENGLISH = whystars.demo_reviews(120).select("id", "text", "rating")
MIXED = pl.concat([ENGLISH, pl.DataFrame({"id": list("abcde"), "text": GERMAN})], how="diagonal")
QUICK = {"chains": 1, "sweeps": 10, "topics": 4, "aspects": "none"}


def test_it_filters_fitted_and_newer_reviews_and_is_offered_once_there_are_two(service):
    dataset = servers.upload(service, ENGLISH.write_csv().encode())
    fit_id, pages = servers.fit(service, dataset, **QUICK), service.client("viewer", prefix="")
    assert 'name="language"' not in pages.get(f"/fits/{fit_id}").text
    servers.upload(service, MIXED.write_csv().encode(), dataset=dataset)
    assert '<option value="de">German (5)</option>' in pages.get(f"/fits/{fit_id}").text
    for spelling in ("de", "german"):
        found = service.api.get(f"/fits/{fit_id}/reviews", params={"language": spelling}).json()
        assert {review["id"] for review in found["reviews"]} == set("abcde")
        fit_id = servers.fit(service, dataset, **QUICK)
    share = service.api.post(f"/fits/{fit_id}/shares?language=de", json={}).json()
    assert share["description"] == "in German"


def test_commands_take_it(tmp_path):
    whystars.fit(MIXED, **QUICK).save(tmp_path)
    command = ["states", str(tmp_path), "--by", "language", "--json", "--language"]
    report = json.loads(CliRunner().invoke(app, [*command, "de"], catch_exceptions=False).stdout)
    assert (report["reviews"], {row["name"] for row in report["estimates"]}) == (5, {"German"})
    with pytest.raises(whystars.InputError, match="No review is in French"):
        CliRunner().invoke(app, [*command, "fr"], catch_exceptions=False)


def test_a_files_own_language_column_keeps_its_name():
    fit = whystars.fit(MIXED.with_columns(language=pl.Series(["Python"] * 100 + ["Rust"] * 25)), **QUICK)
    assert {row.name for row in whystars.segment_estimates(fit, by="language").estimates} == {"Python", "Rust"}
    assert [column.key for column in filter_choices(fit).columns] == ["extra:language"]
    assert whystars.Filters(extra={"language": ["Rust"]}).apply(fit).reviews.height == 25
    assert whystars.Filters(language=["de"]).apply(fit).reviews.height == 5
