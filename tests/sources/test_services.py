"""Pulls from stand-ins for the four review services."""

import copy
from datetime import datetime, timedelta

import pytest
from sqlalchemy import update

from support.outside import review_services as stand_ins
from support.outside.local_server import HANG, LocalServer
from support.outside.review_services import SECRET, Posted, posted
from support.servers import run_all_jobs
from whystars.service.datasets.sources import pulls, walking
from whystars.service.kit import network
from whystars.service.kit.database import transaction
from whystars.service.tables.base import now
from whystars.service.tables.jobs import Job
from whystars.service.tables.sources import Source

SERVICES = [stand_ins.GoogleBusiness, stand_ins.GooglePlay, stand_ins.AppStore, stand_ins.Trustpilot]
WITH_HISTORY = [stand_ins.GoogleBusiness, stand_ins.AppStore, stand_ins.Trustpilot]


def let_days_pass(source, days):
    with transaction() as session:
        row = session.get(Source, source)
        position = copy.deepcopy(row.position)
        for feed in position["feeds"].values():
            for name in ("read_at", "read_whole_at"):
                feed[name] = (datetime.fromisoformat(feed[name]) - timedelta(days)).isoformat()
        row.position = position


def pages_asked(remote):
    return sum(request.path.lower().endswith("reviews") for request in remote.requests)


@pytest.mark.parametrize("kind", SERVICES)
def test_pulls_follow_pages_and_edits_and_are_safe_to_repeat(feeds, kind):
    with kind() as remote:
        remote.reviews, remote.empty_pages = posted(25), 2
        source = feeds.add(remote.source())
        assert feeds.pull(source)["added"] == 25
        assert {
            id: (row["text"], row["rating"], row["date"], row["author"]) for id, row in feeds.reviews().items()
        } == {one.id: (one.text, one.stars, one.written.date(), f"Author of {one.id}") for one in remote.reviews}
        assert {row["source"] for row in feeds.reviews().values()} == {
            feeds.api.get(f"/sources/{source}").json()["name"]
        }

        revision = feeds.revision()
        assert (feeds.pull(source)["added"], feeds.revision()) == (0, revision)

        remote.reviews[20].text, remote.reviews[20].edited = "On second thoughts, dreadful.", now()
        remote.reviews += posted(2, start=100)
        feeds.api.delete(f"{feeds.home}/reviews/r3").raise_for_status()
        view, stored = feeds.pull(source), feeds.reviews()
        assert (view["added"], view["updated"], len(stored)) == (2, 1, 26)
        assert stored["r20"]["text"] == "On second thoughts, dreadful."
        assert "r3" not in stored


@pytest.mark.parametrize("kind", WITH_HISTORY)
def test_a_later_pull_reads_only_the_latest_pages_and_an_old_edit_still_arrives(feeds, kind):
    with kind() as remote:
        remote.reviews = posted(60, hours_apart=24)
        source = feeds.add(remote.source())
        feeds.pull(source)
        remote.requests.clear()
        remote.reviews.append(Posted("moderated", "Held back for days.", 2, now() - timedelta(5)))
        remote.reviews[55].text, remote.reviews[55].edited = "Edited long after.", now()
        feeds.pull(source)
        assert pages_asked(remote) == 2
        assert "moderated" in feeds.reviews()
        assert (feeds.reviews()["r55"]["text"] == "Edited long after.") == (kind is stand_ins.GoogleBusiness)
        let_days_pass(source, 8)
        feeds.pull(source)
        assert feeds.reviews()["r55"]["text"] == "Edited long after."


@pytest.mark.parametrize("kind", SERVICES)
def test_rate_limits_outages_and_hangs_are_waited_out(feeds, kind, monkeypatch):
    monkeypatch.setattr(network, "TIMEOUT_SECONDS", 1)
    with kind() as remote:
        remote.reviews = posted(25)
        remote.faults = [None, None, (429, {"Retry-After": 900}, b""), (503, {}, b""), HANG, None, None, b"<html>"]
        assert feeds.pull(feeds.add(remote.source()))["added"] == len(feeds.reviews()) == 25
        assert 800 < feeds.pauses[0] <= 900


