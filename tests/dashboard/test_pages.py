"""Every page, as HTML, for every kind of fit."""

import json
import re
from html.parser import HTMLParser
from typing import get_args
from urllib.parse import parse_qsl, urlencode, urlsplit

import plotly.graph_objects as go
import polars as pl
import pytest

from support.marked_up import COLUMN, ITEM, MARKUP, as_csv, marked_up_reviews
from support.servers import fit, in_process, upload
from whystars.engine.core.effect_kinds import COMPLAINT
from whystars.engine.core.settings import ModelName
from whystars.engine.reports.priorities import Priority
from whystars.frontend.figures.drivers import priority_chart

pytestmark = pytest.mark.system

TABS = (
    "",
    "themes",
    "scorecard",
    "drivers",
    "topics",
    "map",
    "trends",
    "compare",
    "reviews",
    "method",
    "sentences",
    "share",
    "report",
)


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


def test_markup_reaches_the_pages_inside_a_reviews_text(site):
    """Were the import to clean it away, no test of the pages would show that quotes are escaped."""
    assert f"The {MARKUP} room was dirty" in site.tab("reviews", q="data-planted").text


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


def test_filters_show_on_every_page_and_survive_every_link_and_form(site):
    sample = site.service.api.post(f"/datasets/{site.dataset}/samples", json={"size": 10}).json()["id"]
    names = [*TABS, "changes", "outside", "subratings", "gold", f"gold/{sample}", f"gold/{sample}/score"]
    names.remove("report")
    for name in names:
        page = site.tab(name, item=ITEM)
        assert f"Remove the filter {ITEM}" in page.values("aria-label"), name
        clearing = f"/fits/{site.fit}/{name}".rstrip("/")
        onward = [link for link in page.values("href") + page.values("data-then") if link.startswith("/fits/")]
        assert {link for link in onward if "item" not in dict(parse_qsl(urlsplit(link).query))} == {clearing}, name
        forms = [tag for tag in page.tags if tag["tag"] == "form" and not {"data-api", "method"} & tag.keys()]
        kept = [tag for tag in page.tags if (tag.get("type"), tag.get("name")) == ("hidden", "item")]
        assert len(kept) == len(forms), name


def test_every_table_has_downloads_and_every_chart_an_image_button(site):
    site.service.api.post(f"/datasets/{site.dataset}/schedules", json={"cron": "0 3 1 1 *"}).raise_for_status()
    [upload] = site.service.api.get(f"/datasets/{site.dataset}/uploads").json()
    tabs = [name for name in (*TABS, "changes", "subratings", "gold") if name != "report"]
    paths = [f"/fits/{site.fit}/{name}".rstrip("/") for name in tabs]
    paths += [f"/datasets/{site.dataset}{end}" for end in ("", "/fits", "/schedules")]
    downloads = set()
    for path in [*paths, "/keys", f"/uploads/{upload['id']}"]:
        for card in site.client.get(path).text.split("<section")[1:]:
            files = re.findall(r'href="([^"?]+\.xlsx)', card)
            assert files or "<table" not in card, (path, card[:200])
            assert card.count("data-image") == card.count("data-figure"), (path, card[:200])
            downloads |= {file for file in files if "/fits/" not in file}
    assert len(downloads) >= 6
    assert {file: code for file in downloads if (code := site.client.get(file).status_code) != 200} == {}


def test_a_filtered_report_holds_no_word_from_other_reviews(site):
    secret = " Zanzibar quokka scandal. Quokka scandal in Zanzibar."
    elsewhere = (pl.col("item") != ITEM) & (pl.int_range(400) % 2 == 0)
    reviews = marked_up_reviews(400).with_columns(
        text=pl.col("text") + pl.when(elsewhere).then(pl.lit(secret)).otherwise(pl.lit(""))
    )
    fit_id = fit(site.service, upload(site.service, as_csv(reviews)))
    [topic] = [
        one for one in site.service.api.get(f"/fits/{fit_id}/topics").json()["topics"] if "quokka" in one["words"][:3]
    ]
    assert re.search("quokka|zanzibar|scandal", topic["name"])
    assert "quokka" in site.tab("report", fit_id).text

    link = site.service.api.post(f"/fits/{fit_id}/shares", params={"item": ITEM}, json={}).json()["url"]
    query = "?" + urlencode({"item": ITEM})
    for path in (urlsplit(link).path, f"/fits/{fit_id}/report{query}", f"/api/v1/fits/{fit_id}/report.html{query}"):
        html = site.client.get(path).text
        assert "breakfast" in html.partition("Top words")[2]
        assert not re.search("quokka|scandal", html, re.IGNORECASE), path
    assert '<li class="chip">quokka' not in site.client.get(f"/fits/{fit_id}/topics{query}").text


