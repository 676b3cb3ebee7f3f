"""A file at a URL, secrets, and the pulls before a scheduled run."""

import httpx
import pytest

from support.outside import review_services as stand_ins
from support.outside.local_server import pem
from support.outside.review_services import SECRET, FileServer
from support.scenes import demo_csv
from support.servers import configured, run_all_jobs
from whystars.service.datasets.sources import url
from whystars.service.kit import encryption
from whystars.service.kit.errors import ConflictError
from whystars.service.kit.settings import get_settings
from whystars.service.tables.base import now

HEAD = b"id,text,stars\n"


@pytest.fixture
def files():
    with FileServer() as server:
        server.content = HEAD + b"a1,The staff were kind.,5\na2,The room was noisy.,1\n"
        yield server


def test_only_what_changed_in_a_file_is_imported(feeds, files):
    source = feeds.add(files.source() | {"name": "Survey"})
    assert feeds.pull(source)["added"] == 2
    revision = feeds.revision()
    assert feeds.pull(source)["added"] == 0
    assert "if-none-match" in files.requests[-1].headers
    files.faults = [files.content]
    feeds.pull(source)
    assert feeds.revision() == revision
    files.content = files.content.replace(b"noisy.", b"noisy at night.") + b"a3,A fine view.,4\n"
    view = feeds.pull(source)
    assert (view["added"], view["updated"]) == (1, 1)
    assert {row["source"] for row in feeds.reviews().values()} == {"Survey"}


def test_a_download_that_breaks_off_imports_nothing_and_is_tried_again(feeds, files):
    files.faults = [(200, {"Content-Length": 500}, HEAD + b"cut,The staff were,1\n"), (429, {}, b""), (502, {}, b"")]
    feeds.pull(feeds.add(files.source()))
    assert set(feeds.reviews()) == {"a1", "a2"}


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (b"<!DOCTYPE html><title>Sign in</title>", "sign-in page"),
        ((404, {}, SECRET.encode()), "404"),
        ((302, {"Location": "/again"}, b""), "redirected more than"),
        ((302, {"Location": "file:///none"}, b""), "no web address"),
        (HEAD + b"x" * 2000, "over the limit"),
        (b"%PDF-1.7", "not a table"),
    ],
)
def test_what_is_no_file_of_reviews_fails_with_its_reason(feeds, files, reply, said, monkeypatch):
    monkeypatch.setattr(url, "MAX_BYTES", 1000)
    files.faults = [reply] * 20
    view = feeds.pull(feeds.add(files.source()), "failing")
    assert said in view["error"]
    assert SECRET not in str(view)


def test_a_question_about_the_file_is_asked_once(feeds, files):
    files.content = b"text,stars,score\n" + b"".join(b"Stay %d was ok,%d,%d\n" % (n, n, 6 - n) for n in range(1, 6))
    source = feeds.add(files.source())
    feeds.pull(source, "needs_input")
    feeds.pull(source, "needs_input")
    waiting, superseded = feeds.api.get(f"{feeds.home}/uploads").json()
    assert (waiting["status"], superseded["status"]) == ("needs_input", "failed")
    feeds.service.wait(feeds.api.post(f"/uploads/{waiting['id']}/columns", json={"rating": "score"}).json()["job"])
    files.content += b"Stay 6 was bad,5,1\n"
    assert feeds.pull(source)["added"] == 1
    assert {row["text"]: row["rating"] for row in feeds.reviews().values()}["Stay 6 was bad"] == 1


def test_relative_dates_in_a_changed_file_count_from_its_download(feeds, files):
    files.content = b"author,text,date\nAnn,Fine.,3 months ago\n"
    source = feeds.add(files.source())
    feeds.pull(source, "needs_input")
    [waiting] = feeds.api.get(f"{feeds.home}/uploads").json()
    feeds.service.wait(feeds.api.post(f"/uploads/{waiting['id']}/columns", json={"as_of": "2025-06-18"}).json()["job"])
    files.content = b"author,text,date\nAnn,Fine.,a year ago\nBo,Poor.,2 hours ago\n"
    assert feeds.pull(source)["added"] == 1
    dates = {row["text"]: str(row["date"]) for row in feeds.reviews().values()}
    assert dates == {"Fine.": "2025-03-01", "Poor.": str(now().date())}


