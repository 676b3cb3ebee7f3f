"""What each kind of answer does to a message. tests/service/test_compose.py has a worker deliver them."""

import pytest

from support.outside.local_server import TRICKLE, LocalServer, certificate_for
from support.receiver import Receiver
from support.servers import run_all_jobs
from whystars.service.kit import database
from whystars.service.notify import webhook_sending, webhooks

DAY = 86_400


@pytest.fixture
def announce(service):
    dataset = service.api.post("/datasets", json={"name": "Feed"}).json()["id"]

    def send(messages=1):
        with database.transaction() as session:
            for _ in range(messages):
                webhooks.announce(session, "fit.failed", {"dataset": dataset})

    return send


def only_webhook(service):
    (listed,) = service.api.get("/webhooks").json()
    assert "secret" not in listed
    return listed, service.api.get(f"/webhooks/{listed['id']}/deliveries").json()


def test_a_message_is_tried_for_days_with_jitter_under_one_id_and_never_redirected(service, announce):
    with Receiver(service.api, [307] * 20) as receiver:
        announce()
        pauses = run_all_jobs(service)
    stretches = [pause / planned for pause, planned in zip(pauses, webhook_sending.RETRY_SECONDS, strict=True)][3:]
    assert 3 * DAY < sum(pauses) < 4 * DAY
    assert 0.99 < min(stretches) < max(stretches) - 0.01 < 1.2
    listed, (delivery,) = only_webhook(service)
    assert {(one.path, one.headers["webhook-id"]) for one in receiver.requests} == {("/hook", delivery["id"])}
    assert "Redirects are not followed" in listed["last_result"]
    assert (delivery["status"], delivery["failures"], delivery["last_result"]) == ("failed", 11, listed["last_result"])


@pytest.mark.parametrize(("asked", "seconds"), [("7200", 7200), ("9" * 30, DAY)])
def test_retry_after_is_heeded_for_up_to_a_day(service, announce, asked, seconds):
    with Receiver(service.api, [429, 503], retry_after=asked):
        announce()
        pauses = run_all_jobs(service)
    assert [0.99 < pause / seconds < 1.21 for pause in pauses] == [True, True]
    listed, (delivery,) = only_webhook(service)
    assert (delivery["status"], delivery["failures"], listed["last_result"]) == ("succeeded", 2, "Delivered.")


def test_an_address_that_is_gone_hears_nothing_more(service, announce):
    with Receiver(service.api, [410]) as receiver:
        announce(2)
        service.run_jobs()
        announce()
        service.run_jobs()
    listed, deliveries = only_webhook(service)
    assert (len(receiver.requests), [one["status"] for one in deliveries]) == (1, ["failed", "failed"])
    assert listed["disabled_at"]
    assert "410 Gone" in listed["last_result"]


def test_a_receiver_that_trickles_its_headers_is_cut_off(service, announce, monkeypatch):
    monkeypatch.setattr(webhook_sending, "TIMEOUT_SECONDS", 1)
    with LocalServer(lambda _: TRICKLE) as server:
        service.api.post("/webhooks", json={"url": server.url})
        announce()
        service.run_jobs()
    _, (delivery,) = only_webhook(service)
    assert (delivery["status"], delivery["last_result"]) == ("queued", "It did not answer within 1 seconds.")


def test_a_receiver_with_an_untrusted_certificate_is_sent_nothing(service, announce, tmp_path):
    with Receiver(service.api, tls=certificate_for("localhost", tmp_path)[0]) as receiver:
        announce()
        service.run_jobs()
    assert receiver.requests == []
    assert "certificate is not trusted" in only_webhook(service)[0]["last_result"]


@pytest.mark.parametrize("host", ["hooks..invalid", "x" * 64 + ".invalid"])
def test_a_host_name_that_cannot_exist_is_refused(service, host):
    answer = service.api.post("/webhooks", json={"url": f"https://{host}/"})
    assert answer.status_code == 422
    assert "host name" in answer.json()["detail"]