@pytest.mark.parametrize("kind", SERVICES)
@pytest.mark.parametrize(("status", "said"), [(401, "accept the credentials"), (500, "answered 500")])
def test_a_lasting_failure_is_shown_without_secrets_until_a_pull_works(feeds, kind, status, said, capsys):
    with kind() as remote:
        remote.reviews, remote.faults = posted(3), [(status, {}, {"error": f"bad key {SECRET}"})] * 10
        source = feeds.add(remote.source())
        view = feeds.pull(source, "failing")
        assert said in view["error"]
        pages = feeds.service.client("admin", prefix="")
        shown = [pages.get(path).text for path in (feeds.home, f"{feeds.home}/sources")]
        assert all(said in page for page in shown)
        shown += [str(view), feeds.api.get(f"/jobs/{view['job']}").text, *capsys.readouterr()]
        assert not [text for text in shown if SECRET in text or "PRIVATE KEY" in text]
        remote.faults.clear()
        assert feeds.pull(source)["error"] is None


def test_a_failed_pull_keeps_its_pages_and_the_next_goes_on_from_there(feeds):
    with stand_ins.AppStore() as remote:
        remote.reviews, remote.faults = posted(60, hours_apart=24), [None] * 4 + [(500, {}, b"")] * 4
        source = feeds.add(remote.source())
        assert feeds.pull(source, "failing")["added"] == 40
        remote.requests.clear()
        remote.reviews += posted(1, start=100)
        feeds.pull(source)
        assert remote.requests[0].query["cursor"] == "40"
        assert len(feeds.reviews()) == 61


def test_an_expired_page_token_starts_the_walk_again(feeds):
    with stand_ins.AppStore() as remote:
        remote.reviews, remote.faults = posted(25), [None, (503, {}, b""), (400, {}, b"")]
        assert feeds.pull(feeds.add(remote.source()))["added"] == 25


def test_a_crash_while_storing_costs_one_turn(feeds, monkeypatch):
    monkeypatch.setattr(walking, "TURN_REVIEWS", 10)
    count, crashes = pulls._count, [False, True]

    def count_or_crash(row, upload):
        if crashes and crashes.pop(0):
            raise MemoryError
        count(row, upload)

    monkeypatch.setattr(pulls, "_count", count_or_crash)
    with stand_ins.AppStore() as remote:
        remote.reviews = posted(30)
        assert feeds.pull(feeds.add(remote.source()))["added"] == len(feeds.reviews()) == 30
        assert [request.query.get("cursor") for request in remote.requests] == [None, "10", "10", "20"]


def test_pages_that_never_end_are_given_up(feeds):
    with stand_ins.AppStore() as remote:
        remote.faults = [{"data": [], "links": {"next": "/?cursor=same"}}] * 5
        assert "do not come to an end" in feeds.pull(feeds.add(remote.source()), "failing")["error"]


def test_apples_quota_is_respected_and_its_links_lead_nowhere_else(feeds):
    with stand_ins.AppStore() as remote, LocalServer(lambda _: {}) as elsewhere:
        remote.reviews, remote.link_host, remote.requests_left = posted(25), elsewhere.url, 0
        assert feeds.pull(feeds.add(remote.source()))["added"] == 25
        assert (len(feeds.pauses), elsewhere.requests) == (2, [])


def test_an_expired_google_token_is_renewed(feeds):
    with stand_ins.GooglePlay() as remote:
        remote.reviews, remote.faults = posted(25), [None, None, (401, {}, b"")]
        assert feeds.pull(feeds.add(remote.source()))["added"] == 25
        assert len(remote.tokens) == 2


def test_google_play_reports_the_days_that_it_no_longer_has(feeds):
    with stand_ins.GooglePlay() as remote:
        remote.reviews = posted(20, hours_apart=25)
        source = feeds.add(remote.source())
        [first] = feeds.pull(source)["gaps"]
        assert "reviews from before" in first["message"]
        let_days_pass(source, 6)
        assert len(feeds.pull(source)["gaps"]) == 1
        let_days_pass(source, 10)
        start, end = (f"{day.day} {day:%b %Y}" for day in (now() - timedelta(10), now() - timedelta(7)))
        assert f"from {start} to {end}" in feeds.pull(source)["gaps"][0]["message"]


