"""Fixtures that run the service: in this process, as `whystars up`, and as a deployment on Postgres and Redis."""

import contextlib
import functools

import pytest
import structlog
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from support.programs import Cluster, Embedded, Postgres, Redis, configured
from whystars.api.app import create_app
from whystars.service.access import keys
from whystars.service.jobs import jobs
from whystars.service.kit import database
from whystars.service.registry import RUNNER
from whystars.service.tables import all_tables
from whystars.service.tables.base import now
from whystars.service.tables.jobs import Job

structlog.configure(
    processors=[structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)]
)
shared_app = functools.cache(create_app)


class Service:
    """The app in this process. Jobs wait until `run_jobs` is called."""

    def __init__(self):
        self.app = shared_app()
        self.api = self.client("admin")

    def key(self, role="admin"):
        with database.transaction() as session:
            return keys.create_key(session, f"test {role}", role)[1]

    def client(self, role=None, prefix="/api/v1"):
        headers = {"Authorization": f"Bearer {self.key(role)}"} if role else {}
        return TestClient(self.app, base_url=f"http://127.0.0.1{prefix}", headers=headers, follow_redirects=False)

    def run_jobs(self):
        """Run queued jobs that are due, and those that they queue, until none is left."""
        while True:
            with database.transaction() as session:
                due = select(Job.id).where(Job.status == "queued", Job.run_after <= now())
                job_id = session.scalar(due.order_by(Job.created_at))
            if job_id is None:
                return
            RUNNER.run_job(job_id)

    def wait(self, job_id, status="succeeded"):
        self.run_jobs()
        job = self.api.get(f"/jobs/{job_id}").json()
        assert job["status"] == status, job
        return job


def run_all_jobs(service):
    """Run the service's jobs without waiting out their pauses. Returns the pauses, in seconds."""
    pauses = []
    while True:
        service.run_jobs()
        with database.transaction() as session:
            waiting = session.scalars(select(Job.run_after).where(Job.status == "queued")).all()
            session.execute(update(Job).where(Job.status == "queued").values(run_after=now()))
        if not waiting:
            return pauses
        pauses += [(due - now()).total_seconds() for due in waiting]


class JsonCalls:
    """For a test's class with an `api`: requests that must succeed, which return their JSON."""

    def get(self, path, **query):
        return self.api.get(path, params=query or None).raise_for_status().json()

    def post(self, path, body=None):
        return self.api.post(path, json=body).raise_for_status().json()


def job_row(job_id):
    with database.transaction() as session:
        return jobs.get_job(session, job_id)


@contextlib.contextmanager
def in_process(folder, database_url=""):
    """For a fixture of any scope."""
    with configured(data_dir=folder, database_url=database_url, broker_url="", threads=1):
        all_tables().create_all(database.get_engine())
        yield Service()


def upload(server, content, name="reviews.csv", dataset=None):
    """Import a file's bytes, into a new dataset unless one is given. Returns the dataset's id."""
    dataset = dataset or server.api.post("/datasets", json={"name": name}).raise_for_status().json()["id"]
    accepted = server.api.post(f"/datasets/{dataset}/uploads", files={"file": (name, content)})
    server.wait(accepted.raise_for_status().json()["job"])
    return dataset


def fit(server, dataset, **fit_settings):
    """Run a short fit to its end. Returns its id."""
    accepted = server.api.post(f"/datasets/{dataset}/fits", json={"chains": 2, "sweeps": 40} | fit_settings)
    server.wait(accepted.raise_for_status().json()["job"])
    return accepted.json()["id"]


@pytest.fixture
def service(tmp_path):
    with in_process(tmp_path / "data") as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def service_on_both(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
    with in_process(tmp_path / "data", url) as running:
        yield running


@pytest.fixture(scope="session")
def up(tmp_path_factory):
    """One server for every browser test, so each test makes its own dataset and ignores the others'."""
    with Embedded(tmp_path_factory.mktemp("up")) as server:
        yield server


@pytest.fixture(scope="module")
def cluster(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with Redis(folder) as redis, Cluster(folder, postgres, redis) as server:
        yield server
