"""What digests say, and that each goes once."""

import html
import json
import re
import zlib
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from aiosmtpd.smtp import AuthResult
from sqlalchemy import select, update

from support import servers
from support.outside.local_server import HANG, certificate_for
from support.outside.mailbox import HOLD, Mailbox, body
from support.outside.review_services import SECRET, FileServer, Slack
from support.servers import configured, run_all_jobs
from whystars.engine.demo.reviews import demo_reviews
from whystars.service.datasets.reviews import delete_review
from whystars.service.fits.reports import open_fit
from whystars.service.kit import network
from whystars.service.kit.database import transaction
from whystars.service.kit.settings import get_settings
from whystars.service.notify.digests import edition, mail, sending
from whystars.service.tables.base import now
from whystars.service.tables.digests import Digest
from whystars.service.tables.fixes import FixRow
from whystars.service.tables.reviews import Review
from whystars.service.tables.watch import GraveRow
from whystars.service.watch.watches import begin_watch, built_in_watch

TO = ["manager@example.com"]
RUDE = "The staff were rude and unhelpful"


def days_ago(days):
    return str(now().date() - timedelta(days))


@pytest.fixture(scope="module")
def dataset(shared_service):
    table = demo_reviews(500).select("id", "text", "rating").with_row_index()
    rows = [
        f'{id},"{text.replace(chr(34), "")}",{stars},{days_ago(70 + at % 200)},Old Inn'
        for at, id, text, stars in table.rows()
    ]
    dataset = servers.upload(shared_service, "\n".join(["id,text,rating,date,item", *rows]).encode())
    servers.fit(shared_service, dataset, aspects="hotels", sweeps=100)
    return dataset


class Place:
    """One test's own hotel in the shared dataset."""

    def __init__(self, service, dataset, name):
        self.service, self.api, self.dataset, self.name, self.count = service, service.api, dataset, name, 0

    def add(self, *texts, rating=1, ago=0, item=None, date=None):
        ids = [f"{self.name}-{self.count + at}" for at in range(len(texts))]
        self.count += len(texts)
        shared = {"rating": rating, "date": date or days_ago(ago), "item": item or self.name}
        reviews = [{"id": id, "text": text} | shared for id, text in zip(ids, texts, strict=True)]
        self.api.post(f"/datasets/{self.dataset}/reviews?scale=1-5", json=reviews).raise_for_status()
        return ids

    def add_grave(self, text, **options):
        """Stores what the watch list would, which needs the encoder to find it."""
        [review] = self.add(text, **options)
        with transaction() as session:
            watch = built_in_watch(session, self.dataset) or begin_watch(session, self.dataset, 0)
            watch.last_number += 1
            key = session.scalar(select(Review.key).where(Review.id == review))
            found = {"kind": "theft", "start": 0, "stop": len(text), "number": watch.last_number, "is_news": True}
            session.add(GraveRow(dataset_id=self.dataset, watch_id=watch.id, review_key=key, review_id=review, **found))
        return review

    def digest(self, **fields):
        fields = (
            {"filters": {"item": self.name}, "quotes": True} | ({} if "slack_url" in fields else {"to": TO}) | fields
        )
        answer = self.api.post(f"/datasets/{self.dataset}/digests", json=fields)
        assert answer.status_code == 201, answer.text
        return answer.json()["id"]

    def send(self, digest, status="sent", test=False):
        self.api.post(f"/digests/{digest}/deliveries", json={"test": test}).raise_for_status()
        self.pauses = run_all_jobs(self.service)
        delivery = self.deliveries(digest)[0]
        assert delivery["status"] == status, delivery
        return delivery

    def deliveries(self, digest):
        return self.api.get(f"/digests/{digest}/deliveries").json()

    def tick(self):
        for _ in range(2):
            sending.queue_due_digests()
            sending.queue_grave_reviews()
        run_all_jobs(self.service)

    def preview(self, digest):
        sections = self.api.get(f"/digests/{digest}/preview").raise_for_status().json()["sections"]
        return {section["title"]: section for section in sections}


@pytest.fixture
def place(shared_service, dataset, request):
    yield Place(shared_service, dataset, f"Inn {zlib.crc32(request.node.name.encode())}")
    for digest in shared_service.api.get(f"/datasets/{dataset}/digests").json():
        shared_service.api.delete(f"/digests/{digest['id']}").raise_for_status()


@pytest.fixture(scope="module")
def mail_server(shared_service):
    """Changing the settings makes a new database engine, which must compile every query again."""
    with Mailbox() as mailbox, configured(**mailbox.settings, public_url="http://127.0.0.1"):
        yield mailbox


