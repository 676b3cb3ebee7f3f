import time
from dataclasses import replace

import numpy as np

import whystars
from support import servers
from support.receiver import Receiver
from support.servers import JsonCalls
from whystars.engine.fitting.challenge import objection
from whystars.service.runs import promotion

SOUND = {"chains": 2, "sweeps": 160, "topics": 14}


class Feed(JsonCalls):
    """A fitted dataset with a schedule, to which the rest of the reviews come in batches."""

    def __init__(self, server, reviews, first=1200, settings=SOUND, **schedule):
        self.server, self.api, self.reviews, self.sent = server, server.api, reviews, first
        self.dataset = servers.upload(server, reviews.head(first).write_csv().encode())
        self.first = servers.fit(server, self.dataset, **settings)
        made = self.api.post(f"/datasets/{self.dataset}/schedules", json={"cron": "0 3 1 1 *"} | schedule)
        self.schedule = "/schedules/" + made.raise_for_status().json()["id"]

    def send(self, count):
        servers.upload(self.server, self.reviews.slice(self.sent, count).write_csv().encode(), dataset=self.dataset)
        self.sent += count

    def run(self):
        self.api.post(f"{self.schedule}/runs").raise_for_status()
        self.server.run_jobs()
        return self.get(f"{self.schedule}/runs")[0]

    @property
    def current(self):
        return self.get(f"/datasets/{self.dataset}")["current_fit"]


def test_new_reviews_are_scored_until_there_are_enough_for_a_refit_that_keeps_names(service, demo):
    feed = Feed(service, demo, min_new_reviews=100)
    feed.api.patch(f"/fits/{feed.first}/topics/service", json={"name": "Our people"}).raise_for_status()
    feed.send(60)
    changed = {"id": demo["id"][0], "text": "The staff were rude about my tuba.", "rating": 1}
    feed.api.post(f"/datasets/{feed.dataset}/reviews", json=[changed]).raise_for_status()
    assert feed.run()["note"] == "Reviews added, changed or removed since the current fit: 61. A run needs 100."
    assert feed.get(f"/fits/{feed.first}/overview")["reviews"] == 1260
    (found,) = feed.get(f"/fits/{feed.first}/reviews?q=tuba")["reviews"]
    assert "service" in found["marks"][0]["topics"]

    feed.send(60)
    run = feed.run()
    assert (run["outcome"], feed.current) == ("promoted", run["fit_id"])
    refit = feed.get(f"/fits/{feed.current}")
    assert (refit["previous_id"], refit["reviews"], refit["settings"]["topics"]) == (feed.first, 1320, 14)
    names = {topic["id"]: topic["name"] for topic in feed.get(f"/fits/{feed.current}/topics")["topics"]}
    assert names["service"] == "Our people"
    assert feed.get(f"/fits/{feed.first}/overview")["reviews"] == 1200


def test_an_unreliable_refit_or_a_pin_leaves_the_current_fit_and_pruning_spares_both(service, demo, monkeypatch):
    monkeypatch.setattr(promotion, "KEPT_SCHEDULED_FITS", 1)
    feed = Feed(service, demo, min_new_reviews=0)
    good = feed.run()["fit_id"]
    assert feed.current == good

    feed.api.patch(feed.schedule, json={"fit": {"sweeps": 5}}).raise_for_status()
    pinned = feed.run()
    assert (pinned["outcome"], pinned["note"], feed.current) == ("passed over", "Its verdict is unreliable.", good)
    feed.api.put(f"/fits/{pinned['fit_id']}/pin").raise_for_status()
    _, newest = feed.run(), feed.run()
    kept = {fit["id"] for fit in feed.get(f"/datasets/{feed.dataset}/fits")}
    assert kept == {feed.first, good, pinned["fit_id"], newest["fit_id"]}
    assert len(feed.get(f"{feed.schedule}/runs")) == 4

    feed.api.put(f"/datasets/{feed.dataset}/current-fit", json={"fit": feed.first}).raise_for_status()
    feed.api.patch(feed.schedule, json={"fit": None}).raise_for_status()
    assert (feed.run()["note"], feed.current) == ("The current fit is pinned.", feed.first)
    feed.api.delete(f"/fits/{feed.first}/pin").raise_for_status()
    assert feed.run()["outcome"] == "promoted"


