"""Countries: how they are read, filtered, estimated and mapped."""

import csv
import io
import json
import re
from html import unescape

import polars as pl
import pytest
from playwright.sync_api import expect

import whystars
from support import servers
from support.browser import check_page, wait_for_charts
from support.uploading import Dataset
from whystars.engine.reading.countries import country_names, read_countries, three_letter_codes
from whystars.frontend.assets import assets
from whystars.frontend.bundle import report_html

QUICK = {"chains": 1, "sweeps": 20, "topics": 4, "aspects": "none"}
SPELLINGS = {
    "IT": ["Italy", "it", "ITA", " italia", "Rome, Italy", "it-IT"],
    "GB": ["UK", "U.K.", "England", "GBR", "1 Abbey Road London NW8 United Kingdom"],
    "US": ["USA", "United States of America", "Estados Unidos", "Los Angeles, CA", "New Mexico"],
    "KR": ["South Korea", "Korea, Republic of", "대한민국"],
    "CI": ["Côte d’Ivoire", "Cote d'Ivoire", "Ivory Coast"],
    "DE": ["Deutschland", "Allemagne"],
    "GE": ["Georgia"],
    "NA": ["Namibia", "NAM"],
    None: ["NA", "n/a", "Europe", "Italian", "Calgary, AB", "Adelaide, SA", "-", None],
}
PLACES = pl.Series("guest_from", ["Italy", "DE", "FRA", "Singapore"] * 99 + ["Malta", "Peru", "Atlantis", None])
REVIEWS = whystars.demo_reviews(400).select("id", "text", "rating", PLACES)


@pytest.fixture(scope="module")
def fit():
    return whystars.fit(whystars.read_reviews(REVIEWS, country="guest_from"), **QUICK)


def test_spellings():
    for code, spellings in SPELLINGS.items():
        assert read_countries(pl.Series(spellings)).to_list() == [code] * len(spellings)
    assert read_countries(pl.Series(country_names().values())).to_list() == list(country_names())


def test_every_country_has_an_outline_or_a_centre():
    shipped = json.loads(assets()["world_110m.json"])["objects"]["countries"]["geometries"]
    assert {one["id"] for one in shipped if "id" in one} == set(three_letter_codes().values())


def test_the_column_is_found_or_named_and_a_nationality_takes_no_state_away():
    rows = [{"text": "Fine.", "state": "TX", "Reviewer_Nationality": place} for place in ("Italy", "Atlantis", None)]
    found = whystars.read_reviews(rows)
    assert found.table.select("state", "country").rows() == [("TX", "IT"), ("TX", "US"), ("TX", "US")]
    assert "Atlantis" in found.report.notes[0]
    assert whystars.read_reviews(rows, country="none").table["country"].to_list() == ["US"] * 3
    assert whystars.read_reviews([{"text": "Fine.", "country": "Wine"}]).report.columns.country is None


def test_the_estimates_are_those_of_the_same_reviews_in_states(fit):
    states = {"IT": "IL", "DE": "DE", "FR": "FL", "SG": "SC", "MT": "MT", "PE": "PA"}
    moved = fit.follow(fit.reviews.drop("held_out").with_columns(state=pl.col("country").replace(states)))
    mine, theirs = (whystars.segment_estimates(moved, by).to_polars("estimates") for by in ("country", "state"))
    both = mine.with_columns(pl.col("segment").replace(states)).join(theirs, on=["segment", "topic", "measure"])
    assert both["low"].to_list() == pytest.approx(both["low_right"].to_list())
    assert (both.height > 100, "Germany" in mine["name"]) == (True, True)
    assert [whystars.Filters(country=name).apply(fit).reviews.height for name in ("IT", "italy", "ESP")] == [99, 99, 0]


def test_a_dataset_reads_each_uploads_column(service_on_both):
    dataset = Dataset(service_on_both)
    dataset.upload("text,from\nGood pasta.,Italy\n", columns='{"country": "from"}')
    dataset.upload("text,From\nGood beer.,DE\n")
    dataset.post([{"text": "Good cheese.", "country": "FRA"}, {"text": "Good steak.", "state": "TX", "country": "US"}])
    assert dataset.load().table["country"].to_list() == ["IT", "DE", "FR", "US"]


def test_the_map_opens_on_countries_and_its_download_is_its_card(up, page):
    fit_id = servers.fit(
        up, servers.upload(up, REVIEWS.rename({"guest_from": "country"}).write_csv().encode()), **QUICK
    )
    page.goto(up.login_link())
    page.goto(f"{up.url}/fits/{fit_id}/map")
    check_page(page)
    expect(page.get_by_text("across 6 countries")).to_be_visible()
    expect(page.locator(".choroplethlocation")).to_have_count(4)
    link = unescape(re.search(r'href="([^"]*estimates\.csv[^"]*)"', page.content())[1])
    rows = list(csv.DictReader(io.StringIO(page.request.get(up.url + link).body().decode("utf-8-sig"))))
    assert [row["name"] for row in rows] == page.locator("table").first.locator("tbody th").all_inner_texts()
    assert {row["measure"] for row in rows} == {"complaint"}
    with page.expect_request(lambda request: "country=SG" in request.url):
        page.get_by_role("link", name="Singapore").first.click()


def test_the_report_file_draws_them_with_no_network(fit, page, tmp_path):
    (tmp_path / "report.html").write_text(report_html(fit), encoding="utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    wait_for_charts(page)
    expect(page.locator(".choroplethlocation")).to_have_count(4)
