"""What one caller can cost: bodies are counted before they are parsed, and requests take turns."""

import contextlib
import json
import re
import select
import socket
import sys
import threading

import anyio
import httpx
import pytest
import uvicorn
from fastapi import HTTPException
from fastapi.responses import StreamingResponse
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from support.outside.crowds import CappedApi, shared_fit, slow_readers, too_much
from support.programs import until
from whystars.api import bodies, server, turns
from whystars.api.middleware import Observed
from whystars.engine.result.scorer import Scorer
from whystars.service.datasets.reviews import ReviewIn
from whystars.service.fits import results

pytestmark = pytest.mark.system

JSON = {"Content-Type": "application/json"}
TEXT = st.text('\\"[]{},:aé\n')
DOCUMENTS = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(TEXT, inner, min_size=1),
    max_leaves=8,
)


def values_in(document):
    inner = document.values() if isinstance(document, dict) else document if isinstance(document, list) else []
    return sum(1 + values_in(one) for one in inner)


@given(st.lists(DOCUMENTS, min_size=1, max_size=3), st.integers(1, 9))
def test_the_tally_is_right_wherever_the_body_is_cut(document, step):
    body, tally = json.dumps(document).encode(), bodies.JsonTally()
    for start in range(0, len(body), step):
        tally.add(body[start : start + step])
    assert (tally.entries, tally.values) == (len(document), values_in(document))
    assert tally.in_entry == 1 + values_in(document[-1])