def test_no_bad_fit_replaces_a_good_one_and_side_by_side_keeps_the_current_fit(service, demo, monkeypatch):
    monkeypatch.setattr("whystars.service.fits.reports.SIDE_BY_SIDE", 2)
    feed = Feed(service, demo, settings=SOUND | {"sweeps": None})
    assert feed.get(f"/fits/{feed.first}")["verdict"] == "trusted"
    nonsense = {"aspects": {"x": ["went"], "y": ["also"], "z": ["two"]}}
    for settings in ({"sweeps": 5}, SOUND | nonsense):
        bad = servers.fit(service, feed.dataset, **settings)
        assert (feed.current, feed.get(f"/fits/{bad}")["passed_over"]) == (feed.first, "Its verdict is unreliable.")
    assert [row["fit"] for row in feed.get(f"/datasets/{feed.dataset}/fit-comparison")["fits"]] == [bad, feed.first]
    assert "aspects: x, y, z" in service.client("viewer", "").get(f"/datasets/{feed.dataset}/fits").text


def test_a_refit_does_not_undo_a_fit_that_an_analyst_made_meanwhile(service, demo):
    feed = Feed(service, demo, min_new_reviews=0)
    feed.api.post(f"{feed.schedule}/runs").raise_for_status()
    chosen = servers.fit(service, feed.dataset, **SOUND | {"topics": 12})
    (run,) = feed.get(f"{feed.schedule}/runs")
    assert feed.get(f"/fits/{run['fit_id']}")["previous_id"] == feed.first
    assert (run["outcome"], feed.current) == ("passed over", chosen)
    assert run["note"] == "Another fit became current while it ran."


def test_a_clearly_worse_fit_is_refused_and_an_equal_one_is_not(demo):
    good, twin = (whystars.fit(demo, seed=seed) for seed in (0, 1))
    vague = replace(good, annotations=good.scorer.annotate(good.reviews["text"].str.slice(0, 60)))
    assert objection(twin, good) is None
    assert objection(good, vague) is None
    assert "same held-out reviews" in objection(vague, good)


def test_fits_failures_and_a_planted_rise_reach_a_webhook_once_and_signed(service, demo):
    with Receiver(service.api) as receiver:
        feed = Feed(service, demo, first=2800, min_new_reviews=1000)
        recent = {
            "text": "The wifi was terrible and the pool was closed.",
            "rating": 2,
            "date": str(demo["date"][2799]),
        }
        batch = [recent | {"id": f"new{i}", "item": item} for i, item in enumerate(demo["item"].head(120))]
        feed.api.post(f"/datasets/{feed.dataset}/reviews", json=batch).raise_for_status()
        assert [feed.run()["outcome"], feed.run()["outcome"]] == ["skipped", "skipped"]
        feed.api.patch(feed.schedule, json={"min_new_reviews": 0, "fit": {"aspects": "hotels", "topics": 2}})
        assert feed.run()["outcome"] == "failed"

    assert [(data["fit"], data["current"]) for data in receiver.messages("fit.succeeded")] == [(feed.first, True)]
    assert [data["fit"] for data in receiver.messages("fit.promoted")] == [feed.first]
    assert ["aspects" in data["error"] for data in receiver.messages("fit.failed")] == [True]
    alerts = [(data["topic"], data["by"], data["direction"]) for data in receiver.messages("alert.raised")]
    assert alerts.count(("amenities", None, "rose")) == 1
    assert b"wifi was terrible" not in b"".join(one.body for one in receiver.requests)


def test_two_schedulers_on_postgres_and_redis_make_one_refit(cluster, demo):
    cluster.start_parts("scheduler2")
    with Receiver(cluster.api, events=["fit.promoted"]) as receiver:
        feed = Feed(cluster, demo)
        feed.send(100)
        # Until it settles, since a re-fit that is cut short can be unreliable and is then not promoted.
        feed.api.patch(feed.schedule, json={"cron": "* * * * * *", "fit": {"sweeps": None}}).raise_for_status()
        deadline = time.monotonic() + 180
        while len(receiver.requests) < 2 and time.monotonic() < deadline:
            time.sleep(0.2)
    runs = feed.get(f"{feed.schedule}/runs")
    assert [run["fit_id"] for run in runs if run["fit_id"]] == [feed.current]
    assert len({run["due_at"] for run in runs}) == len(runs)
    assert [data["replaced"] for data in receiver.messages("fit.promoted")] == [None, feed.first]


def test_reviews_that_only_the_challenger_held_out_do_not_count_against_it(demo):
    reviews = whystars.read_reviews(demo)
    holder = whystars.fit(reviews, chains=1, sweeps=20)
    marked = holder.reviews.with_columns(
        held_out=holder.reviews["held_out"].to_numpy() | (np.arange(len(reviews)) % 2 == 0)
    )
    record = holder.record.model_copy(update={"verdict": holder.record.verdict.model_copy(update={"level": "trusted"})})
    guessing = np.where(holder.reviews["held_out"], holder.annotations.predicted, 3)
    challenger = replace(
        holder, record=record, reviews=marked, annotations=replace(holder.annotations, predicted=guessing)
    )
    assert objection(challenger, holder) is None
