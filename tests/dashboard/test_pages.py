"""Every page, as HTML, for every kind of fit."""

import json
import re
from html.parser import HTMLParser
from typing import get_args
from urllib.parse import urlencode

import plotly.graph_objects as go
import pytest

from support.marked_up import COLUMN, ITEM, MARKUP, as_csv, marked_up_reviews
from support.servers import fit, in_process, upload
from whystars.engine.settings import ModelName

TABS = ("", "drivers", "topics", "map", "trends", "compare", "reviews", "method", "sentences", "share", "report")


class Document(HTMLParser):
    def __init__(self, response, status=200):
        super().__init__()
        assert response.status_code == status, (response.url, response.text[-1500:])
        self.tags, self.text = [], ""
        self.feed(response.text)
        self.text = " ".join(self.text.split())
        assert self.values("data-planted") == []
        assert not re.search(r"\b(nan|NaN|None(?!:)|Undefined)\b", self.text), response.url

    def handle_starttag(self, tag, attrs):
        self.tags.append(dict(attrs, tag=tag))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [tag[attribute] for tag in self.tags if attribute in tag]

    def figures(self):
        return [json.loads(figure) for figure in self.values("data-figure")]


class Site:
    def __init__(self, service):
        self.service = service
        self.client = service.client("admin", prefix="")
        self.client.headers["Accept"] = "text/html"
        self.dataset = upload(service, as_csv(marked_up_reviews()))
        service.api.patch(f"/datasets/{self.dataset}", json={"name": MARKUP}).raise_for_status()
        self.small = upload(service, as_csv(marked_up_reviews(400)))
        self.fit = fit(service, self.dataset)
        service.api.patch(f"/fits/{self.fit}/topics/cleanliness", json={"name": MARKUP}).raise_for_status()

    def get(self, path, status=200):
        return Document(self.client.get(path), status)

    def tab(self, name, fit_id=None, status=200, **query):
        return self.get(f"/fits/{fit_id or self.fit}/{name}".rstrip("/") + "?" + urlencode(query), status)

    def tabs(self, fit_id=None, **query):
        return {name: self.tab(name, fit_id, **query) for name in TABS}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("pages")) as service:
        yield Site(service)


def test_every_page_marks_synthetic_data_and_keeps_markup_as_text(site):
    others = ("/", f"/datasets/{site.dataset}", f"/datasets/{site.dataset}/fits")
    for name, page in (site.tabs() | {path: site.get(path) for path in others}).items():
        assert "Synthetic data" in page.text, name
        assert MARKUP in page.text, name
        assert all("src" in tag for tag in page.tags if tag["tag"] == "script"), name
        assert not any(MARKUP[:4] in figure for figure in map(json.dumps, _without_queries(page.figures()))), name


def _without_queries(figures):
    return [[{**trace, "customdata": None} for trace in figure["data"]] + [figure["layout"]] for figure in figures]


def test_figures_are_valid_plotly_and_each_point_opens_sentences(site):
    for name in ("", "drivers", "topics", "trends", "compare"):
        figures = site.tab(name).figures()
        assert figures, name
        for figure in figures:
            go.Figure(figure)
            for trace in figure["data"]:
                if trace["hoverinfo"] != "skip":
                    assert len(trace["customdata"]) == len(trace["x"]) > 0
                    site.get(f"/fits/{site.fit}/sentences?{trace['customdata'][0]}")


def test_every_link_and_download_answers(site):
    pages = [*site.tabs(item=ITEM).values(), site.get(f"/datasets/{site.dataset}/fits")]
    links = {link for page in pages for link in page.values("href") if link.startswith("/")}
    by_kind = {(link.partition("?")[0], *sorted(re.findall(r"[?&]([^=]+)=", link))): link for link in sorted(links)}
    assert sum(".xlsx" in link for link in by_kind.values()) >= 10
    assert {link: code for link in by_kind.values() if (code := site.client.get(link).status_code) != 200} == {}


def test_pages_show_what_rest_gives_for_the_same_filter(site):
    query = {f"extra:{COLUMN}": "business", "from": "2025-01-01"}
    overview = site.service.api.get(f"/fits/{site.fit}/overview", params=query).json()
    text = site.tab("", **query).text
    assert 0 < overview["reviews"] < 1200
    assert f"{overview['reviews']} of 1,200 reviews" in text
    assert len(overview["findings"]) >= 3
    assert all(finding["text"] in text for finding in overview["findings"])

    asked = {"topic": "service", "kind": "complaint", "change": -0.25}
    outcome = site.service.api.get(f"/fits/{site.fit}/what-if", params=query | asked).json()
    assert (
        f"{outcome['stars']:+.3f} stars" in site.tab("drivers", driver="complaint:service", change=-0.25, **query).text
    )


@pytest.mark.parametrize("model", get_args(ModelName)[1:])
def test_pages_work_for_every_model(site, model):
    pages = site.tabs(fit(site.service, site.small, model=model, sweeps=20))
    assert "All drivers" in pages["drivers"].text
    assert "Top words" in pages["topics"].text
    advice = re.search(r"Fix “?([^”]+?)”? first", pages[""].text.partition("What matters most")[2])
    tile = re.search(r"Fix first(.+?)\+", pages[""].text)
    assert (advice and advice[1].lower()) == (tile and tile[1].lower())


