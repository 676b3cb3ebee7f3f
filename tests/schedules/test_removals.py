"""What undos, deletions and passed-over fits mean for the current fit and its schedule."""

import polars as pl
import pytest

from support import servers


@pytest.fixture
def feed(service, demo):
    service.table = demo.select("id", "text", "rating").head(600)
    service.dataset = servers.upload(service, service.table.head(400).write_csv().encode())
    service.home = f"/datasets/{service.dataset}"
    return service


def add(feed, table):
    return feed.api.post(f"{feed.home}/reviews", json=table.to_dicts()).raise_for_status().json()["id"]


def run_schedule(feed, least):
    new = {"cron": "0 3 1 1 *", "min_new_reviews": least}
    schedule = feed.api.post(f"{feed.home}/schedules", json=new).raise_for_status().json()["id"]
    feed.api.post(f"/schedules/{schedule}/runs").raise_for_status()
    feed.run_jobs()
    return feed.api.get(f"/schedules/{schedule}/runs").json()[0]


def test_a_fit_that_learnt_from_an_undone_upload_is_unreliable_at_once_and_is_replaced(feed):
    def drivers(fit_id):
        return feed.api.get(f"/fits/{fit_id}/drivers").json()["drivers"]

    settings = {"aspects": "hotels", "seed": 3, "sweeps": None}
    sound = servers.fit(feed, feed.dataset, **settings)
    upside_down = add(feed, feed.table.tail(50).with_columns(rating=6 - pl.col("rating")))
    misled = servers.fit(feed, feed.dataset, **settings)
    assert feed.api.get(f"/fits/{misled}").json()["verdict"] != "unreliable"
    assert drivers(misled) != drivers(sound)
    feed.api.post(f"/uploads/{upside_down}/undo").raise_for_status()
    verdict = feed.api.get(f"/fits/{misled}/summary").json()["verdict"]
    assert (verdict["level"], "deleted or undone" in verdict["reasons"][0]) == ("unreliable", True)
    feed.run_jobs()
    new, old, first = feed.api.get(f"{feed.home}/fits").json()
    assert (new["origin"], new["current"], old["verdict"]) == ("replacement", True, "unreliable")
    assert drivers(new["id"]) == drivers(sound)
    assert "undone" not in feed.api.get(f"/fits/{first['id']}/summary").text


def test_deletions_and_undos_count_as_changes(feed):
    added = add(feed, feed.table.tail(3))
    edited = add(feed, feed.table.head(2).with_columns(pl.col("text") + " Edited."))
    servers.fit(feed, feed.dataset)
    for upload in (added, edited):
        feed.api.post(f"/uploads/{upload}/undo").raise_for_status()
    feed.api.delete(f"{feed.home}/reviews/{feed.table['id'][9]}").raise_for_status()
    assert run_schedule(feed, 7)["note"] == "Reviews added, changed or removed since the current fit: 6. A run needs 7."
    assert run_schedule(feed, 6)["fit_id"]


def test_a_fit_that_was_passed_over_has_not_used_up_the_new_reviews(feed):
    current = servers.fit(feed, feed.dataset)
    feed.api.put(f"/fits/{current}/pin").raise_for_status()
    add(feed, feed.table.tail(50))
    assert run_schedule(feed, 50)["outcome"] == "passed over"
    feed.api.delete(f"/fits/{current}/pin").raise_for_status()
    assert run_schedule(feed, 50)["fit_id"]
