"""One small dataset in the service, fitted with the real encoder, which comes and goes."""

import contextlib
import lzma
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sqlalchemy import update

import whystars
from support import servers
from support.programs import configured
from support.raters import SEEDS, rate
from support.receiver import Receiver
from support.stored import holds, places_holding
from whystars.engine.core.arrays import unpack
from whystars.engine.core.holdout import text_hashes
from whystars.engine.core.settings import DEFAULT_ENCODER
from whystars.engine.fitting.challenge import objection
from whystars.engine.fitting.meaning import clause_batches
from whystars.engine.meaning.encoder import open_encoder
from whystars.engine.meaning.features import features_of
from whystars.engine.result.scored_reviews import ScoredReviews
from whystars.frontend.fit_form import carried_settings
from whystars.service.fits import cache, encoders, newer_reviews, reports, results
from whystars.service.fits.stored_parts import StoredParts
from whystars.service.kit import backups, blobs, schema
from whystars.service.kit.database import transaction
from whystars.service.notify import alerts
from whystars.service.runs import fit_jobs
from whystars.service.tables.base import now
from whystars.service.tables.fits import FitRow
from whystars.service.tables.jobs import Job

pytestmark = pytest.mark.system

DEMO = whystars.demo_reviews(330).select("id", "text", "rating", "date")
PARKING = {"about": "Finding a space, and what parking costs.", "examples": ["we circled the block for ages"]}
SETTINGS = {"aspects": {**SEEDS, "parking": PARKING}, "topics": 8, "chains": 2, "sweeps": 60}
ODD = [
    {"id": "odd-1", "text": "A xylophone quartet rehearsed beside the aquarium.", "rating": 2},
    {"id": "odd-2", "text": "Das Personal war sehr unfreundlich und niemand hat uns geholfen.", "rating": 1},
]
RUDE = "The receptionist shouted at us and slammed the door."


@contextlib.contextmanager
def no_encoder(folder):
    """As on a machine that has never fetched it, and has no network."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("platformdirs.user_cache_dir", lambda name: folder / name)
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder / "hub"))
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        patch.setattr("whystars.engine.meaning.encoder._opened", {})
        cache.clear()
        yield


def server_settings(folder):
    return configured(data_dir=folder, database_url="", broker_url="", threads=1, encoder=DEFAULT_ENCODER)


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """The encoder's share is cut down, so that even these few reviews get a student."""
    folder = tmp_path_factory.mktemp("meaning")
    with pytest.MonkeyPatch.context() as patch, server_settings(folder / "data"):
        patch.setattr("whystars.engine.meaning.reader.ENCODED_CLAUSES", 500)
        patch.setattr("whystars.engine.meaning.reader.DOUBTED_CLAUSES", 50)
        patch.setattr("whystars.engine.meaning.reader.ENCODED_PER_ROOT", 1)
        schema.migrate()
        service = servers.Service()
        dataset = servers.upload(service, DEMO.head(300).write_csv().encode())
        service.api.post(f"/datasets/{dataset}/reviews", json=ODD).raise_for_status()
        servers.fit(service, dataset, **SETTINGS, encoder=DEFAULT_ENCODER)
        backups.back_up(folder / "backup")
        yield folder / "backup"


@contextlib.contextmanager
def restored(file, folder):
    with server_settings(folder):
        backups.restore(file)
        cache.clear()
        service = servers.Service()
        [dataset] = service.api.get("/datasets").json()
        yield SimpleNamespace(
            service=service,
            api=service.api,
            pages=service.client("admin", prefix=""),
            get=lambda path, **query: service.api.get(path, params=query).raise_for_status().json(),
            post=lambda path, body=None: service.api.post(path, json=body).raise_for_status().json(),
            dataset=dataset["id"],
            fit=dataset["current_fit"],
        )


@pytest.fixture
def site(backup, tmp_path):
    with restored(backup, tmp_path / "data") as running:
        yield running


def work(site):
    """A round of the scheduler and the workers, at a time when every pause is over."""
    newer_reviews.queue_readings()
    with transaction() as session:
        session.execute(update(Job).values(run_after=now()))
    site.service.run_jobs()


