"""After a deletion or an undo, nothing that is served or stored holds a word that only those reviews used."""

import datetime
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import update

import whystars
from support import servers
from support.receiver import Receiver
from support.stored import holds, places_holding
from whystars.service.datasets import removals
from whystars.service.fits import cache, results
from whystars.service.kit import backups
from whystars.service.kit.database import transaction
from whystars.service.notify import webhooks
from whystars.service.runs import erasure, promotion
from whystars.service.tables.base import now
from whystars.service.tables.jobs import Job

NAME = "zorblatt"
NAMED = [
    {
        "id": f"named-{n}",
        "text": f"Zorblatt insulted us {n} times. Zorblatt insulted guests. Zorblatt shouted. Zorblatt shouted lies.",
        "rating": 1,
        "item": "Zorblatt Inn",
        "date": str(datetime.date(2025, 1, 1 + n)),
    }
    for n in range(8)
]
PATHS = "summary overview drivers topics words sentences reviews method hidden-topics export.zip"
PAGES = ("", "/topics")


class Scene:
    """Demo reviews, and a batch of eight that name a person."""

    def __init__(self, service, others=300):
        self.service, self.api, self.links = service, service.api, []
        table = whystars.demo_reviews(others).select("id", "text", "rating", "date", "item")
        self.dataset = servers.upload(service, table.write_csv().encode())
        self.home = f"/datasets/{self.dataset}"
        self.batch = self.post(f"{self.home}/reviews", NAMED)["id"]

    def post(self, path, body=None):
        return (
            self.api.post(path, json=body, headers={"Idempotency-Key": path + str(body)[:40]}).raise_for_status().json()
        )

    def fit(self):
        return servers.fit(self.service, self.dataset, aspects="none", topics=8)

    def topic_naming(self, fit_id):
        topics = self.api.get(f"/fits/{fit_id}/summary").json()["topics"]
        return next(topic for topic in topics if NAME in topic["name"])

    def delete(self):
        for review in NAMED:
            self.api.delete(f"{self.home}/reviews/{review['id']}").raise_for_status()

    def undo(self):
        self.post(f"/uploads/{self.batch}/undo")

    def served(self, *fit_ids):
        """The addresses whose answers hold the name."""
        browser = self.service.client("admin", prefix="")
        paths = [f"/api/v1/fits/{fit_id}/{path}" for fit_id in fit_ids for path in PATHS.split()]
        paths += [f"/fits/{fit_id}{page}" for fit_id in fit_ids for page in PAGES] + self.links
        return {path for path in paths if holds(browser.get(path).raise_for_status().content, NAME)}


@pytest.mark.parametrize(
    ("service_on_both", "removal"), [("sqlite", "delete"), ("postgres", "undo")], indirect=["service_on_both"]
)
def test_a_name_leaves_all_that_is_served_at_once_and_all_that_is_stored_with_the_job(service_on_both, removal):
    scene = Scene(service_on_both)
    api, first = scene.api, scene.fit()
    topic = scene.topic_naming(first)["id"]
    api.patch(f"/fits/{first}/topics/{topic}", json={"seeds": []}).raise_for_status()
    scene.links = [scene.post(f"/fits/{first}/shares", {"live": live})["url"] for live in (False, True)]
    refit = scene.post(f"/fits/{first}/refit")
    scene.service.wait(refit["job"])
    scene.post(f"{scene.home}/score", NAMED)
    assert {f"/api/v1/fits/{first}/topics", *scene.links} <= scene.served(first)
    stored = {"fit_topics", "fit_words"}
    stored |= {f"fits/{first}/parts/{part}" for part in ("summary.json", "record.json")}
    assert stored <= places_holding(NAME)
    assert any(place.startswith("fits/shared/") for place in places_holding(NAME))

    getattr(scene, removal)()
    assert stored <= places_holding(NAME), "The request leaves the slow work to one job."
    assert [job["kind"] for job in api.get("/jobs").json() if job["status"] == "queued"] == ["erasure"]
    assert scene.served(first, refit["id"]) == set()
    summary = api.get(f"/fits/{first}/summary").json()

    scene.service.run_jobs()
    assert places_holding(NAME) == set()
    cache.clear()
    assert api.get(f"/fits/{first}/summary").json() == summary
    assert list(api.get(f"/fits/{first}/topic-edits").json()) == [topic]
    later = scene.post(f"/fits/{refit['id']}/refit")
    scene.service.wait(later["job"])
    assert places_holding(NAME) == set()


