import csv
import io
import json
import re
import zipfile
from datetime import timedelta

import polars as pl
import pytest
from python_calamine import CalamineWorkbook
from sqlalchemy import select, update

import whystars
from support import servers
from whystars.engine.reports.own_words import topic_words
from whystars.frontend.view import FitDisplay
from whystars.service.fits import reports
from whystars.service.kit.database import transaction
from whystars.service.tables.base import now
from whystars.service.tables.reports import MergedEffects, ShareRow, TopicEditRow

pytestmark = pytest.mark.system

ITEM = '=HYPERLINK("x") <b>Inn</b>\r\né'


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def server(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
    with servers.in_process(tmp_path_factory.mktemp("data"), url) as running:
        table = whystars.demo_reviews(900).select("id", "text", "rating", "date", "item", "state")
        one_hotel = pl.when(pl.int_range(900) < 50)
        table = table.with_columns(
            item=one_hotel.then(pl.lit(ITEM)).otherwise("item"), state=one_hotel.then(pl.lit("TX")).otherwise("state")
        )
        running.dataset = servers.upload(running, table.write_csv().encode())
        running.fit = servers.fit(running, running.dataset, aspects="hotels")
        yield running


@pytest.fixture
def get(server):
    yield lambda name, fit=server.fit, **query: server.api.get(f"/fits/{fit}/{name}", params=query).raise_for_status()
    with transaction() as session:
        session.query(TopicEditRow).delete()


def edit(server, topic, **change):
    return server.api.patch(f"/fits/{server.fit}/topics/{topic}", json=change)


@pytest.mark.parametrize(
    ("name", "function", "query"),
    [
        ("overview", whystars.overview, {}),
        ("drivers", whystars.drivers, {}),
        ("what-if", whystars.what_if, {"topic": "service", "change": -0.5}),
        ("topics", whystars.topics, {}),
        ("sentences", whystars.sentences, {"topic": "service", "polarity": "complaint", "limit": 3}),
        ("reviews", whystars.search_reviews, {"q": "staff", "order": "lowest"}),
        ("words", topic_words, {}),
        ("trends", whystars.trends, {"period": "quarter"}),
        ("method", whystars.method, {}),
    ],
)
def test_rest_gives_what_the_library_gives(server, get, name, function, query):
    with transaction() as session:
        low = whystars.Filters(rating_max=4).apply(reports.open_fit(session, server.fit))
    expected = function(low, **query)
    assert get(name, rating_max=4, **query).json() == expected.model_dump(mode="json")
    query.pop("limit", None)
    for table in expected.table_names():
        rows = pl.read_csv(get(f"{name}/{table}.csv", rating_max=4, **query).content, infer_schema=False)
        if "step" in rows:  # A series of numbers has a row for each.
            assert rows.height == expected.to_polars(table)["values"].list.len().sum()
            rows = rows.filter(step="1").drop("step")
        assert rows.columns == expected.to_polars(table).columns
        assert rows.height == getattr(expected, "total", len(getattr(expected, table)))


def test_a_comparison_takes_both_sides_from_the_address(get):
    report = get("comparison", **{"segment.rating_min": 5, "other.rating_min": 2, "other.rating_max": 2}).json()
    assert (report["gap"]["value"], report["other"]["label"]) == (3, "rated 2")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("overview?stat=CA", "no parameter 'stat'"),
        ("overview?from=May", "a date such as"),
        ("sentences?limit=0", "limit"),
        ("sentences?cursor=x", "cursor"),
        ("trends/nothing.csv", "Its tables are"),
        ("trends/periods.pdf", "format"),
        ("comparison", "Choose a segment"),
    ],
)
def test_bad_requests_get_problem_details(server, path, message):
    answer = server.api.get(f"/fits/{server.fit}/{path}")
    assert (answer.status_code, answer.headers["content-type"]) == (422, "application/problem+json")
    assert message in answer.json()["detail"]