def add_newer(site):
    rows = [*DEMO.tail(30).drop("date").to_dicts(), {"id": "rude", "text": RUDE, "rating": 1}]
    return site.post(f"/datasets/{site.dataset}/reviews", rows)["id"]


def opened(fit_id):
    cache.clear()
    with transaction() as session:
        return reports.open_fit(session, fit_id)


def stored(fit_id, name):
    with transaction() as session:
        return blobs.load(session, f"fits/{fit_id}/{name}")


def test_rest_takes_only_the_operators_encoder_and_none(site, tmp_path):
    assert site.get(f"/fits/{site.fit}/summary")["encoder"] == DEFAULT_ENCODER
    assert site.get(f"/fits/{site.fit}")["settings"]["encoder"] is None
    fits, schedules = f"/datasets/{site.dataset}/fits", f"/datasets/{site.dataset}/schedules"
    for other in (str(tmp_path), "sentence-transformers/all-MiniLM-L6-v2"):
        assert site.api.post(fits, json={"encoder": other}).status_code == 422
        assert site.api.post(schedules, json={"cron": "0 3 * * *", "fit": {"encoder": other}}).status_code == 422
    assert site.api.post(fits, json={"model": "lda", "encoder": DEFAULT_ENCODER}).status_code == 422
    words = servers.fit(site.service, site.dataset, **SETTINGS, encoder="none")
    summary = site.get(f"/fits/{words}/summary")
    assert (summary["encoder"], summary["encoder_problem"]) == (None, None)