def test_a_fit_that_was_running_during_the_deletion_keeps_no_name(service, monkeypatch):
    scene, try_out, left = Scene(service), promotion.try_out, []

    def delete_before_it_is_saved(fit_id, fit):
        assert NAME in fit.record.model_dump_json()
        scene.delete()
        service.run_jobs()
        left.append(places_holding(NAME))  # Its checkpoints are still stored.
        return try_out(fit_id, fit)

    monkeypatch.setattr(promotion, "try_out", delete_before_it_is_saved)
    fit_id = scene.fit()
    assert (left, scene.served(fit_id), places_holding(NAME)) == ([set()], set(), set())


def test_a_deletion_during_the_job_is_erased_too_and_a_cancelled_job_is_taken_up_again(service, monkeypatch):
    scene, stage_parts = Scene(service), results.stage_parts
    scene.fit()
    service.api.delete(f"{scene.home}/reviews/demo-0-1").raise_for_status()
    scene.post(f"/jobs/{service.api.get('/jobs').json()[0]['id']}/cancel")

    def delete_meanwhile(*arguments):
        monkeypatch.undo()
        scene.delete()
        return stage_parts(*arguments)

    monkeypatch.setattr(erasure.results, "stage_parts", delete_meanwhile)
    removals.resume_erasures()
    service.run_jobs()
    assert places_holding(NAME) == set()
    removals.resume_erasures()
    assert {job["status"] for job in service.api.get("/jobs").json()} == {"succeeded", "cancelled"}


def test_alerts_lose_the_name_whether_they_were_sent_or_are_still_to_be(service):
    scene = Scene(service)
    fit_id = scene.fit()
    topic, item = scene.topic_naming(fit_id), "Zorblatt Inn"

    def raise_alert(**more):
        alert = {"dataset": scene.dataset, "fit": fit_id, "topic": topic["id"], "name": topic["name"], "by": None}
        with transaction() as session:
            webhooks.announce(session, "alert.raised", alert | {"message": f"About {topic['name']} rose."} | more)

    with Receiver(service.api, events=["alert.raised"]) as receiver:
        raise_alert()
        service.run_jobs()
        raise_alert()
        raise_alert(by="item", segment=item)
        scene.delete()
        service.run_jobs()
        assert (len(receiver.requests), places_holding(NAME)) == (1, set())
        with transaction() as session:
            session.execute(update(Job).values(run_after=now()))
        service.run_jobs()
        _, late = receiver.messages("alert.raised")
    name = next(
        one["name"] for one in service.api.get(f"/fits/{fit_id}/summary").json()["topics"] if one["id"] == topic["id"]
    )
    assert (late["name"], late["message"]) == (name, f"About {name} rose.")
    deliveries = service.api.get(f"/webhooks/{receiver.webhook['id']}/deliveries").json()
    assert [one["status"] for one in deliveries] == ["cancelled", "succeeded", "succeeded"]


def test_a_fit_whose_reviews_are_all_undone_keeps_none_of_their_words(service):
    scene = Scene(service, 60)
    fit_id = scene.fit()
    for upload in service.api.get(f"{scene.home}/uploads").json():
        scene.post(f"/uploads/{upload['id']}/undo")
    service.run_jobs()
    assert {job["status"] for job in service.api.get("/jobs").json()} == {"succeeded"}
    assert (scene.served(fit_id), places_holding(NAME), places_holding("staff")) == (set(), set(), set())


def test_what_an_earlier_release_left_of_deleted_reviews_is_erased_after_the_upgrade(tmp_path):
    backup = tmp_path / "backup"
    backup.write_bytes(lzma.decompress((Path(__file__).parent / "earlier/0.2.0/backup.xz").read_bytes()))
    with closing(sqlite3.connect(backup)) as old, old:
        gone = old.execute("DELETE FROM reviews WHERE text LIKE '%wedding%'").rowcount
        old.execute("UPDATE datasets SET reviews = reviews - ?1, revision = revision + ?1, deletions = ?1", [gone])
    with servers.configured(data_dir=tmp_path, database_url="", broker_url="", threads=1):
        backups.restore(backup)
        assert places_holding("wedding")
        removals.resume_erasures()
        servers.Service().run_jobs()
        assert places_holding("wedding") == set()