@pytest.fixture
def box(mail_server):
    for given in (mail_server.messages, mail_server.recipients, mail_server.at_recipient, mail_server.at_end):
        given.clear()
    return mail_server


@pytest.fixture
def slack():
    with Slack() as stand_in:
        yield stand_in


def test_a_digest_tells_of_each_review_once_and_only_of_its_own_place(place, box):
    digest = place.digest()
    place.add(f"{RUDE} on Monday.")
    place.add(f"{RUDE} next door.", item="Other Inn")
    place.send(digest, test=True)
    place.send(digest)
    place.add(f"{RUDE} on Tuesday.", ago=10)
    place.add(f"{RUDE} years back.", ago=900)
    place.send(digest)
    place.send(digest)
    test, first, second, third = map(body, box.messages)
    assert [message["Subject"] for message in box.messages] == [
        f"Test: {place.name}: 1 new review",
        *[f"{place.name}: 1 new review"] * 2,
        f"{place.name}: no new reviews",
    ]
    said = [re.findall(r"unhelpful (.*?)\.", text) for text in (test, first, second, third)]
    assert said == [["on Monday"], ["on Monday"], ["on Tuesday"], []]
    assert "1 older review" in second
    pages = place.service.client("viewer", prefix="")
    for link in re.findall(r"http://\S+", first):
        page = pages.get(link, follow_redirects=True)
        assert (page.status_code, page.url.params["item"]) == (200, place.name), link


def test_a_first_digest_loses_no_review_that_came_late_or_while_it_was_failing(place):
    place.add(f"{RUDE} before.", ago=60)
    digest = place.digest()
    place.add(f"{RUDE} today.")
    place.add(f"{RUDE} lately.", ago=10)
    assert place.preview(digest)["New reviews"]["headline"] == "2 new reviews"


def test_reviews_with_only_a_rating_are_news_too(place):
    digest = place.digest()
    place.add("", "", rating=1)
    assert place.preview(digest)["New reviews"]["headline"] == "2 new reviews"
    place.add("A lovely breakfast.", rating=4)
    assert "They average 2.0 of 5. 2 reviews gave only a rating." in place.preview(digest)["New reviews"]["text"]


def test_no_topic_is_named_in_another_places_words(place, monkeypatch):
    def misnamed(*arguments):
        fit = open_fit(*arguments)
        named = [one.model_copy(update={"name": "zither", "named_automatically": True}) for one in fit.record.topics]
        return replace(fit, record=fit.record.model_copy(update={"topics": named}))

    monkeypatch.setattr(edition, "open_fit", misnamed)
    place.add(f"{RUDE} on Monday.")
    own, whole = (str(place.preview(place.digest(**fields))).lower() for fields in ({}, {"filters": {}}))
    assert ("zither" in own, "on monday" in own, "zither" in whole) == (False, True, True)


def test_it_says_what_got_worse_and_better_and_repeats_it_only_briefly(place, box):
    place.add(*(f"The bathroom was filthy and dirty, stay {n}." for n in range(60)), ago=45)
    place.add(*(f"{RUDE}, stay {n}." for n in range(60)), ago=2)
    digest = place.digest()
    sections = place.preview(digest)
    [worse], better = sections["Worse"]["points"], sections["Better"]["points"]
    assert (worse["title"].lower(), RUDE in worse["quotes"][0]["text"]) == ("service", True)
    assert "cleanliness" in [point["title"].lower() for point in better]
    assert "What to fix first" in sections
    place.send(digest)
    place.add("A fine view.", rating=5)
    [again] = place.preview(digest)["Worse"]["points"]
    assert (again["quotes"], "An earlier digest reported this." in again["text"]) == ([], True)


def test_reviewers_words_stay_text(place, box, slack):
    hostile = '<!channel> <https://evil.test|click> <x-img src=x onerror="a()"> *bold*'
    place.name = "Inn\u2028Bcc: a@evil.test =?utf-8?q?=0D=0ABcc:_b@evil.test?= <!here> é"
    digests = [place.digest(filters={}), place.digest(), place.digest(slack_url=slack.hook)]
    place.add_grave(html.escape(f"Stolen\r\n.\r\nRCPT TO:<c@evil.test> {hostile} again" + " &" * 900))
    for digest in digests:
        place.send(digest)
    assert box.recipients == [TO, TO]
    for message in box.messages:
        assert ("Bcc" not in message, message.defects, "\n" in message["Subject"]) == (True, [], False)
        assert f"Stolen . RCPT TO:<c@evil.test> {hostile}" in body(message)
        assert "&lt;x-img src=x" in body(message, "html")
        assert not re.search("<x-img|<!channel|<!here", body(message, "html"))
    [posted] = slack.messages
    assert re.findall(r"<(?!http://127\.0\.0\.1/datasets/)", json.dumps(posted)) == []
    [block] = [one for one in posted["blocks"] if "&lt;!channel&gt;" in json.dumps(one)]
    assert block["text"]["type"] == "plain_text"