def test_every_priority_is_named_however_close_they_lie():
    same = {"colour": 0, "reach": 0.06, "stars": -0.42, "low": -0.5, "high": -0.3, "gain": 0.03}
    chart = priority_chart([Priority(topic=name, name=f"<b>{name}", **same) for name in "abcdef"], COMPLAINT)
    pointers = chart["layout"]["annotations"]
    names = [*filter(None, chart["data"][0]["text"]), *(one["text"] for one in pointers)]
    assert sorted(names) == [f"&lt;b&gt;{name}" for name in "abcdef"]
    assert len({(one["ax"], one["ay"]) for one in pointers}) == len(pointers) > 1


def test_a_clause_about_two_topics_is_quoted_once(site):
    both = pl.when(pl.int_range(400) < 60).then(pl.lit("The rude staff left the dirty bathroom filthy."))
    reviews = (
        marked_up_reviews(400).drop("title").with_columns(text=both.otherwise("text"), item=both.otherwise("item"))
    )
    fit_id, query = fit(site.service, upload(site.service, as_csv(reviews))), {"item": reviews["item"][0]}
    rows = site.service.api.get(f"/fits/{fit_id}/sentences", params=query | {"order": "newest"}).json()["sentences"]
    page = site.tab("sentences", fit_id, order="newest", **query)
    assert site.tab("sentences", fit_id, **query).values("tag").count("mark") == 1
    download = site.service.api.get(f"/fits/{fit_id}/sentences/sentences.csv", params=query)
    assert pl.read_csv(download.content).height >= 120
    assert page.values("tag").count("mark") == len({row["review"] for row in rows}) < len(rows)
    assert all(row["name"] in page.text for row in rows)
    assert site.tab("report", fit_id, **query).values("tag").count("mark") == 1


def test_a_filtered_overview_says_what_is_not_filtered_and_offers_no_map_of_one_state(site):
    def maps(page):
        return [link for link in page.values("href") if "/map?" in link and "topic=" in link and "by=" not in link]

    whole, florida = site.tab("", **{"from": "2000-01-01"}), site.tab("", state="FL")
    assert (bool(maps(whole)), maps(florida)) == (True, [])
    assert all("in stars comes from all reviews" in page.text for page in (florida, site.tab("report", state="FL")))


def test_pages_that_rank_by_the_latest_reviews_say_so_and_link_to_them(site):
    report = site.service.api.get(f"/fits/{site.fit}/overview").json()
    period = report["period"]
    latest = f"the latest {period['reviews']:,} reviews"
    for name in ("", "map", "trends", "report"):
        assert latest in site.tab(name).text
        assert "the latest " not in site.tab(name, **{"from": "2000-01-01"}).text
    assert "the Overview ranks by the reviews since" in site.tab("drivers").text
    link = next(link for link in site.tab("").values("href") if "/sentences?" in link)
    assert dict(parse_qsl(urlsplit(link).query))["from"] == period["start"]


def test_another_random_sample_is_one_click_away(site):
    first = site.tab("sentences", order="random")
    [link] = [link for link in first.values("href") if "seed=1" in link]
    reviews = [[each for each in page.values("href") if "review=" in each] for page in (first, site.get(link))]
    assert reviews[0] != reviews[1]


def test_a_comparison_opens_the_sentences_of_either_group(site):
    def total(**query):
        return site.service.api.get(f"/fits/{site.fit}/sentences", params={"topic": "room", **query}).json()["total"]

    def shown(**query):
        return int(
            re.search(r"([\d,]+) mentions", site.tab("sentences", topic="room", **query).text)[1].replace(",", "")
        )

    florida = {"segment.state": "FL"}
    assert shown(**florida) == total(state="FL")
    assert shown(**florida, side="other") == total(**florida, side="other") == total() - total(state="FL")
    assert shown(**florida, side="other", **{"other.state": "TX"}) == total(state="TX")
    assert any("side=other" in link for link in site.tab("compare", **florida).values("href"))