def test_the_curve_shows_when_the_number_of_topics_was_chosen(site):
    page = site.tab("method", fit(site.service, site.small, model="sentence-lda", topics="auto", sweeps=20))
    assert "Choosing the number of topics" in page.text
    assert page.figures()[0]["data"][0]["marker"]["size"].count(14) == 1


def test_pages_say_what_is_missing_from_bare_text(site):
    dataset = upload(site.service, as_csv(marked_up_reviews(300).select("text")))
    pages = site.tabs(fit(site.service, dataset, use_rating=False))
    assert "What people write about" in pages[""].text
    assert "Drivers need ratings" in pages["drivers"].text
    assert "no dates" in pages["trends"].text
    assert "Nothing divides these reviews" in pages["compare"].text
    assert not any("Synthetic" in page.text for page in pages.values())


def test_filters_that_leave_few_reviews_or_none(site):
    day = site.service.api.get(f"/fits/{site.fit}/reviews").json()["reviews"][0]["date"]
    assert "Top words" in site.tabs(**{"from": day, "to": day})["topics"].text
    for name, page in site.tabs(item="no such item").items():
        own = {"report": "covers no review", "sentences": "No sentence here"}
        assert own.get(name, "No review passes these filters") in page.text


def test_mistakes_get_a_page_that_says_what_to_do(site):
    assert "Give a date such as" in site.tab("drivers", status=422, to=MARKUP).text
    assert "Go to the datasets" in site.tab("", "nothing", status=404).text
    assert "Check the address" in site.get("/nowhere", 404).text
    assert "Choose a smaller one" in site.tab("drivers", change=50).text
    assert "Nothing to compare" in site.tab("compare", **{"segment.state": "ZZ"}).text


def test_a_dataset_says_what_to_do_next_at_each_stage(site):
    dataset = site.service.api.post("/datasets", json={"name": "new"}).json()["id"]
    assert "Upload reviews first" in site.get(f"/datasets/{dataset}").text
    assert "No finished fit yet" in site.get(f"/datasets/{dataset}/fits").text

    def upload_page(content, status):
        accepted = site.service.api.post(f"/datasets/{dataset}/uploads", files={"file": (MARKUP, content)}).json()
        assert site.get(f"/uploads/{accepted['id']}").values("data-job") == [accepted["job"]]
        site.service.wait(accepted["job"], status)
        return site.get(f"/uploads/{accepted['id']}")

    assert "Nothing was imported" in upload_page(b"", "failed").text
    worded = "".join(
        f"The room was quite a bit like that on day {k},{['zib', 'zab', 'zob'][k % 3]}\n" for k in range(30)
    )
    assert upload_page(f"review,rating\n{worded}".encode(), "needs_input").values("name").count("labels[]") == 3
    assert "waiting for an answer" in site.get(f"/datasets/{dataset}").text
    assert "200 new" in upload_page(as_csv(marked_up_reviews(200)), "succeeded").text
    assert "Fit 200 reviews" in site.get(f"/datasets/{dataset}").text
    fit(site.service, dataset)
    assert "200 already here" in upload_page(as_csv(marked_up_reviews(200)), "succeeded").text


def test_a_fit_that_has_not_finished_shows_its_job(site):
    accepted = site.service.api.post(f"/datasets/{site.small}/fits", json={}).json()
    assert site.get(f"/jobs/{accepted['job']}").values("data-job") == [accepted["job"]]
    assert "Wait for it to finish" in site.tab("", accepted["id"], status=409).text
    site.service.api.post(f"/jobs/{accepted['job']}/cancel").raise_for_status()
    assert "Cancelled" in site.get(f"/jobs/{accepted['job']}").text


def test_a_viewer_sees_no_control_that_changes_anything(site):
    viewer = site.service.client("viewer", prefix="")
    for path in ("/", f"/datasets/{site.dataset}", f"/fits/{site.fit}/topics", f"/fits/{site.fit}/share"):
        assert len(site.get(path).values("data-api")) > 1
        assert Document(viewer.get(path)).values("data-api") == ["POST /sign-out"]
    assert viewer.get("/keys").status_code == 403


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/keys?a=b", "/keys?a=b"), ("//example.invalid", "/"), ("/\\example.invalid", "/"), ("/\t/example.invalid", "/")],
)
def test_signing_in_leads_only_to_this_site(site, wanted, reached):
    answer = site.service.client(prefix="").post("/sign-in", data={"key": site.service.key(), "next": wanted})
    assert (answer.status_code, answer.headers["Location"]) == (303, reached)


def test_plotly_is_compressed_and_kept_by_the_browser(site):
    [folder] = site.get("/").values("data-static")
    headers = site.service.client(prefix="").get(folder + "plotly.min.js").headers
    assert (headers["Content-Encoding"], "immutable" in headers["Cache-Control"]) == ("gzip", True)
