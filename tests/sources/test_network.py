"""The guard on a source's requests. Names are resolved by a mock, and only this test's own servers are connected to."""

import socket
from ipaddress import ip_address

import httpx
import pytest

from support.outside import review_services as stand_ins
from support.outside.local_server import TRICKLE, LocalServer, certificate_for
from support.outside.review_services import SECRET, FileServer
from support.servers import configured
from whystars.service.kit import network

CSV = b"text,stars\nThe staff were kind.,5\nA noisy room.,1\n"
CLOSED = [
    "127.0.0.1",
    "127.8.9.1",
    "0.0.0.0",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.169.254",
    "100.64.0.1",
    "192.0.0.192",
    "198.18.0.1",
    "168.63.129.16",
    "224.0.0.1",
    "240.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "fe80::1%1",
    "fc00::1",
    "fd00:ec2::254",
    "fec0::1",
    "ff0e::1",
    "::ffff:127.0.0.1",
    "::ffff:10.0.0.1",
    "::127.0.0.1",
    "::ffff:0:10.0.0.1",
    "64:ff9b::10.0.0.1",
    "64:ff9b:1::1",
    "2002:7f00:1::",
    "2001::1",
    "2001:db8::1",
]


def allowed(addresses):
    return [one for one in addresses if network.is_allowed(ip_address(one))]


def test_only_public_addresses_and_listed_networks_are_allowed():
    public = ["8.8.8.8", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"]
    with configured(source_networks=""):
        assert allowed(CLOSED + public) == public
    with configured(source_networks="10.0.0.0/8, fc00::/64"):
        assert allowed(CLOSED) == ["10.1.2.3", "fc00::1", "::ffff:10.0.0.1", "64:ff9b::10.0.0.1"]


@pytest.fixture
def files():
    with FileServer() as server:
        server.content = CSV
        yield server


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test"])
def test_loopback_is_closed_by_default(feeds, files, names, host):
    names["inside.test"] = ["127.0.0.1", "::ffff:127.0.0.1"]
    source = feeds.add({"kind": "url", "url": f"http://{host}:{files.port}/"})
    with configured(source_networks=""):
        assert "WHYSTARS_SOURCE_NETWORKS" in feeds.pull(source, "failing")["error"]
    assert files.requests == []


def test_redirects_and_a_key_files_token_address_are_checked_too(feeds, names):
    names["inside.test"] = ["127.0.0.2"]
    with (
        LocalServer(lambda _: (302, {"Location": "http://inside.test/"}, b"")) as first,
        stand_ins.GooglePlay() as play,
    ):
        key_file = play.key_file() | {"token_uri": "http://inside.test/token"}
        for source in ({"kind": "url", "url": first.url}, play.source() | {"credentials": key_file}):
            assert "inside.test is a private" in feeds.pull(feeds.add(source), "failing")["error"]


def test_the_connection_goes_to_the_address_that_was_checked(feeds, files, names, monkeypatch):
    names["shifty.test"], resolve = ["127.0.0.2", "127.0.0.1"], socket.getaddrinfo

    def resolve_then_change(*arguments, **options):
        found = resolve(*arguments, **options)
        names["shifty.test"] = ["127.0.0.2"]
        return found

    monkeypatch.setattr(socket, "getaddrinfo", resolve_then_change)
    assert feeds.pull(feeds.add({"kind": "url", "url": f"http://shifty.test:{files.port}/"}))["added"] == 2
    assert files.requests[0].headers["host"] == f"shifty.test:{files.port}"


def test_proxy_variables_are_ignored(feeds, monkeypatch):
    with LocalServer(lambda _: CSV) as proxy, stand_ins.GooglePlay() as play:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        feeds.pull(feeds.add(play.source()))
    assert (len(play.requests), proxy.requests) == (2, [])


@pytest.mark.parametrize("in_address", [False, True])
@pytest.mark.parametrize("other", ["host", "port"])
def test_credentials_follow_a_redirect_only_within_their_site(feeds, files, names, in_address, other):
    names["first.test"] = names["other.test"] = ["127.0.0.1"]
    with FileServer() as first:
        site, first.content = f"first.test:{first.port}", CSV
        elsewhere = f"http://other.test:{first.port}/" if other == "host" else f"http://first.test:{files.port}/"
        first.faults = [(302, {"Location": "/moved"}, b""), (307, {"Location": elsewhere}, b"")]
        source = (
            {"url": f"http://me:{SECRET}@{site}/"}
            if in_address
            else {"url": f"http://{site}/", "authorization": SECRET}
        )
        feeds.pull(feeds.add({"kind": "url"} | source))
    assert ["authorization" in one.headers for one in first.requests + files.requests] == [True, True, False]


def test_an_api_key_or_a_posted_secret_does_not_follow_a_redirect(feeds):
    with LocalServer(lambda _: (404, {}, b"")) as elsewhere:
        for kind in (stand_ins.Trustpilot, stand_ins.GoogleBusiness):
            with kind() as remote:
                remote.faults = [(307, {"Location": elsewhere.url}, b"")]
                feeds.pull(feeds.add(remote.source()), "failing")
    assert len(elsewhere.requests) == 1
    assert SECRET not in str(elsewhere.requests)


def test_a_new_address_does_not_inherit_the_stored_header(feeds, files):
    with FileServer() as first:
        source = feeds.add(first.source() | {"authorization": SECRET})
    feeds.api.patch(f"/sources/{source}", json={"url": files.url}).raise_for_status()
    feeds.pull(source)
    assert "authorization" not in files.requests[0].headers


def test_a_certificate_is_checked_against_the_name(shared_service, names, tmp_path, monkeypatch):
    tls, file = certificate_for("right.test", tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    names["right.test"] = names["wrong.test"] = ["127.0.0.1"]
    with LocalServer(lambda _: CSV, tls) as server, network.guarded_client() as client:
        assert client.get(f"https://right.test:{server.port}/").content == CSV
        with pytest.raises(httpx.ConnectError, match="mismatch"):
            client.get(f"https://wrong.test:{server.port}/")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_server_that_trickles_its_headers_is_cut_off(shared_service, names, tmp_path, monkeypatch, scheme):
    tls, file = certificate_for("slow.test", tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    monkeypatch.setattr(network, "HEADERS_SECONDS", 0.3)
    names["slow.test"] = ["127.0.0.1"]
    server = LocalServer(lambda _: TRICKLE, tls if scheme == "https" else None)
    with server, network.guarded_client() as client, pytest.raises(httpx.ReadTimeout):
        client.get(f"{scheme}://slow.test:{server.port}/")