def test_authors_are_ranked_and_open_their_own_sentences(site):
    reviews = marked_up_reviews(400).with_columns(author=pl.format("writer {}", pl.int_range(400) % 5))
    fit_id = fit(site.service, upload(site.service, as_csv(reviews)), sweeps=10)
    page = site.tab("map", fit_id, by="author")
    assert "author" in page.values("value")
    [trace] = page.figures()[0]["data"]
    assert len(trace["customdata"]) == 5
    assert re.search(
        r"80 of 400 reviews.*: by writer \d", site.get(f"/fits/{fit_id}/sentences?{trace['customdata'][0]}").text
    )


def test_pages_show_what_rest_gives_for_the_same_filter(site):
    query = {f"extra:{COLUMN}": "business", "from": "2025-01-01"}
    overview = site.service.api.get(f"/fits/{site.fit}/overview", params=query).json()
    text = site.tab("", **query).text
    assert 0 < overview["reviews"] < 1200
    assert f"{overview['reviews']} of 1,200 reviews" in text
    assert overview["findings"][0]["kind"] == "fix"
    assert all(finding["text"] in text for finding in overview["findings"])

    asked = {"topic": "service", "kind": "complaint", "change": -0.25}
    outcome = site.service.api.get(f"/fits/{site.fit}/what-if", params=query | asked).json()
    assert (
        f"{outcome['stars']:+.3f} stars" in site.tab("drivers", driver="complaint:service", change=-0.25, **query).text
    )


@pytest.mark.parametrize("model", get_args(ModelName)[1:])
def test_pages_work_for_every_model(site, model):
    fit_id = fit(site.service, site.small, model=model, sweeps=20)
    pages = site.tabs(fit_id)
    assert "All drivers" in pages["drivers"].text
    assert "Top words" in pages["topics"].text
    assert "What changed" in site.tab("scorecard/row", fit_id, segment=ITEM).text
    report = site.service.api.get(f"/fits/{fit_id}/overview").json()
    names, tiles = (
        {row["topic"]: row["name"] for row in report["priorities"]},
        pages[""].text.partition("Verdict on")[0],
    )
    first = next((finding for finding in report["findings"] if finding["kind"] == "fix"), None)
    tile = re.search(r"(Tied to fix|Fix) first(.+)", tiles)
    assert (tile and tile[1]) == (first and ("Tied to fix" if first["tied_with"] else "Fix"))
    assert not first or names[first["topic"]].lower() in tile[2].lower()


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
    assert "Nothing to rank" in pages["scorecard"].text
    assert not any("Synthetic" in page.text for page in pages.values())


def test_a_fit_from_words_alone_says_why_it_has_no_themes(site):
    assert "It read words alone, and themes are found by meaning" in site.tab("themes").text
    assert "Only a fit that reads for meaning has themes" in site.tab("themes/h1", status=422).text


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
    imported = upload_page(as_csv(marked_up_reviews(200)), "succeeded").text
    assert "200 new" in imported
    assert marked_up_reviews(200)["text"][1][:30] in imported
    assert "Fit 200 reviews" in site.get(f"/datasets/{dataset}").text
    fit(site.service, dataset)
    again = upload_page(as_csv(marked_up_reviews(200)), "succeeded").text
    assert "200 already here" in again
    assert "The first reviews, as read" in again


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
    client = site.service.client(prefix="")
    packed, plain = (client.get(folder + "plotly.min.js", headers={"Accept-Encoding": way}) for way in ("gzip", ""))
    assert (packed.headers["Content-Encoding"], "immutable" in packed.headers["Cache-Control"]) == ("gzip", True)
    assert "Content-Encoding" not in plain.headers
    assert packed.content == plain.content


def test_only_a_page_with_a_chart_fetches_plotly_early(site):
    [folder] = site.get("/").values("data-static")
    assert folder + "plotly.min.js" in site.tab("").values("href")
    assert folder + "plotly.min.js" not in site.tab("reviews").values("href")


def test_the_current_fit_opens_on_the_same_page_and_topic_and_only_a_fit_that_learns_offers_corrections(site):
    dataset = upload(site.service, as_csv(marked_up_reviews(300)))
    old = fit(site.service, dataset, aspects={"room": ["room"], "pool": ["pool"]}, topics=4, sweeps=10)
    current = fit(site.service, dataset, aspects={"room": ["room"]}, topics=3, sweeps=10)
    for topic, kept in (("room", "&topic=room"), ("pool", "")):
        links = site.tab("trends", old, state="FL", topic=topic, period="year").values("href")
        assert f"/fits/{current}/trends?state=FL{kept}&period=year" in links
    assert "Wrong topic?" in site.tab("sentences", current).text
    assert "Wrong topic?" not in site.tab("sentences", fit(site.service, dataset, model="lda", sweeps=10)).text