def test_google_play_is_pulled_daily_whatever_the_schedule(feeds):
    def let_a_day_pass():
        with transaction() as session:
            session.execute(update(Job).where(Job.dataset_id == feeds.id).values(created_at=now() - timedelta(1.1)))
        for _ in range(2):
            pulls.pull_before_forgotten()
            run_all_jobs(feeds.service)

    with stand_ins.GooglePlay() as play, stand_ins.AppStore() as apple:
        source = feeds.add(play.source())
        for one in (source, feeds.add(apple.source())):
            feeds.pull(one)
        play.reviews = posted(3)
        let_a_day_pass()
        feeds.api.patch(f"/sources/{source}", json={"paused": True}).raise_for_status()
        let_a_day_pass()
    assert (len(feeds.reviews()), pages_asked(play), pages_asked(apple)) == (3, 2, 1)


def test_a_place_keeps_its_name_when_another_opens_or_takes_its_title(feeds):
    with stand_ins.GoogleBusiness() as remote:
        source = feeds.add(remote.source())
        for towns in ({"1": "Austin"}, {"1": "Austin", "2": "Dallas"}, {"3": "Waco"}):
            remote.towns = towns
            remote.reviews = [Posted(place, f"Stay {len(towns)}.", 4, now(), place=place) for place in towns]
            feeds.pull(source)
    names = {"1": "Harbour Inn", "2": "Harbour Inn, Dallas", "3": "Harbour Inn, 3"}
    assert {id: row["item"] for id, row in feeds.reviews().items()} == names


def test_one_odd_review_does_not_hold_up_the_others(feeds):
    with stand_ins.AppStore() as remote:
        remote.reviews = posted(5)
        remote.reviews[0].text, remote.reviews[1].text = "Half an emoji \ud83d", "A null \0 byte"
        remote.reviews[2].stars, remote.reviews[3].text = 9, "long " * 30_000
        feeds.pull(feeds.add(remote.source()))
    assert {"r0", "r1", "r4"} <= set(feeds.reviews())


def test_reviews_that_are_withheld_or_unreadable_are_a_gap_until_they_come(feeds):
    with stand_ins.AppStore() as remote:
        remote.reviews = posted(5)
        remote.reviews[0].hidden, remote.reviews[1].stars = True, [5]
        source = feeds.add(remote.source())
        assert sorted(gap["message"] for gap in feeds.pull(source)["gaps"]) == [
            "App Store counts 1 review of 682658836 that it did not give.",
            "App Store gave 1 review of 682658836 in a form that could not be read.",
        ]
        remote.reviews = posted(5)
        assert feeds.pull(source, everything=True)["gaps"] == []


@pytest.mark.parametrize("status", [403, 500])
def test_one_broken_location_does_not_stop_the_others(feeds, status):
    with stand_ins.GoogleBusiness() as remote:
        remote.towns, remote.broken = {"1": "Austin", "2": "Dallas", "3": "Waco"}, {"1": status}
        remote.reviews = [Posted(place, "A fine stay.", 4, now(), place=place) for place in "12"]
        assert str(status) in feeds.pull(feeds.add(remote.source()), "failing")["error"]
        assert [(row["item"], row["state"]) for row in feeds.reviews().values()] == [("Harbour Inn, Dallas", "TX")]


def test_replaced_credentials_are_used_and_an_undone_pull_can_be_read_again(feeds):
    with stand_ins.Trustpilot() as remote:
        remote.reviews = posted(25, hours_apart=100)
        source = feeds.add(remote.source() | {"api_key": "old"})
        feeds.pull(source, "failing")
        assert feeds.api.patch(f"/sources/{source}", json={"private_key": "x"}).status_code == 422
        feeds.api.patch(f"/sources/{source}", json={"api_key": SECRET}).raise_for_status()
        feeds.pull(source)
        [upload] = feeds.api.get(f"{feeds.home}/uploads").json()
        feeds.api.post(f"/uploads/{upload['id']}/undo").raise_for_status()
        assert feeds.pull(source, everything=True)["added"] == 25
        feeds.api.delete(f"/sources/{source}").raise_for_status()
        assert len(feeds.reviews()) == 25


@pytest.mark.parametrize(("kind", "country"), [(stand_ins.GoogleBusiness, "US"), (stand_ins.AppStore, "GB")])
def test_a_pull_of_nothing_but_ratings_is_stored_with_its_country(feeds, kind, country):
    with kind() as remote:
        remote.reviews = [Posted("bare", "", 2, now())]
        feeds.pull(feeds.add(remote.source()))
    review = feeds.api.get(f"{feeds.home}/reviews/bare").json()
    assert (review["rating"], review["country"]) == (2, country)
