"""Every list comes whole, in pages, and as CSV and XLSX with users' text as text."""

import base64
import contextlib
import csv
import io
from datetime import timedelta

import polars as pl
import pytest
from python_calamine import CalamineWorkbook
from sqlalchemy import func, select, update

import whystars
from support import servers
from whystars.api.scored import Scored
from whystars.service.kit.database import transaction
from whystars.service.notify import webhooks
from whystars.service.tables.base import now
from whystars.service.tables.datasets import Dataset
from whystars.service.tables.reviews import Review
from whystars.service.watch import finding, watches

pytestmark = pytest.mark.system

NAMES = ["=1+1 <b>x</b>", "+1+1", "-1+1", "@SUM(A1)"]
BOUNDED = {"/uploads/{upload_id}/first-reviews"}


def add_grave_reviews(dataset):
    """A watch for each name, with one find. Finding them by reading would need the encoder."""
    with transaction() as session:
        counter = watches.begin_watch(session, dataset, 1)
        key = session.scalar(select(func.min(Review.key)).where(Review.dataset_id == dataset))
        for name in NAMES:
            watch = watches.begin_watch(session, dataset, 1, name)
            finding.store_finds(session, watch, counter, pl.DataFrame([(key, watch.id, 0, 5)], orient="row"))


@contextlib.contextmanager
def filled(folder, url=""):
    """At least two rows in every list. Nothing runs after the webhooks are added, so no message is sent."""
    with servers.in_process(folder, url) as running:

        def post(path, body=None, **options):
            return running.api.post(path, json=body, **options).raise_for_status().json()

        table = whystars.demo_reviews(300).select("id", "text", "rating", "date").write_csv()
        dataset = servers.upload(running, f"{table}a,,,\nb,{NAMES[0]} was rude.,1,\n".encode(), NAMES[0])
        home, fit = f"/datasets/{dataset}", servers.fit(running, dataset, aspects="hotels", chains=1, sweeps=20)
        ids = {"dataset_id": dataset, "fit_id": fit, "upload_id": running.api.get(f"{home}/uploads").json()[0]["id"]}
        for review in ("b", whystars.demo_reviews(300)["id"][0]):
            post(f"/fits/{fit}/corrections", {"review": review, "at": 1, "aspects": ["service"]})
        for topic in ("service", "room"):
            post(f"/fits/{fit}/spot-checks", {"topic": topic})
        unclear = f"text,{NAMES[0]},stars,score\n" + "".join(f"{NAMES[1]} ok,x,{n},{6 - n}\n" for n in range(1, 6))
        # Not in the dataset with deletions, whose previews are withheld until its erasure has run.
        running.asking = post(
            f"/datasets/{post('/datasets', {'name': 'unclear'})['id']}/uploads", files={"file": ("b.csv", unclear)}
        )
        running.wait(running.asking["job"], "needs_input")
        running.wait(post(f"{home}/uploads", files={"file": ("b.csv", unclear)})["job"], "needs_input")
        post(f"{home}/measures", files={"file": ("m.csv", f"state,{NAMES[0]},b\nCA,1,2\nTX,3,4\n")})
        for review in whystars.demo_reviews(300)["id"].tail(2):
            running.api.delete(f"{home}/reviews/{review}").raise_for_status()
        for name in NAMES:
            post("/datasets", {"name": name})
            post("/keys", {"name": name, "role": "viewer"})
            post(f"{home}/fits")
            post(f"/fits/{fit}/shares")
            post(f"{home}/fixes", {"name": name, "topic": "service", "start": "2025-01-01"})
            running.api.put(f"{home}/rivals", json={"segment": name, "rivals": ["The Anchor"]}).raise_for_status()
            ids["webhook_id"] = post("/webhooks", {"url": "http://127.0.0.1/unused"})["id"]
            post(f"{home}/sources", {"kind": "url", "name": name, "url": "http://127.0.0.1/unused"})
            ids["digest_id"] = post(f"{home}/digests", {"name": name, "to": ["a@example.com"]})["id"]
            ids["schedule_id"] = post(f"{home}/schedules", {"cron": "0 3 1 1 *"})["id"]
            ids["sample_id"] = post(f"{home}/samples", {"name": name, "size": 30, "seed": 1})["id"]
        for name in NAMES:
            ids["rater_id"] = post(f"/samples/{ids['sample_id']}/raters", {"name": name})["id"]
            post(f"/raters/{ids['rater_id']}/labels", [{"entry": n, "aspects": ["service"]} for n in range(1, 30)])
            post(f"/samples/{ids['sample_id']}/grids")
            post(f"/digests/{ids['digest_id']}/deliveries", {"test": True})
            post(f"/schedules/{ids['schedule_id']}/runs")
            with transaction() as session:
                webhooks.announce(session, "fit.failed", {"dataset": dataset})
        add_grave_reviews(dataset)
        with transaction() as session:
            session.execute(update(Dataset).values(created_at=now() - timedelta(1)))  # Only ids now tell them apart.
        running.ids = ids
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with filled(tmp_path_factory.mktemp("data")) as running:
        yield running


