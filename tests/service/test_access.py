"""Keys, roles, browser sessions and the guards around every request."""

import re
from datetime import timedelta

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select, update

from support.servers import configured
from whystars.api import bodies
from whystars.api.openapi import least_role
from whystars.frontend.access import COOKIE
from whystars.service.access import keys, sessions
from whystars.service.kit.database import transaction
from whystars.service.tables import all_tables
from whystars.service.tables.base import now
from whystars.service.tables.keys import BrowserSession, FailedSignIn, SignInLink

PUBLIC = ("/healthz", "/readyz", "/sign-in", "/static/", "/shared/", "/label/{token}")
ADMIN_ONLY = re.compile(r"/(keys|webhooks)")
READING_POSTS = re.compile(r"/(score|evaluation|sign-out)$")
RANKS = [None, *keys.ROLES]


def test_every_route_admits_exactly_the_roles_that_it_should(service):
    clients = {role: service.client(role, prefix="") for role in RANKS}
    routes = list(iter_route_contexts(service.app.routes))
    assert len(routes) > 30
    for route in routes:
        needed = least_role(route)
        assert needed, f"{route.path} names no role"
        assert (needed == "public") == route.path.startswith(PUBLIC), route.path
        if needed == "public":
            continue
        if ADMIN_ONLY.search(route.path):
            assert needed == "admin", route.path
        if route.methods - {"GET", "HEAD"} and not READING_POSTS.search(route.path):
            assert needed != "viewer", route.path
        for method in route.methods:
            for role, client in clients.items():
                status = client.request(method, re.sub(r"{.*?}", "none", route.path)).status_code
                if RANKS.index(role) < RANKS.index(needed):
                    assert status == (403 if role else 401), (method, route.path, role)
                else:
                    assert status not in (401, 403), (method, route.path, role)
                    assert status < 500, (method, route.path, role)


def sign_in(service, secret):
    browser = service.client(prefix="")
    return browser, browser.post("/sign-in", data={"key": secret})


def new_link():
    with transaction() as session:
        return sessions.create_link(session, 80)


def csrf_token(browser):
    with transaction() as session:
        return sessions.holder_of(session, browser.cookies[COOKIE]).csrf_token


def age(table, column):
    with transaction() as session:
        session.execute(update(table).values({column: now() - timedelta(days=1)}))


def test_no_secret_is_stored(service):
    key = service.api.post("/keys", json={"name": "feed", "role": "editor"}, headers={"Idempotency-Key": "k"}).json()[
        "key"
    ]
    browser, _ = sign_in(service, key)
    token = new_link().partition("=")[2]
    with transaction() as session:
        stored = str([session.execute(select(table)).all() for table in all_tables().sorted_tables])
    assert "feed" in stored
    assert not [secret for secret in (key, token, browser.cookies[COOKIE]) if secret[3:] in stored]
    assert key not in service.api.get("/keys").text


def test_revoking_a_key_ends_it_and_its_sessions(service):
    created = service.api.post("/keys", json={"name": "feed", "role": "viewer"}).json()
    browser, _ = sign_in(service, created["key"])

    def statuses():
        by_key = service.api.get("/datasets", headers={"Authorization": f"Bearer {created['key']}"})
        return by_key.status_code, browser.get("/api/v1/datasets").status_code

    assert statuses() == (200, 200)
    assert service.api.delete(f"/keys/{created['id']}").status_code == 204
    assert statuses() == (401, 401)
    assert sign_in(service, created["key"])[1].status_code == 401


def test_a_link_works_once_and_not_when_old(service):
    link, old = new_link(), service.client(prefix="")
    assert [service.client(prefix="").get(link).status_code for _ in range(2)] == [303, 401]
    link = new_link()
    age(SignInLink, "expires_at")
    assert old.get(link).status_code == 401


def test_a_session_ends_at_sign_out_and_when_old(service):
    browser, _ = sign_in(service, service.key())
    cookie = browser.cookies[COOKIE]
    browser.post("/sign-out", headers={"X-CSRF-Token": csrf_token(browser)})
    assert browser.get("/api/v1/datasets", headers={"Cookie": f"{COOKIE}={cookie}"}).status_code == 401
    browser, _ = sign_in(service, service.key())
    age(BrowserSession, "expires_at")
    assert browser.get("/api/v1/datasets").status_code == 401


def test_the_cookie_is_hidden_from_scripts_and_secure_behind_https(service):
    flags = sign_in(service, service.key())[1].headers["Set-Cookie"].lower().split("; ")
    assert {"httponly", "samesite=lax"} <= set(flags)
    assert "secure" not in flags
    with configured(public_url="https://reviews.example"):
        assert "Secure" in sign_in(service, service.key())[1].headers["Set-Cookie"].split("; ")
        assert new_link().startswith("https://reviews.example/sign-in?")


def test_a_session_changes_nothing_without_its_own_token_or_from_another_site(service):
    (browser, _), (other, _) = sign_in(service, service.key()), sign_in(service, service.key())
    good = {"X-CSRF-Token": csrf_token(browser)}
    tries = [{}, {"X-CSRF-Token": csrf_token(other)}, good | {"Sec-Fetch-Site": "cross-site"}, good]
    statuses = [browser.post("/api/v1/datasets", json={"name": "d"}, headers=one).status_code for one in tries]
    assert statuses == [403, 403, 403, 201]
    assert len(service.api.get("/datasets").json()) == 1


def test_failed_sign_ins_are_rate_limited_for_a_while(service):
    assert {sign_in(service, "wrong")[1].status_code for _ in range(sessions.MAX_FAILURES)} == {401}
    assert sign_in(service, service.key())[1].status_code == 429
    age(FailedSignIn, "created_at")
    assert sign_in(service, service.key())[1].status_code == 303


def test_a_browser_without_a_session_is_sent_to_sign_in(service):
    answer = service.client(prefix="").get("/docs", headers={"Accept": "text/html"})
    assert (answer.status_code, answer.headers["Location"]) == (303, "/sign-in?next=%2Fdocs")


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8000", 200), ("[::1]:8000", 200), ("Reviews.example", 200), ("localhost.example", 400), ("", 400)],
)
def test_only_known_host_names_are_answered(service, host, status):
    with configured(allowed_hosts="reviews.example, second.example"):
        assert service.api.get("/datasets", headers={"Host": host}).status_code == status


def test_errors_are_problem_details_with_the_safety_headers(service_on_both):
    api = service_on_both.api
    answers = {
        401: service_on_both.client().post("/datasets", content=b"{"),
        404: api.get("/datasets/a%00b"),
        405: api.put("/datasets"),
        422: api.post("/datasets", json={"name": "a\0b"}),
    }
    for status, answer in answers.items():
        assert answer.headers["Content-Type"] == "application/problem+json"
        assert answer.status_code == answer.json()["status"] == status
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'self'")


def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_its_length(service, monkeypatch):
    monkeypatch.setattr(bodies, "BODY_BYTES", 10)
    for content in (b"x" * 11, iter([b"x" * 6] * 2)):
        assert service.api.post("/datasets", content=content).json()["status"] == 413