def test_a_sheets_page_is_read_as_its_tab_in_csv():
    sheet = "https://docs.google.com/spreadsheets/d/1Ab-c"
    assert url.file_address(f"{sheet}/edit?usp=sharing#gid=42") == httpx.URL(f"{sheet}/export?format=csv&gid=42")
    published = "https://docs.google.com/spreadsheets/d/e/2PACX/pub?output=csv"
    assert url.file_address(published) == httpx.URL(published)


def test_a_scheduled_run_pulls_first_and_a_failing_source_stops_nothing(feeds, files):
    files.content = demo_csv(300)
    with stand_ins.Trustpilot() as failing, FileServer() as paused:
        failing.faults = [(500, {}, b"")] * 99
        for server in (failing, files):
            feeds.add(server.source())
        feeds.api.patch(f"/sources/{feeds.add(paused.source())}", json={"paused": True}).raise_for_status()
        settings = {"cron": "0 3 1 1 *", "fit": {"aspects": "hotels", "sweeps": 100}}
        runs = f"/schedules/{feeds.api.post(f'{feeds.home}/schedules', json=settings).json()['id']}/runs"
        for _ in range(2):
            feeds.api.post(runs).raise_for_status()
            run_all_jobs(feeds.service)
    second, first = feeds.api.get(runs).json()
    assert feeds.api.get(f"/fits/{first['fit_id']}").json()["reviews"] == 300
    assert (second["outcome"], paused.requests) == ("skipped", [])
    assert "Pulling from Trustpilot failed." in second["note"]
    assert "answered 500" in feeds.service.client("viewer", prefix="").get(f"/fits/{first['fit_id']}").text


def test_only_admins_add_sources_and_no_secret_is_stored_or_shown(feeds, files):
    editor = feeds.service.client("editor")
    assert editor.post(f"{feeds.home}/sources", json=files.source()).status_code == 403
    with stand_ins.GooglePlay() as play, stand_ins.AppStore() as apple:
        ids = [
            feeds.add(source) for source in (files.source() | {"authorization": SECRET}, play.source(), apple.source())
        ]
    assert editor.patch(f"/sources/{ids[0]}", json={"paused": True}).status_code == 403
    feeds.pull(ids[0])
    stored = b"".join(file.read_bytes() for file in get_settings().folder().glob("whystars.db*"))
    shown = b"".join(feeds.api.get(feeds.home + end).content for end in ("/sources", "/sources.csv", "/uploads"))
    assert ids[0].encode() in stored
    for secret in (SECRET, pem("rsa").split("\n")[3], pem("ec").split("\n")[2]):
        assert secret.encode() not in stored + shown


@pytest.mark.parametrize(
    "source",
    [
        {"kind": "url", "url": f"ftp://{SECRET}@files.invalid/a"},
        {"kind": "url", "url": "https://files.invalid/", "authorization": f"{SECRET}\r\nX: 1"},
        {"kind": "app-store", "app": "1", "key_id": "k", "private_key": SECRET},
        {"kind": "app-store", "app": "1", "key_id": "k", "private_key": pem("rsa")},
        {"kind": "google-play", "package": "a", "credentials": "{" + SECRET},
        {"kind": "google-play", "package": "a", "credentials": {"type": "external_account", "audience": SECRET}},
        {
            "kind": "google-play",
            "package": "a",
            "credentials": {"type": "service_account", "client_email": "", "private_key": SECRET},
        },
        {"kind": "trustpilot", "domain": "../private", "api_key": SECRET},
    ],
    ids=lambda source: source["kind"],
)
def test_settings_that_cannot_work_are_refused_without_being_quoted(feeds, source):
    answer = feeds.api.post(f"{feeds.home}/sources", json=source)
    assert answer.status_code == 422
    assert SECRET not in answer.text


def test_secrets_open_only_with_their_key(tmp_path):
    with configured(data_dir=tmp_path / "first"):
        early = encryption.encrypt(SECRET)
        assert (tmp_path / "first" / encryption.KEY_FILE).stat().st_mode & 0o777 == 0o600
        with configured(secret_key="k" * 32):
            late = encryption.encrypt(SECRET)
            assert encryption.decrypt(early) == SECRET
    with configured(data_dir=tmp_path / "second", secret_key="k" * 32):
        assert encryption.decrypt(late) == SECRET
        with pytest.raises(ConflictError, match="WHYSTARS_SECRET_KEY"):
            encryption.decrypt(early)