def test_scoring_gives_complaints_within_a_limit_and_503_without_the_encoder(site, tmp_path):
    [scored] = site.post(f"/fits/{site.fit}/score", [{"text": RUDE}])
    assert scored["aspects"]["service"]["complaint"] > 0.5 > scored["aspects"]["service"]["praise"]
    long = [{"text": f"{n} " + "é" * 45_000} for n in range(encoders.MOST_TEXT_BYTES // 90_000 + 1)]
    assert site.api.post(f"/fits/{site.fit}/score", json=long).status_code == 413
    with no_encoder(tmp_path):
        refused = site.api.post(f"/fits/{site.fit}/score", json=[{"text": RUDE}])
    assert refused.status_code == 503
    assert "needs its encoder" in refused.json()["detail"]


def test_newer_reviews_are_read_by_a_job_and_then_shown_without_the_encoder(site, tmp_path, monkeypatch):
    as_fitted, upload = opened(site.fit), add_newer(site)
    with no_encoder(tmp_path):
        work(site)
        assert site.get(f"/fits/{site.fit}")["awaits_reading"]
        assert site.get(f"/fits/{site.fit}/overview")["reviews"] == 302
        page = site.pages.get(f"/fits/{site.fit}").text
        assert "not yet include 31 newer reviews. Reading is held up" in page
        why = re.search(r'href="([^"]+)">See why<', page)[1]
        assert "Waiting for the encoder" in site.pages.get(why).text
        early = site.post(f"/fits/{site.fit}/shares", {})["url"]
    monkeypatch.setattr(newer_reviews, "BATCH_REVIEWS", 12)
    monkeypatch.setattr(newer_reviews, "TURN_SECONDS", 0)
    work(site)
    expected = as_fitted.follow(opened(site.fit).reviews.drop("held_out"))
    with no_encoder(tmp_path):
        fit = opened(site.fit)
        assert fit.reviews.height == 333
        assert np.array_equal(fit.annotations.complaint, expected.annotations.complaint)
        assert fit.annotations.mentions.equals(expected.annotations.mentions)
        assert "302 reviews" in site.pages.get(early).text
        assert "333 reviews" in site.pages.get(site.post(f"/fits/{site.fit}/shares", {})["url"]).text

        site.api.delete(f"/datasets/{site.dataset}/reviews/rude").raise_for_status()
        work(site)
        assert len(ScoredReviews.from_bytes(stored(site.fit, "newer")).keys) == 30
        site.post(f"/uploads/{upload}/undo")
        work(site)
        assert len(ScoredReviews.from_bytes(stored(site.fit, "newer")).keys) == 0
        assert not site.get(f"/fits/{site.fit}")["awaits_reading"]
        assert site.get(f"/fits/{site.fit}/overview")["reviews"] == 302


def test_every_page_and_a_gold_score_need_no_encoder(site, tmp_path):
    sample = site.post(f"/datasets/{site.dataset}/samples", {"size": 80, "unit": "sentence", "aspects": SEEDS})["id"]
    labels = f"/raters/{site.post(f'/samples/{sample}/raters', {'name': 'a'})['id']}/labels"
    site.post(labels, [{"entry": one["entry"], "aspects": rate(one["text"])} for one in site.get(labels)])
    sheet = site.api.get(f"/samples/{sample}/labels.csv").content
    read_again = site.api.post(f"/fits/{site.fit}/evaluation", files={"file": ("gold.csv", sheet)}).json()
    add_newer(site)
    work(site)
    with no_encoder(tmp_path):
        site.api.patch(f"/fits/{site.fit}/topics/t8", json={"merge_into": "t7"}).raise_for_status()
        pages = "drivers topics map trends compare reviews sentences subratings gold share report"
        for page in ["", *pages.split(), f"gold/{sample}/score", "correct?review=rude&at=4", "topics?language=de"]:
            assert site.pages.get(f"/fits/{site.fit}/{page}".rstrip("/")).status_code == 200, page
        for download in ("export.zip", "report.html", "words", "changes"):
            assert site.api.get(f"/fits/{site.fit}/{download}").status_code == 200, download
        page = site.pages.get(f"/fits/{site.fit}/method").text
        assert "For meaning." in page
        assert "Rank R-hat" not in page
        assert {trace["chain"] for trace in site.get(f"/fits/{site.fit}/method")["traces"][-2:]} == {1, 2}
        score = site.get(f"/fits/{site.fit}/evaluation", sample=sample)
    assert (score["entries"], score["unread"]) == (80, 0)
    assert score["macro_f1"] == pytest.approx(read_again["macro_f1"], abs=0.05)


@pytest.mark.parametrize("available", [True, False])
def test_a_deletion_takes_the_reviews_vectors_and_tokens_out_of_the_stored_fit(site, tmp_path, available):
    fit = opened(site.fit)
    student, texts = fit.scorer.meaning.reader.student, fit.reviews["text"]
    clauses = [next(clause_batches(fit.scorer.split(texts[at : at + 1]))) for at in range(len(texts))]
    hashes = [text_hashes(some) for some in clauses]
    keys = [features_of(open_encoder(), some.to_list()).keys for some in clauses]

    def only_in(at, each, kept):
        return np.intersect1d(np.setdiff1d(each[at], np.concatenate(each[:at] + each[at + 1 :])), kept)

    at = next(
        at
        for at in range(len(texts))
        if only_in(at, hashes, fit.vectors.hashes).size and only_in(at, keys, student.keys).size
    )
    [before] = site.post(f"/fits/{site.fit}/score", [{"text": texts[at - 1]}])
    with contextlib.nullcontext() if available else no_encoder(tmp_path):
        site.api.delete(f"/datasets/{site.dataset}/reviews/{fit.reviews['id'][at]}").raise_for_status()
        work(site)
    assert {job["status"] for job in site.get("/jobs")} == {"succeeded"}
    with transaction() as session:
        parts = StoredParts(session, session.get(FitRow, site.fit))
        model = unpack(parts["scorer.npz"].read())
        blocks = [unpack(parts[name].read()) for name in parts if name.startswith("vectors/")]
    vectors = {name: np.concatenate([block[name] for block in blocks]) for name in ("hashes", "vectors")}
    assert len(vectors["vectors"]) > 400
    assert not only_in(at, hashes, vectors["hashes"]).size
    assert not only_in(at, keys, model["meaning/reader/student/keys"]).size
    [after] = site.post(f"/fits/{site.fit}/score", [{"text": texts[at - 1]}])
    assert after == before if available else after["aspects"].keys() == before["aspects"].keys()


def test_a_deletion_takes_vectors_out_of_an_unfinished_fits_checkpoint(site, monkeypatch):
    def stop(self, names):
        raise whystars.EncoderUnavailableError("Gone.")

    monkeypatch.setattr(fit_jobs.FitRun, "advance", stop)
    waiting = site.post(f"/fits/{site.fit}/refit")["id"]
    site.service.run_jobs()

    def saved():
        with transaction() as session:
            return [name for name in blobs.names(session, f"fits/{waiting}/work/") if name.endswith("/meaning")]

    assert saved()
    with transaction() as session:
        session.execute(update(Job).values(run_after=now().replace(year=now().year + 4)))
    site.api.delete(f"/datasets/{site.dataset}/reviews/odd-1").raise_for_status()
    site.service.run_jobs()
    assert not saved()


def test_a_filtered_fit_is_saved_without_the_other_reviews_vectors(site, tmp_path):
    fit = whystars.Fit.of(opened(site.fit))
    whystars.Filters(language="German").apply(fit).save(tmp_path / "german")
    saved = whystars.load(tmp_path / "german")
    assert saved.reviews["id"].to_list() == ["odd-2"]
    assert len(saved.vectors.hashes) <= 2


def test_a_scheduled_refit_waits_for_the_encoder_and_keeps_descriptions_with_edited_seeds(site, tmp_path):
    site.api.patch(f"/fits/{site.fit}/topics/parking", json={"seeds": ["valet"]}).raise_for_status()
    add_newer(site)
    runs = f"/schedules/{site.post(f'/datasets/{site.dataset}/schedules', {'cron': '0 3 * * *'})['id']}/runs"
    site.post(runs)
    with no_encoder(tmp_path):
        work(site)
        work(site)
        [run] = site.get(runs)
        assert run["outcome"] is None
        assert run["note"].startswith("Waiting for the encoder")
        assert site.get(f"/fits/{run['fit_id']}")["status"] == "queued"
        assert site.get(f"/datasets/{site.dataset}")["current_fit"] == site.fit
    work(site)
    assert [(run["outcome"], run["note"]) for run in site.get(runs)] == [("promoted", None)]
    summary = site.get(f"/fits/{run['fit_id']}/summary")
    [parking] = [topic for topic in summary["topics"] if topic["id"] == "parking"]
    assert summary["encoder"] == DEFAULT_ENCODER
    assert parking.items() >= (PARKING | {"seeds": ["valet"]}).items()


def test_a_fallback_says_so_and_shows_no_folder_to_the_public(site, tmp_path):
    folder = str(tmp_path / "private-folder")
    with no_encoder(tmp_path), configured(encoder=folder):
        started = site.post(f"/fits/{site.fit}/refit")
        site.service.wait(started["job"])
        fallback = started["id"]
        assert site.get(f"/fits/{fallback}/summary")["encoder"] is None
        assert folder in site.pages.get(f"/fits/{fallback}").text
        link = site.post(f"/fits/{fallback}/shares", {})["url"]
        for public in (site.pages.get(link).text, site.pages.get(f"{link}/report.html").text):
            assert "This fit read words alone" in public
            assert "private-folder" not in public


def test_a_worse_refit_is_refused_on_the_holders_stored_predictions(site, tmp_path):
    holder, worse = opened(site.fit), opened(site.fit)
    worse.annotations.predicted[:] = 1
    with no_encoder(tmp_path):
        assert "Its error on the same held-out reviews" in objection(worse, holder)
        assert objection(holder, worse) is None


def test_the_last_releases_dataset_takes_up_the_encoder_with_its_ids_and_edits(backup, tmp_path):
    earlier = Path(__file__).parent / "earlier" / "0.2.0" / "backup.xz"
    (tmp_path / "backup").write_bytes(lzma.decompress(earlier.read_bytes()))
    with restored(tmp_path / "backup", tmp_path / "data") as site:
        assert site.get(f"/fits/{site.fit}/overview", language="en")["reviews"] > 190
        site.api.patch(f"/fits/{site.fit}/topics/service", json={"name": "Our people"}).raise_for_status()
        with transaction() as session:
            record = results.load_record(session, site.fit)
            assert carried_settings(session, site.dataset)["aspects"] == record.pack == "hotels"
        started = site.post(f"/fits/{site.fit}/refit")
        site.service.wait(started["job"])
        assert site.get(f"/fits/{started['id']}/summary")["encoder"] == DEFAULT_ENCODER
        names = {topic["id"]: topic["name"] for topic in site.get(f"/fits/{started['id']}/topics")["topics"]}
        assert names.keys() >= {topic.id for topic in record.topics if topic.is_aspect}
        assert names["service"] == "Our people"


def test_a_theme_raises_an_alert_and_its_name_is_shown_only_with_the_reviews_that_it_quotes(site):
    fit, dataset = f"/fits/{site.fit}", f"/datasets/{site.dataset}"
    site.api.put(f"{fit}/pin").raise_for_status()
    theme = site.get(f"{fit}/themes", kind="complaint")["themes"][0]
    name = theme["name"].lower()
    said = [one["text"] for one in site.get(f"{fit}/sentences", theme=theme["id"])["sentences"]]
    text = next(text for text in said if name not in text.lower())
    days = enumerate(DEMO["date"].sort().tail(80).cast(str))
    newer = [{"id": f"new-{n}", "text": text, "rating": 1, "date": day, "author": "Ann"} for n, day in days]
    # In a file of the same name, since a rise that comes only from a new source raises no alert.
    servers.upload(site.service, pl.DataFrame(newer).write_csv().encode(), dataset=site.dataset)
    work(site)

    filtered = site.post(f"{fit}/shares?author=Ann")["url"]
    assert name not in site.pages.get(filtered).raise_for_status().text.lower()
    for path in ("export.zip", "themes/themes.csv", "overview/findings.csv"):
        assert not holds(site.api.get(f"{fit}/{path}?author=Ann").raise_for_status().content, name)
    snapshot = site.post(f"{fit}/shares", {})["url"]
    assert name in site.pages.get(snapshot).text.lower()

    # The first try fails, so the message is still waiting when the quoted reviews are deleted.
    with Receiver(site.api, statuses=[500] * 20, events=["alert.theme_raised"]) as receiver:
        with transaction() as session:
            alerts.look_for_alerts(session, site.dataset)
        site.service.run_jobs()
        for review in DEMO.head(300).filter(DEMO.head(300)["text"].str.to_lowercase().str.contains(name))["id"]:
            site.api.delete(f"{dataset}/reviews/{review}").raise_for_status()
        for url in (snapshot, *(f"/api/v1{fit}/{path}" for path in ("themes", "overview", "changes", "summary"))):
            assert name not in site.pages.get(url).raise_for_status().text.lower()
        site.service.run_jobs()
        work(site)
        first, *_, last = (one for one in receiver.messages("alert.theme_raised") if one["theme"] == theme["id"])
    assert (first["name"], first["direction"]) == (theme["name"], "rose")
    [renamed] = site.get(f"{fit}/themes", theme=theme["id"])["themes"]
    assert last["message"] == first["message"].replace(theme["name"], renamed["name"]) != first["message"]
    assert places_holding(name) == set()


def test_a_complaint_that_a_refit_finds_is_announced_once(site):
    def announced():
        with transaction() as session:
            alerts.look_for_alerts(session, site.dataset)
        work(site)
        return receiver.messages("alert.new_theme")

    with Receiver(site.api, events=["alert.new_theme"]) as receiver:
        assert announced() == []  # A first fit's themes are not news.
        texts = ["The wine was sour.", "Sour wine.", "The wine tasted awful."] * 8
        rows = [
            {"id": f"wine-{n}", "text": f"{text} We stayed {n} nights.", "rating": 2} for n, text in enumerate(texts)
        ]
        site.post(f"/datasets/{site.dataset}/reviews", rows)
        refit = site.post(f"/fits/{site.fit}/refit")
        site.service.wait(refit["job"])
        work(site)
        first = receiver.messages("alert.new_theme")
        assert announced() == first
    [wine] = [one for one in first if "wine" in one["name"]]
    [theme] = site.get(f"/fits/{refit['id']}/themes", theme=wine["theme"])["themes"]
    assert (wine["fit"], wine["reviews"], theme["new"]) == (refit["id"], len(texts), True)
    assert wine["message"] == f"“{theme['name']}” is a new complaint, made in 24 reviews."
    assert not {one["theme"] for one in first} & {one.id for one in opened(site.fit).record.themes}