def test_the_tally_refuses_an_encoding_that_it_would_misread():
    with pytest.raises(HTTPException, match="UTF-8"):
        bodies.JsonTally().add('["\\"", {}, {}]'.encode("utf-16"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with shared_fit(tmp_path_factory.mktemp("limits")) as service:
        yield service


def test_every_route_that_takes_json_counts_it_first(site):
    client = site.client("admin", prefix="")
    routes = [one for one in iter_route_contexts(site.app.routes) if one.body_field]
    routes = [one for one in routes if one.body_field.field_info.media_type == "application/json"]
    assert len(routes) > 25
    for route in routes:
        for body in ([{}] * 10_001, {"aspects": {"a": [1] * 20_000}}):
            answer = client.request(*route.methods, re.sub(r"{.*?}", "none", route.path), json=body)
            assert answer.status_code == 413, route.path
            assert "the limit of" in answer.json()["detail"]


def test_a_list_is_validated_off_the_event_loop_and_only_to_its_first_faults(site, monkeypatch):
    done, validate = [], bodies._validate_in_place

    def watched(field, entries):
        validate(field, entries)
        done.append((threading.current_thread().name, [type(one) for one in entries]))

    monkeypatch.setattr(bodies, "_validate_in_place", watched)
    answer = site.api.post(f"/fits/{site.fit}/score", json=[{"text": "Fine."}, *[{"text": 1}] * 9999])
    assert [one["field"] for one in answer.json()["errors"]] == [f"{at}.text" for at in range(1, 6)]
    assert done == [("AnyIO worker thread", [ReviewIn, *[dict] * 5])]


def test_a_body_is_not_taken_for_a_file_because_it_says_so(site):
    assert site.api.post("/datasets", files={"file": b"x" * 2**20}).status_code == 413
    assert site.api.post("/datasets", data={"name": "x" * 2**20}).status_code == 413


def test_long_reviews_are_scored_a_few_at_a_time_with_the_same_results(site, monkeypatch):
    texts = ["Kind staff.", "A noisy room. " * 3, "x" * 100_001, "Cold food.", "The bed was clean."]
    reviews, heights, score = [{"text": text} for text in texts], [], Scorer.score
    at_once = site.api.post(f"/fits/{site.fit}/score", json=reviews).raise_for_status().json()
    monkeypatch.setattr(results, "SCORED_BYTES", 30)
    monkeypatch.setattr(Scorer, "score", lambda scorer, table: heights.append(table.height) or score(scorer, table))
    assert site.api.post(f"/fits/{site.fit}/score", json=reviews).json() == at_once
    assert heights == [1, 2, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_an_api_under_a_memory_cap_refuses_floods_and_serves_others_meanwhile(site, tmp_path):
    with CappedApi(tmp_path) as api, api.client(site.key("viewer")) as viewer, api.client() as guest:
        score = f"/api/v1/fits/{site.fit}/score"
        viewer.post(score, json=[{"text": "Kind staff."}]).raise_for_status()
        whole = guest.get(f"{site.link}/report.html").raise_for_status().content
        before = api.peak_memory()
        for name, (body, status) in too_much().items():
            assert viewer.post(score, content=body, headers=JSON).status_code == status, name
        with slow_readers(api.port, f"{site.link}/report.html", 60) as statuses:
            assert sorted(statuses) == [200] * turns.LINK_TURNS + [429] * (60 - turns.LINK_TURNS)
            assert guest.get(f"{site.link}/report.html").headers["Retry-After"]
            assert [guest.get(site.link).status_code, viewer.get("/api/v1/datasets").status_code] == [200, 200]
        assert guest.get(f"{site.link}/report.html").content == whole
        assert api.peak_memory() - before < 150e6


@pytest.fixture
def port(site):
    """Of a real server in this process, whose limits a test can lower."""
    listener, running = server.listen("127.0.0.1", 0), uvicorn.Server(uvicorn.Config(site.app, log_config=None))
    thread = threading.Thread(target=running.run, args=[[listener]])
    thread.start()
    yield listener.getsockname()[1]
    running.should_exit = True
    thread.join()


def begin_post(port, key, length=12):
    """Send a request's head. The server says `100 Continue` once the request has its turn."""
    client = socket.create_connection(("127.0.0.1", port), timeout=60)
    head = f"POST /api/v1/datasets HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
    head += "Content-Type: application/json\r\n"
    client.sendall(f"{head}Content-Length: {length}\r\nExpect: 100-continue\r\n\r\n".encode())
    return client


def status_of(client):
    return int(client.recv(4096).split()[1])


def test_a_keys_requests_wait_their_turn_up_to_a_limit_and_hold_up_no_other_key(site, port, monkeypatch):
    monkeypatch.setattr(turns, "MOST_WAITING", 1)
    key = site.key()
    with contextlib.ExitStack() as stack:
        first = [stack.enter_context(begin_post(port, key)) for _ in range(turns.KEY_TURNS)]
        assert {status_of(client) for client in first} == {100}
        more = [stack.enter_context(begin_post(port, key)) for _ in range(2)]
        [refused] = select.select(more, [], [], 60)[0]
        assert status_of(refused) == 429
        assert status_of(stack.enter_context(begin_post(port, site.key()))) == 100
        more.remove(refused)
        assert not select.select(more, [], [], 0)[0]
        first[0].sendall(b'{"name":"a"}')
        assert [status_of(first[0]), status_of(more[0])] == [201, 100]


@pytest.mark.parametrize("body", [b"[" + b"0," * 1001 + b"0]", b" " * 2**20 + b"[]"], ids=["entries", "bytes"])
def test_a_key_has_one_large_body_under_way(site, port, body):
    key = site.key()
    with begin_post(port, key, len(body)) as first, begin_post(port, key, len(body)) as second:
        assert [status_of(first), status_of(second)] == [100, 100]
        first.sendall(body[:-1])
        assert not select.select([first], [], [], 0.5)[0]
        second.sendall(body)
        assert not select.select([second], [], [], 0.5)[0]
        first.sendall(body[-1:])
        assert [status_of(first), status_of(second)] == [422, 422]


def test_an_answer_that_streams_may_take_longer_than_a_stall(monkeypatch):
    async def parts():
        for _ in range(3):
            await anyio.sleep(0.1)
            yield b"part"

    monkeypatch.setattr(turns, "STALL_SECONDS", 0.15)
    streaming = Observed(turns.Turns(StreamingResponse(parts())))
    assert TestClient(streaming).get("/").content == b"part" * 3


def test_a_client_that_stalls_loses_its_turn(site, port, monkeypatch):
    monkeypatch.setattr(turns, "STALL_SECONDS", 0.2)
    with begin_post(port, site.key()) as sender:
        assert [status_of(sender), status_of(sender)] == [100, 408]
    with slow_readers(port, f"{site.link}/report.html", turns.LINK_TURNS) as statuses:
        assert statuses == [200] * turns.LINK_TURNS
        until(lambda: httpx.get(f"http://127.0.0.1:{port}{site.link}/report.html", trust_env=False).is_success, 30)
