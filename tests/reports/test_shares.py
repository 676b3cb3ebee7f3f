"""What a share link shows as its dataset changes."""

import lzma
from pathlib import Path

import pytest
import sqlalchemy as sa

import whystars
from support import servers
from support.servers import Service, configured
from whystars.service.access.keys import digest
from whystars.service.kit import backups

LATER = [{"id": f"later {n}", "text": f"The staff were rude on night {n}.", "rating": 1} for n in range(7)]


@pytest.fixture
def server(service):
    table = whystars.demo_reviews(200).select("id", "text", "rating")
    service.dataset = servers.upload(service, table.write_csv().encode())
    service.home, service.fit = f"/datasets/{service.dataset}", servers.fit(service, service.dataset, aspects="hotels")
    return service


def share(server, **body):
    return server.api.post(f"/fits/{server.fit}/shares", json=body).raise_for_status().json()


def shown(server, url):
    return server.client(prefix="").get(url).raise_for_status().text


def test_a_link_keeps_showing_what_its_sender_saw_less_deleted_reviews(server):
    server.api.post(f"{server.home}/reviews", json=LATER[:3]).raise_for_status()
    server.api.patch(f"/fits/{server.fit}/topics/service", json={"name": "Front of house"}).raise_for_status()
    url = share(server)["url"]
    seen = shown(server, url)
    assert "203 reviews" in seen
    assert "Front of house" in seen
    server.api.post(f"{server.home}/reviews", json=LATER[3:]).raise_for_status()
    server.api.patch(f"/fits/{server.fit}/topics/service", json={"name": "Our worst people"}).raise_for_status()
    assert shown(server, url) == seen
    servers.fit(server, server.dataset)
    assert shown(server, url) == seen
    server.api.delete(f"{server.home}/reviews/later 0").raise_for_status()
    assert "202 reviews" in shown(server, url)
    assert "202 reviews" in shown(server, f"{url}/report.html")


def test_a_live_link_follows_the_current_fit_and_outlasts_the_one_that_it_was_made_from(server):
    url = share(server, live=True)["url"]
    server.api.post(f"{server.home}/reviews", json=LATER).raise_for_status()
    assert "207 reviews" in shown(server, url)
    newer = servers.fit(server, server.dataset, model="lda", topics=3)
    assert server.api.post(f"/fits/{server.fit}/shares", json={"live": True}).status_code == 409
    server.api.delete(f"/fits/{server.fit}").raise_for_status()
    assert "its lda model" in shown(server, url)
    assert [(link["live"], link["fit"]) for link in server.api.get(f"{server.home}/shares").json()] == [(True, newer)]


def test_links_can_be_found_and_revoked_after_a_refit(server):
    links = [share(server), share(server, live=True)]
    newer = servers.fit(server, server.dataset)
    page = server.client("editor", prefix="").get(f"/fits/{newer}/share").text
    assert {link["id"] for link in server.api.get(f"/fits/{newer}/shares").json()} == {link["id"] for link in links}
    for link in links:
        assert f"DELETE /api/v1/shares/{link['id']}" in page
        server.api.delete(f"/shares/{link['id']}").raise_for_status()
        assert server.client(prefix="").get(link["url"]).status_code == 404


def test_a_link_of_an_earlier_release_becomes_a_snapshot(tmp_path):
    backup = tmp_path / "backup"
    backup.write_bytes(lzma.decompress((Path(__file__).parents[1] / "service/earlier/0.2.0/backup.xz").read_bytes()))
    with sa.create_engine(f"sqlite:///{backup}", poolclass=sa.NullPool).begin() as old:
        old.exec_driver_sql(
            "INSERT INTO shares (id, fit_id, digest, filters, created_at, expires_at) "
            "SELECT 'old', current_fit, ?, '{}', created_at, '2999-01-01 00:00:00' FROM datasets",
            (digest("token"),),
        )
    with configured(data_dir=tmp_path, database_url="", broker_url="", threads=1):
        backups.restore(backup)
        server = Service()
        [dataset] = server.api.get("/datasets").json()
        [link] = server.api.get(f"/datasets/{dataset['id']}/shares").json()
        assert (link["id"], link["fit"], link["live"]) == ("old", dataset["current_fit"], False)
        server.api.post(f"/datasets/{dataset['id']}/reviews", json=LATER).raise_for_status()
        assert "200 reviews" in shown(server, "/shared/token")