def test_no_words_leave_unless_an_admin_asks_for_quotes(place, box):
    route = f"/datasets/{place.dataset}/digests"
    assert place.service.client("editor").post(route, json={"to": TO, "quotes": True}).status_code == 403
    digest = place.api.post(route, json={"to": TO, "filters": {"item": place.name}}).json()["id"]
    place.add_grave(f"{RUDE}, and my zither was stolen.")
    place.send(digest)
    [message] = box.messages
    assert "Theft or intruder" in body(message)
    assert not re.search("zither|unhelpful", body(message) + body(message, "html"))


def test_a_review_deleted_while_its_digest_is_on_the_way_is_not_sent(place, box, monkeypatch):
    digest, hand_over = place.digest(), sending._hand_over
    doomed = [place.add_grave(f"{RUDE}, and my zither was stolen.")]
    place.add(f"{RUDE} at breakfast.")

    def delete_first(*arguments):
        while doomed:
            with transaction() as session:
                delete_review(session, place.dataset, doomed.pop())
        hand_over(*arguments)

    monkeypatch.setattr(sending, "_hand_over", delete_first)
    place.send(digest)
    [message] = box.messages
    assert ("zither" in body(message), "at breakfast" in body(message)) == (False, True)


def test_grave_reviews_go_at_once_and_are_not_quoted_again(place, box):
    at_once, weekly = place.digest(grave_at_once=True), place.digest(to=["weekly@example.com"])
    place.add_grave("A stranger walked in next door.", item="Other Inn")
    place.tick()
    assert (box.messages, place.deliveries(at_once)) == ([], [])
    place.add_grave("My zither was stolen.")
    place.tick()
    place.tick()
    [message] = box.messages
    assert (message["Subject"], "zither" in body(message)) == (f"{place.name}: 1 grave review", True)
    recap = place.preview(at_once)
    assert ("Needs attention now" in recap, len(recap["Still open"]["points"])) == (False, 1)
    assert "zither" in str(place.preview(weekly)["Needs attention now"])


def test_a_grave_review_of_a_month_is_given_no_day(place):
    digest = place.digest()
    place.add_grave("My zither was stolen.", date="March 2024")
    [point] = place.preview(digest)["Needs attention now"]["points"]
    assert point["quotes"][0]["credit"].endswith("Mar 2024")
    assert "1 Mar" not in point["quotes"][0]["credit"]


def test_a_due_digest_goes_once_at_its_local_hour_and_an_empty_day_is_skipped(place, box):
    timing = {"weekday": "fri", "hour": 6, "timezone": "Asia/Tokyo"}
    digests = {every: place.digest(every=every, **timing) for every in ("day", "week", "month")}
    with transaction() as session:
        session.execute(update(Digest).values(next_run_at=now() - timedelta(40)))
    place.tick()
    assert [[one["status"] for one in place.deliveries(id)] for id in digests.values()] == [
        ["skipped"],
        ["sent"],
        ["sent"],
    ]
    with transaction() as session:
        day, week, month = (
            session.get(Digest, id).next_run_at.astimezone(ZoneInfo("Asia/Tokyo")) for id in digests.values()
        )
    assert (day.hour, week.weekday(), month.day, day - now() <= timedelta(1)) == (6, 4, 1, True)


def test_a_digest_waits_for_a_pull_and_reports_its_failure(place, box):
    with FileServer() as files:
        files.faults = [(503, {}, b"")] * 9
        source = place.api.post(f"/datasets/{place.dataset}/sources", json=files.source() | {"name": "Survey"}).json()[
            "id"
        ]
        place.api.post(f"/sources/{source}/pulls").raise_for_status()
        place.send(place.digest(filters={}))
    place.api.delete(f"/sources/{source}")
    assert "1 source failing" in box.messages[0]["Subject"]
    assert "Reviews from Survey may be missing: No pull has worked yet. The service answered 503." in body(
        box.messages[0]
    )


