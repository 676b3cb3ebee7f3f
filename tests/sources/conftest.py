import socket

import pytest

from support.outside.local_server import LOOPBACK
from support.servers import configured, in_process, run_all_jobs
from whystars.service.datasets.reviews import load_reviews
from whystars.service.datasets.sources import google_business, trustpilot
from whystars.service.kit.database import transaction


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only host names that resolve, each to a list of addresses. Nothing but 127.0.0.1 can be connected to."""
    known, resolve, connect = {"127.0.0.1": ["127.0.0.1"]}, socket.getaddrinfo, socket.create_connection

    def resolve_known(host, port, *arguments, **options):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown in this test")
        options["flags"] = socket.AI_NUMERICHOST
        return [entry for address in known[host] for entry in resolve(address, port, *arguments, **options)]

    def connect_to_loopback(address, *arguments, **options):
        if known.get(address[0], [address[0]]) != ["127.0.0.1"]:
            pytest.fail(f"A connection to {address} was about to be made")
        return connect(address, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_known)
    monkeypatch.setattr(socket, "create_connection", connect_to_loopback)
    for module in (google_business, trustpilot):
        monkeypatch.setattr(module, "SECONDS_APART", 0)
    return known


@pytest.fixture(scope="module")
def shared_service(tmp_path_factory):
    with configured(source_networks=LOOPBACK), in_process(tmp_path_factory.mktemp("sources")) as running:
        yield running


class Feeds:
    """A new dataset, and the steps that a test takes with its sources."""

    def __init__(self, service):
        self.service, self.api = service, service.api
        self.id = self.api.post("/datasets", json={"name": "pulled"}).json()["id"]
        self.home = f"/datasets/{self.id}"

    def add(self, source):
        answer = self.api.post(f"{self.home}/sources", json=source)
        assert answer.status_code == 201, answer.text
        return answer.json()["id"]

    def pull(self, source, status="working", **options):
        accepted = self.api.post(f"/sources/{source}/pulls", json=options or None)
        assert accepted.status_code == 202, accepted.text
        self.pauses = run_all_jobs(self.service)
        view = self.api.get(f"/sources/{source}").json()
        assert view["status"] == status, view
        return view

    def reviews(self):
        with transaction() as session:
            return {row["id"]: row for row in load_reviews(session, self.id).table.iter_rows(named=True)}

    def revision(self):
        return self.api.get(self.home).json()["revision"]


@pytest.fixture
def feeds(shared_service):
    return Feeds(shared_service)
