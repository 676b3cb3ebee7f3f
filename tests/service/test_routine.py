"""The whole routine, set up through the pages, on Postgres and Redis, with its worker killed twice on the way."""

import json
from datetime import timedelta

from playwright.sync_api import expect
from sqlalchemy import update

from support.browser import check_page
from support.outside.local_server import HANG, LOOPBACK
from support.outside.mailbox import HOLD, Mailbox, body
from support.outside.review_services import SECRET, GoogleBusiness, Posted, Slack
from support.programs import Cluster, Redis, configured, until
from support.servers import fit
from whystars.engine.core.settings import DEFAULT_ENCODER
from whystars.engine.demo.reviews import demo_reviews
from whystars.service.kit.database import transaction
from whystars.service.tables.base import now
from whystars.service.tables.digests import Digest

OLD, NEW = 300, 60
THEFT = "Someone broke into our room and stole my laptop."
ELSEWHERE = "We found bed bugs in the mattress and were bitten all night."


def reviews():
    """Half a year of reviews of two hotels, and then this week's."""
    rows = demo_reviews(OLD + NEW).select("text", "rating").rows()
    days = [40 + at // 2 for at in range(OLD)] + [1] * NEW
    return [
        Posted(f"r{at}", text, int(stars), now() - timedelta(days[at]), place="12"[at % 2])
        for at, (text, stars) in enumerate(rows)
    ]


def add_source(page, google):
    page.get_by_text("Or pull them from").click()
    page.get_by_label("What to call them").fill("Harbour Inns")
    page.get_by_role("button", name="Choose a source").click()
    page.get_by_text("Google Business Profile", exact=True).click()
    form = page.get_by_role("form", name="Add Google Business Profile")
    form.get_by_label("Account number").fill("7")
    form.get_by_label("Credentials").fill(json.dumps(google.source()["credentials"]))
    form.get_by_text("Through a gateway").click()
    form.get_by_label("Address of the gateway").fill(google.url)
    form.get_by_role("button", name="Add source").click()
    page.get_by_role("button", name="Pull now").click()
    expect(page.get_by_text(f"added {OLD} reviews")).to_be_visible()
    check_page(page)
    return page.url.split("/")[-2]


def add_digest(page, name, field, address, *, at_once):
    form = page.get_by_role("form", name="New digest")
    form.get_by_label("Name").fill(name)
    form.get_by_label(field).fill(address)
    form.get_by_label("Item").select_option("Harbour Inn, Austin")
    form.get_by_label("Send grave reviews as soon").set_checked(at_once)
    form.get_by_role("button", name="Add digest").click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()


def kill_the_worker(cluster):
    cluster.programs["imports"].kill()
    cluster.start_parts("imports")


def test_reviews_go_from_a_source_to_a_digest_and_none_is_lost_or_sent_twice(page, postgres, tmp_path):
    with GoogleBusiness() as google, Slack() as slack, Mailbox() as box, Redis(tmp_path) as redis:
        settings = box.settings | {"source_networks": LOOPBACK, "encoder": DEFAULT_ENCODER, "lease_seconds": 6}
        with Cluster(tmp_path, postgres, redis, tick_seconds=1, **settings) as cluster:
            run_the_routine(page, cluster, google, slack, box)
    assert not [log.name for log in tmp_path.glob("*.log") if SECRET in log.read_text()]


def run_the_routine(page, cluster, google, slack, box):
    def get(path):
        return cluster.api.get(path).raise_for_status().json()

    def outcomes():
        return [[one["status"] for one in get(f"/digests/{digest['id']}/deliveries")] for digest in digests]

    def wait_for(condition):
        """Each look costs the API several requests, so they are few."""
        return until(condition, 300, outcomes, pause=1)

    everything = reviews()
    google.towns, google.page_size, google.reviews = {"1": "Austin", "2": "Dallas"}, 50, everything[:OLD]
    page.goto(cluster.login_link())
    dataset = add_source(page, google)
    home = f"/datasets/{dataset}"
    first_fit = fit(cluster, dataset, aspects="hotels", encoder="none", chains=4, sweeps=100)
    page.get_by_role("link", name="Digests").click()
    add_digest(page, "Duty manager", "E-mail addresses", "duty@example.com", at_once=True)
    add_digest(page, "Owner", "E-mail addresses", "owner@example.com", at_once=False)
    add_digest(page, "Front desk", "Slack webhook", slack.hook, at_once=True)
    digests = get(f"{home}/digests")
    page.get_by_role("button", name="Send a test").last.click()
    expect(page.get_by_text("Sent", exact=True)).to_be_visible()
    check_page(page)
    assert slack.messages.pop()["text"].startswith("Test: Front desk")
    page.get_by_role("link", name="Schedules").click()
    page.get_by_role("button", name="Add schedule").click()

    # The first kill comes in the middle of the scheduled run's pull.
    google.reviews = [*everything, Posted("theft", THEFT, 1, now()), Posted("bugs", ELSEWHERE, 1, now(), place="2")]
    google.faults = [None] * 4 + [HANG]
    page.get_by_role("button", name="Run now").click()
    until(lambda: not google.faults)
    kill_the_worker(cluster)
    [schedule] = get(f"{home}/schedules")
    [run] = wait_for(lambda: [one for one in get(f"/schedules/{schedule['id']}/runs") if one["outcome"]])
    assert run["outcome"] in ("promoted", "passed over"), run
    refit = get(f"/fits/{run['fit_id']}")
    assert (refit["previous_id"], refit["reviews"], get(home)["reviews"]) == (first_fit, OLD + NEW + 2, OLD + NEW + 2)
    wait_for(lambda: outcomes() == [["sent"], [], ["sent", "sent"]])

    # The second comes while one mail has yet to go, and the other has gone but has had no answer.
    box.at_recipient, box.at_end = [HOLD], [HOLD]
    with configured(**cluster.settings), transaction() as session:
        session.execute(update(Digest).values(next_run_at=now()))
    wait_for(lambda: len(box.messages) == 2 and outcomes()[2] == ["sent"] * 3)
    kill_the_worker(cluster)
    box.release.set()
    wait_for(lambda: sorted(one[0] for one in outcomes()) == ["sent", "sent", "unconfirmed"])

    mails = {"duty@example.com": [], "owner@example.com": []}
    for [to], message in zip(box.recipients, box.messages, strict=True):
        mails[to].append(body(message))
    assert [len(texts) for texts in mails.values()] == [2, 1]
    assert len(slack.messages) == 2
    for texts in (*mails.values(), [json.dumps(one) for one in slack.messages]):
        said = " ".join(texts)
        assert (said.lower().count("needs attention now"), ELSEWHERE in said) == (1, False)
        assert THEFT in texts[0]
        assert f"{NEW // 2 + 1} reviews, written from" in texts[-1]
    page.goto(f"{cluster.url}{home}/digests")
    expect(page.get_by_text("Unconfirmed", exact=True)).to_be_visible()
    page.get_by_role("link", name="Preview").first.click()
    expect(page.get_by_text("None since")).to_be_visible()
    check_page(page)