def test_a_mail_servers_refusals_lose_and_double_nothing(place, box):
    digest = place.digest(to=[*TO, "gone@example.com"])
    place.add(f"{RUDE} on Monday.")
    box.at_end = ["554 No"]
    assert "554" in place.send(digest, "failed")["note"]
    box.at_recipient, box.at_end = ["250 OK", "451 Later", "250 OK", "250 OK", "250 OK", "550 Unknown"], ["452 Full"]
    assert "gone@example.com" in place.send(digest)["note"]
    assert (box.recipients, "on Monday" in body(box.messages[0])) == ([TO], True)


def test_slacks_refusals_are_tried_again_or_explained(place, slack):
    digest = place.digest(slack_url=slack.hook)
    slack.faults = [(429, {"Retry-After": 120}, b"rate_limited"), (500, {}, b"rollup_error")]
    place.send(digest)
    assert (len(slack.messages), 100 < place.pauses[0] <= 120) == (1, True)
    slack.faults = [(410, {}, b"channel_is_archived")]
    assert "archived" in place.send(digest, "failed")["note"]
    stored = b"".join(file.read_bytes() for file in get_settings().folder().glob("whystars.db*"))
    assert SECRET.encode() not in stored + place.api.get(f"/digests/{digest}").content


@pytest.mark.parametrize("channel", ["email", "slack"])
def test_a_message_that_gets_no_answer_is_not_sent_again(place, box, slack, channel, monkeypatch):
    for module in (mail, network):
        monkeypatch.setattr(module, "TIMEOUT_SECONDS", 1)
    digest = place.digest(**({"slack_url": slack.hook} if channel == "slack" else {}))
    place.add(f"{RUDE} on Monday.")
    box.at_end, slack.faults = [HOLD], [HANG]
    place.send(digest, "unconfirmed")
    assert len(box.messages + slack.requests) == 1
    following = str(place.preview(digest))
    assert ("on Monday" in following, "may not have reached you" in following) == (False, True)


def test_a_password_goes_only_over_trusted_encryption(place, names, tmp_path, monkeypatch):
    names["mail.test"], logins = ["127.0.0.1"], []
    tls, trusted = certificate_for("mail.test", tmp_path)

    def check(server, session, envelope, mechanism, login):
        logins.append(login.password.decode())
        return AuthResult(success=True)

    def send(box, scheme, status):
        with configured(**box.settings | {"smtp_url": f"{scheme}://me:{SECRET}%40@mail.test:{box.port}"}):
            assert SECRET not in str(place.send(digest, status, test=True))

    digest = place.digest()
    with Mailbox(authenticator=check, auth_require_tls=False) as plain:
        send(plain, "smtp", "failed")
    with Mailbox(authenticator=check, tls_context=tls) as upgrading:
        send(upgrading, "smtp", "failed")
        assert logins == []
        monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
        send(upgrading, "smtp", "sent")
    with Mailbox(authenticator=check, auth_require_tls=False, ssl_context=tls) as encrypted:
        send(encrypted, "smtps", "sent")
    assert logins == [f"{SECRET}@"] * 2


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"to": TO, "slack_url": "https://slack.invalid/"},
        {"to": ["a@example.com\r\nBcc: b@example.com"]},
        {"to": TO, "timezone": "Mars/Olympus"},
        {"to": TO, "filters": {"extra": {"absent": "x"}}},
    ],
)
def test_a_digest_that_cannot_work_is_refused(place, fields):
    assert place.api.post(f"/datasets/{place.dataset}/digests", json=fields).status_code == 422


def test_the_answer_on_a_fix_is_told_once_and_only_to_its_own_places(place, box):
    for ago in (110, 160, 220, 320):
        place.add(*(f"{RUDE} on day {ago + n}." for n in range(30)), ago=ago)
    place.add(*(f"A lovely breakfast on day {n}." for n in range(60)), rating=5, ago=0)
    fix = {"name": "New staff", "topic": "service", "where": {"item": place.name}, "start": days_ago(100)}
    place.api.post(f"/datasets/{place.dataset}/fixes", json=fix).raise_for_status()
    assert "Did the fix work?" not in place.preview(place.digest(filters={"item": "Old Inn"}))
    digest = place.digest()
    [point] = place.preview(digest)["Did the fix work?"]["points"]
    assert point["title"].startswith("New staff")
    assert point["text"].startswith("It worked.")
    place.send(digest)
    place.add("Another lovely breakfast.", rating=5)
    assert "Did the fix work?" not in place.preview(digest)
    with transaction() as session:
        row = session.scalar(select(FixRow))
        row.fix = row.fix | {"topic": None, "theme": "h7"}
    assert "can no longer be judged" in str(place.preview(digest)["Did the fix work?"])
