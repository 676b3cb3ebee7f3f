"""The watch list in the service, on both databases. It needs the encoder, but no fit that reads for meaning."""

import datetime
from types import SimpleNamespace

import pytest

import whystars
from support import servers
from support.receiver import Receiver
from whystars.engine.core.settings import DEFAULT_ENCODER
from whystars.engine.result.filters import Filters
from whystars.service.kit.database import transaction
from whystars.service.notify import watching
from whystars.service.watch import finding, grave_reviews

pytestmark = pytest.mark.system

DEMO = whystars.demo_reviews(120).select("id", "text", "rating", "date", "item")
LATEST = DEMO["date"].max()
THEFT, PESTS = "Two hundred euros were stolen from my suitcase.", "There were cockroaches all over the bathroom."


def review(name, text, days=0, item="Harbour Inn"):
    return {"id": name, "text": text, "rating": 1, "date": str(LATEST + datetime.timedelta(days)), "item": item}


@pytest.fixture
def site(service_on_both, monkeypatch):
    """Its first import has one grave review, and has been read."""
    service = service_on_both
    monkeypatch.setattr(finding, "BATCH_REVIEWS", 50)
    monkeypatch.setattr(finding, "FRESH", datetime.timedelta(-1))  # The demo's dates can be recent.
    dataset = servers.upload(service, DEMO.write_csv().encode())
    path = f"/datasets/{dataset}"
    service.api.post(f"{path}/reviews", json=[review("old", PESTS)]).raise_for_status()

    def work():
        watching.queue_watching()
        service.run_jobs()

    def add(*reviews):
        upload = service.api.post(f"{path}/reviews", json=reviews).raise_for_status().json()
        work()
        return upload

    def listed(**query):
        rows = service.api.get(f"{path}/grave-reviews", params=query).raise_for_status().json()
        return {row["review"]: row for row in rows if row["review"] not in DEMO["id"]}

    with Receiver(service.api) as receiver:
        fit = servers.fit(service, dataset, model="lda", topics=4)
        monkeypatch.setenv("WHYSTARS_ENCODER", DEFAULT_ENCODER)
        work()
        yield SimpleNamespace(
            service=service, api=service.api, dataset=dataset, fit=fit, path=path,
            add=add, work=work, listed=listed, receiver=receiver,
            told=lambda: [message["review"] for message in receiver.messages("alert.grave_review")],
        )  # fmt: skip


def test_a_grave_review_alerts_once_through_edits_marks_undo_and_deletion(site):
    assert (site.listed()["old"]["is_news"], site.told()) == (False, [])
    [announced] = site.receiver.messages("fit.succeeded")
    assert announced["finding"] == site.api.get(f"/fits/{site.fit}/overview").json()["findings"][0]

    site.add(review("new", f"Nice pool. {THEFT}", 1), review("past", THEFT, -400, "Hill House"))
    found = site.listed()["new"]
    assert (found["kind"], found["quote"], found["item"], site.told()) == ("theft", THEFT, "Harbour Inn", ["new"])
    assert "stolen" not in str(site.receiver.requests)
    assert list(site.listed(item="Hill House")) == ["past"]
    with transaction() as session:
        assert [row.review for row in grave_reviews.untold(session, site.dataset, 0)] == ["new"]
        assert grave_reviews.untold(session, site.dataset, found["number"]) == []
        assert grave_reviews.untold(session, site.dataset, 0, Filters(item="Hill House")) == []
    assert THEFT in site.service.client("viewer", prefix="").get(f"/fits/{site.fit}").text

    mark = {"url": f"/grave-reviews/{found['id']}", "json": {"status": "handled"}}
    assert site.service.client("viewer").patch(**mark).status_code == 403
    site.api.patch(**mark).raise_for_status()
    site.add(review("new", f"Nice pool and bar. {THEFT}", 1))
    assert (list(site.listed(status="handled")), site.told()) == (["new"], ["new"])
    retraction = site.add(review("new", "Nice pool and bar. I found my money.", 1))
    assert "new" not in site.listed()
    site.api.post(f"/uploads/{retraction['id']}/undo").raise_for_status()
    site.work()
    assert (site.listed()["new"]["status"], site.told()) == ("handled", ["new"])

    site.api.post(f"{site.path}/reviews", json=[review("gone", PESTS, 2)]).raise_for_status()
    delivered = len(site.receiver.requests)
    watching.queue_watching()
    site.api.delete(f"{site.path}/reviews/gone").raise_for_status()
    site.api.delete(f"{site.path}/reviews/new").raise_for_status()
    site.work()
    assert (set(site.listed()), len(site.receiver.requests)) == ({"old", "past"}, delivered)


def test_a_large_upload_sends_no_flood_but_fresh_reviews_always_alert(site, monkeypatch):
    monkeypatch.setattr(finding, "MOST_LATE_NEWS", 2)
    site.add(*({"id": f"undated-{n}", "text": f"Night {n}. {PESTS}", "rating": 1} for n in range(4)))
    assert (len(site.listed()), len(site.told())) == (5, 2)
    monkeypatch.setattr(finding, "FRESH", datetime.timedelta(7))
    site.add(*(review(f"today-{n}", f"Day {n}. {THEFT}") | {"date": str(datetime.date.today())} for n in range(3)))
    assert len(site.told()) == 5


def test_a_users_own_sentence_reads_the_past_quietly_and_then_alerts(site):
    site.add(review("cold", "We had no hot water at all.", 1))
    watch = site.api.post(f"{site.path}/watches", json={"sentence": "There was no hot water"}).json()
    site.work()
    site.add(review("colder", "Es gab kein heißes Wasser.", 2))
    assert ({name for name, row in site.listed().items() if row["kind"] == watch["id"]}, site.told()) == (
        {"cold", "colder"},
        ["colder"],
    )
    assert site.api.delete("/watches/theft").status_code == 409
    site.api.delete(f"/watches/{watch['id']}").raise_for_status()
    assert list(site.listed()) == ["old"]