def lists(server):
    paths = {path.removeprefix("/api/v1"): one.get("get") for path, one in server.app.openapi()["paths"].items()}
    return [
        path.format(**server.ids)
        for path, get in paths.items()
        if get and path not in BOUNDED
        if get["responses"]["200"].get("content", {}).get("application/json", {}).get("schema", {}).get("items")
    ]


def download(server, path):
    """The cells of the CSV and of the XLSX."""
    answers = [server.api.get(f"{path}.{format}").raise_for_status() for format in ("csv", "xlsx")]
    for answer in answers:
        assert not set(answer.headers["content-disposition"].partition("=")[2]) & set("=+@<>/ ")
    plain = list(csv.reader(io.StringIO(answers[0].content.decode("utf-8-sig"), newline="")))
    book = CalamineWorkbook.from_filelike(io.BytesIO(answers[1].content))
    sheet = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert len(plain) == len(sheet), path
    assert not [cell for row in plain for cell in row if cell.startswith(tuple(NAMES))], path
    return plain, sheet


def test_every_list_is_whole_by_default_and_the_same_in_pages(server):
    assert len(lists(server)) >= 17
    for path in lists(server):
        whole = server.api.get(path)
        assert len(whole.json()) > 1, path
        assert "link" not in whole.headers
        limit = max(1, len(whole.json()) // 3)
        pages = [server.api.get(path, params={"limit": limit})]
        while "next" in pages[-1].links:
            pages.append(server.api.get(pages[-1].links["next"]["url"]))
        assert all(0 < len(page.json()) <= limit for page in pages), path
        assert [row for page in pages for row in page.json()] == whole.json(), path


def test_pages_are_the_same_on_postgres(postgres, tmp_path):
    with filled(tmp_path, postgres.new_database()) as running:
        test_every_list_is_whole_by_default_and_the_same_in_pages(running)
        test_corrections_take_filters_in_pages_and_downloads(running)


def test_every_list_downloads_whole(server):
    for path in lists(server):
        plain, _ = download(server, path)
        assert len(plain) == 1 + len(server.api.get(path).json()), path
        assert "whsec_" not in str(plain)


@pytest.mark.parametrize(
    "path",
    [
        "/datasets",
        "/keys",
        "/datasets/{dataset_id}/samples",
        "/datasets/{dataset_id}/measures",
        "/samples/{sample_id}/raters",
        "/samples/{sample_id}/labels",
    ],
)
def test_names_are_escaped_in_csv_and_unchanged_in_xlsx(server, path):
    plain, sheet = download(server, path.format(**server.ids))
    assert any("'" + NAMES[0] in row for row in plain)
    assert any(NAMES[0] in row for row in sheet)


def test_an_uploads_tables_download(server):
    done = f"/uploads/{server.ids['upload_id']}"
    assert download(server, f"{done}/reasons")[0] == [["reason", "rows", "first_rows"], ["no text", "1", "302"]]
    assert download(server, f"{done}/skipped")[0][1][:3] == ["302", "no text", "a"]
    first = [review["text"] for review in server.api.get(f"{done}/first-reviews").json()]
    assert [row[1] for row in download(server, f"{done}/first-reviews")[1][1:]] == first
    assert first == whystars.demo_reviews(300)["text"].head(5).to_list()
    assert server.api.get(f"{done}/preview.csv").status_code == 409
    plain, sheet = download(server, f"/uploads/{server.asking['id']}/preview")
    assert (plain[0][1], sheet[0][1], sheet[1][0]) == ("'" + NAMES[0], NAMES[0], f"{NAMES[1]} ok")


def test_a_batch_that_adds_nothing_still_shows_its_reviews(server):
    path, batch = f"/datasets/{server.ids['dataset_id']}/reviews", [{"id": "twice", "text": "A fine stay."}]
    _, again = (server.api.post(path, json=batch).json() for _ in range(2))
    assert again["unchanged"] == 1
    assert [review["id"] for review in server.api.get(f"/uploads/{again['id']}/first-reviews").json()] == ["twice"]


def test_an_evaluation_takes_filters(server):
    def scored(table="", **filters):
        query = {"sample": server.ids["sample_id"], "split": "all"} | filters
        return server.api.get(f"/fits/{server.ids['fit_id']}/evaluation{table}", params=query)

    low, high = scored(rating_max=3).json()["entries"], scored(rating_min=4).json()["entries"]
    assert 0 < low < low + high == scored().json()["entries"]
    assert scored("/confusion.csv", rating_max=3).text != scored("/confusion.csv").text
    assert scored(rating_min=9).status_code == scored(stat="CA").status_code == 422


def test_corrections_take_filters_in_pages_and_downloads(server):
    path = f"/fits/{server.ids['fit_id']}/corrections"
    assert server.api.get(path).json() == server.api.get(f"/datasets/{server.ids['dataset_id']}/corrections").json()
    low = server.api.get(path, params={"rating_max": 1, "limit": 1})
    assert ([row["review"] for row in low.json()], low.links) == (["b"], {})
    rows = csv.DictReader(io.StringIO(server.api.get(f"{path}.csv?rating_max=1").text))
    assert [row["review"] for row in rows] == ["b"]
    assert server.api.get(f"{path}?state=ZZ").json() == []
    assert server.api.get(f"{path}?stat=CA").status_code == server.api.get(f"{path}.csv?stat=CA").status_code == 422


def test_a_download_takes_its_lists_options(server):
    rows = csv.DictReader(io.StringIO(server.api.get("/jobs.csv?open=true").content.decode("utf-8-sig")))
    ids = [job["id"] for job in server.api.get("/jobs?open=true").json()]
    assert [row["id"] for row in rows] == ids != [job["id"] for job in server.api.get("/jobs").json()]


def test_scores_have_the_schema_that_describes_them(server):
    scores = server.api.post(f"/fits/{server.ids['fit_id']}/score", json=[{"text": "Rude staff."}, {"text": ""}]).json()
    assert [Scored(**score).model_dump(exclude_unset=True) for score in scores] == scores
    assert set(server.api.get("/aspect-packs").json()["hotels"]) < set(scores[0]["aspects"])


def test_hidden_topics_download(server):
    fit = f"/fits/{server.ids['fit_id']}"
    server.api.patch(f"{fit}/topics/location", json={"name": NAMES[0], "hidden": True}).raise_for_status()
    assert [row[:2] for row in download(server, f"{fit}/hidden-topics/topics")[1][1:]] == [["location", NAMES[0]]]


def test_a_sheet_comes_back_as_xlsx(server):
    sheet = f"/raters/{server.ids['rater_id']}/sheet"
    saved = server.api.post(sheet, files={"file": ("a.xlsx", server.api.get(f"{sheet}.xlsx").content)})
    assert saved.json() == {"saved": 29}


def test_a_sentence_shows_its_correction(server):
    home = f"/datasets/{server.ids['dataset_id']}"
    drawn = server.api.post(f"{home}/reviews", json=[{"id": "new", "text": "Fine. The room was dirty."}])
    drawn.raise_for_status()
    fit, place = f"/fits/{server.ids['fit_id']}", {"review": "new", "at": 8}
    server.api.post(f"{fit}/corrections", json=place | {"aspects": ["value"]}).raise_for_status()
    sentence = server.api.get(f"{fit}/sentence", params=place).json()
    assert (sentence["text"], sentence["aspects"]) == ("The room was dirty.", ["value"])
    assert "review_key" not in sentence


def test_a_page_is_not_shifted_by_rows_that_come_or_go(server):
    whole, first = server.api.get("/datasets").json(), server.api.get("/datasets?limit=2")
    server.api.post("/datasets", json={"name": "newer"}).raise_for_status()
    gone = next(row for row in first.json()[::-1] if row["id"] != server.ids["dataset_id"])
    server.api.delete(f"/datasets/{gone['id']}").raise_for_status()
    assert server.api.get(first.links["next"]["url"]).json() == whole[2:4]


def test_the_link_keeps_the_query(server):
    jobs = server.api.get(server.api.get("/jobs?open=true&limit=2").links["next"]["url"]).json()
    assert jobs == server.api.get("/jobs?open=true").json()[2:4]
    found = server.api.get(f"/fits/{server.ids['fit_id']}/sentences?topic=service&limit=2")
    following = server.api.get(f"{found.url}&cursor={found.json()['next_cursor']}")
    assert server.api.get(found.links["next"]["url"]).json() == following.json()


@pytest.mark.parametrize("key", ["", "[1]", '["0001-01-01T00:00:00+23:00", "a"]', '["2026-01-01T00:00:00", "a"]'])
def test_a_cursor_that_no_page_gave_is_refused(server, key):
    answer = server.api.get("/keys", params={"cursor": base64.urlsafe_b64encode(key.encode()).decode() or "é"})
    assert (answer.status_code, "Start again" in answer.json()["detail"]) == (422, True)