def test_a_download_past_the_limit_is_refused(server, monkeypatch):
    monkeypatch.setattr(reports, "MAX_EXPORT_ROWS", 10)
    assert server.api.get(f"/fits/{server.fit}/sentences/sentences.csv").status_code == 413


def test_users_text_stays_text_in_downloads(get):
    item = next(each["value"] for each in get("filters").json()["choices"] if each["value"].startswith("="))
    answer = get("reviews/reviews.csv", item=item)
    assert answer.headers["content-disposition"] == 'attachment; filename="reviews-hyperlink-x-b-inn-b-e.csv"'
    assert [row["item"] for row in csv.DictReader(io.StringIO(answer.text, newline=""))] == ["'" + item] * 50
    book = CalamineWorkbook.from_filelike(io.BytesIO(get("reviews/reviews.xlsx", item=item).content))
    assert item in book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1]
    page = get("report.html", item=item).text
    assert ("&lt;b&gt;Inn" in page, "<b>Inn" in page) == (True, False)
    archive = zipfile.ZipFile(io.BytesIO(get("export.zip", item=item).content))
    assert pl.read_parquet(archive.read("reviews.parquet"))["item"].to_list() == [item] * 50
    assert json.loads(archive.read("manifest.json"))["filter"] == item


def test_edits_add_up_show_at_once_and_can_be_undone(server, get):
    before = get("drivers").json()
    edit(server, "service", name="Staff")
    assert "Staff" in {each["name"] for each in get("drivers").json()["drivers"]}
    assert edit(server, "service", hidden=True).json()["name"] == "Staff"
    assert "service" not in {each["topic"] for each in get("drivers").json()["drivers"]}
    server.api.delete(f"/fits/{server.fit}/topics/service").raise_for_status()
    assert get("drivers").json() == before


def test_a_merge_is_estimated_once_and_cannot_form_a_circle(server, get):
    first, second = (each["id"] for each in get("topics").json()["topics"][:2])
    alone = get("sentences", topic=second).json()["total"]
    edit(server, first, merge_into=second).raise_for_status()
    assert get("sentences", topic=second).json()["total"] > alone
    with transaction() as session:
        assert session.scalars(select(MergedEffects.merges)).all() == [json.dumps({first: second})]
    for topic, target in [(second, first), (second, second), (second, "nothing"), ("nothing", second)]:
        assert edit(server, topic, merge_into=target).status_code == 422
    assert list(get("topic-edits").json()) == [first]


def test_edits_survive_a_refit_that_makes_a_free_topic_an_aspect(server, get):
    free = max((each for each in get("topics").json()["topics"] if not each["seeds"]), key=lambda each: each["share"])
    edit(server, free["id"], name="Mine", seeds=free["words"][:3]).raise_for_status()
    edit(server, "service", name="Staff")
    accepted = server.api.post(f"/fits/{server.fit}/refit").raise_for_status().json()
    server.wait(accepted["job"])
    after = {each["id"]: each for each in get("topics", accepted["id"]).json()["topics"]}
    assert (after[free["id"]]["name"], after[free["id"]]["seeds"]) == ("Mine", free["words"][:3])
    assert after["service"]["name"] == "Staff"
    both = server.api.get(f"/datasets/{server.dataset}/fit-comparison").json()
    assert {each["fit"] for each in both["fits"]} == {server.fit, accepted["id"]}
    assert all(each["rmse"] < both["baseline_rmse"] for each in both["fits"])


def test_a_viewer_can_read_but_not_edit_or_share(server):
    viewer = server.client("viewer")
    assert viewer.get(f"/fits/{server.fit}/overview").status_code == 200
    assert viewer.patch(f"/fits/{server.fit}/topics/service", json={"name": "x"}).status_code == 403
    assert viewer.post(f"/fits/{server.fit}/shares").status_code == 403


def test_a_share_link_works_without_a_key_until_it_expires_or_is_revoked(server):
    path, stranger = f"/fits/{server.fit}/shares", server.client(prefix="")
    expiring, revoked = (server.api.post(path + "?rating_max=2", json={"days": 7}).json() for _ in range(2))
    assert "rated up to 2" in stranger.get(expiring["url"]).text
    assert stranger.get(revoked["url"]).status_code == 200
    with transaction() as session:
        assert expiring["url"].rpartition("/")[2] not in repr(session.execute(ShareRow.__table__.select()).all())
        assert session.get(ShareRow, revoked["id"]).expires_at - now() == pytest.approx(
            timedelta(7), abs=timedelta(hours=1)
        )
        session.execute(update(ShareRow).where(ShareRow.id == expiring["id"]).values(expires_at=now()))
    server.api.delete(f"/shares/{revoked['id']}").raise_for_status()
    assert [stranger.get(url).status_code for url in (expiring["url"], revoked["url"], "/shared/x")] == [404] * 3
    assert [share["active"] for share in server.api.get(path).json()] == [False, False]
    assert server.api.post(path + "?stat=CA").status_code == server.api.post(path + "?state=ZZ").status_code == 422


def test_a_deleted_review_leaves_cached_reports(server, get):
    review = get("sentences", rating_max=3).json()["sentences"][0]["review"]
    server.api.delete(f"/datasets/{server.dataset}/reviews/{review}").raise_for_status()
    assert review not in {each["review"] for each in get("sentences", rating_max=3).json()["sentences"]}
    assert get("reviews", review=review).json()["total"] == 0


def test_histories_download_with_text_as_text(server):
    def rows(path):
        text = server.api.get(f"{path}.csv").raise_for_status().content.decode("utf-8-sig")
        data = io.BytesIO(server.api.get(f"{path}.xlsx").raise_for_status().content)
        book = CalamineWorkbook.from_filelike(data)
        found = list(csv.DictReader(io.StringIO(text)))
        assert len(book.get_sheet_by_index(0, load_merged_cells=False).to_python()) == len(found) + 1
        return found

    secret = server.api.post("/keys", json={"name": "=1+1", "role": "viewer"}).raise_for_status().json()["key"]
    server.api.post(f"/fits/{server.fit}/shares?state=CA").raise_for_status()
    assert "'=1+1" in [row["name"] for row in rows("/keys")]
    assert secret not in str(rows("/keys"))
    assert server.fit in [row["id"] for row in rows(f"/datasets/{server.dataset}/fits")]
    assert "900" in [row["rows"] for row in rows(f"/datasets/{server.dataset}/uploads")]
    assert rows(f"/fits/{server.fit}/shares")[0]["description"] == "California"
    browser = server.client("admin", prefix="")
    for page, link in [
        ("/keys", "/keys"),
        (f"/datasets/{server.dataset}", f"/datasets/{server.dataset}/fits"),
        (f"/datasets/{server.dataset}", f"/datasets/{server.dataset}/uploads"),
        (f"/fits/{server.fit}/share?state=CA", f"/datasets/{server.dataset}/shares"),
    ]:
        assert f'href="/api/v1{link}.xlsx"' in browser.get(page).text


def test_filtered_pages_keep_their_period_and_their_own_words(server):
    browser = server.client("viewer", prefix="")
    start = str(whystars.demo_reviews(900)["date"].sort()[450])
    page = browser.get(f"/fits/{server.fit}/trends", params={"from": start, "period": "year"}).raise_for_status().text
    assert min(re.findall(r"/sentences\?[^\"]*from=([\d-]+)", page)) == start
    assert "Counted in the reviews of this report alone" in browser.get(f"/fits/{server.fit}/report?state=CA").text


def test_a_link_to_a_period_stays_inside_the_filter(fit):
    page = FitDisplay(fit.record, "f", whystars.Filters(date_from="2024-02-10", date_to="2024-03-20"))
    for own, expected in [
        ({"from": "2024-01-01", "to": "2024-02-29"}, "from=2024-02-10&to=2024-02-29"),
        ({"from": "2024-03-01", "to": "2024-03-31"}, "to=2024-03-20&from=2024-03-01"),
    ]:
        assert page.url("sentences", *own.items()) == f"/fits/f/sentences?{expected}"
