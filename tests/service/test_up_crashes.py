"""The crashes of test_crashes.py that can also befall `whystars up`, on SQLite and the filesystem broker."""

import signal

import httpx
import pytest

from support.programs import Embedded, until
from support.scenes import checkpoints, demo_csv, same_draws, start_fit
from support.servers import configured, fit, job_row, upload
from whystars.service.jobs import jobs
from whystars.service.kit.database import transaction

pytestmark = pytest.mark.system

LONG = {"chains": 4, "sweeps": 500}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("up"), lease_seconds=4) as running, configured(**running.settings):
        yield running


def worker_of(server, job_id):
    worker = job_row(job_id).worker
    [process] = [one for one in server.programs["up"].family() if worker.endswith(f":{one.pid}")]
    return process


def test_killed_mid_upload_and_again_mid_import_it_loses_and_doubles_no_review(server):
    dataset = server.api.post("/datasets", json={"name": "d"}).json()["id"]
    files, headers = {"file": ("a.csv", demo_csv(12_000))}, {"Idempotency-Key": "nightly"}
    whole = server.api.build_request("POST", f"/datasets/{dataset}/uploads", files=files, headers=headers)
    body = whole.read()

    def cut_short():
        yield body[: len(body) // 2]
        server.programs["up"].kill()
        yield body[len(body) // 2 :]

    with pytest.raises(httpx.TransportError):
        server.api.post(whole.url, content=cut_short(), headers=whole.headers)
    server.boot()
    assert server.api.get(f"/datasets/{dataset}/jobs").json() == []

    job_id = server.api.send(whole).json()["job"]
    until(lambda: job_row(job_id).status == "running", pause=0.01)
    server.programs["up"].kill()
    server.boot()
    assert server.api.send(whole).json()["job"] == job_id
    assert server.wait(job_id)["crashes"] == 1
    assert server.api.get(f"/datasets/{dataset}").json()["reviews"] == 12_000


def test_a_worker_paused_past_its_lease_and_one_that_always_dies(server):
    dataset = upload(server, demo_csv(600))
    unbroken = fit(server, dataset, **LONG)
    fit_id, job_id = start_fit(server, dataset, **LONG)
    until(lambda: checkpoints(fit_id))
    paused = worker_of(server, job_id)
    # Holding SQLite's write lock meanwhile keeps the worker from being frozen with it.
    with transaction() as session:
        jobs.change(session, job_id, stage="Paused")
        paused.send_signal(signal.SIGSTOP)
    try:
        until(lambda: job_row(job_id).crashes == 1)
        server.programs["up"].expect("No worker is running for fits")
        until(lambda: "No worker is running for fits" in server.api.get(server.url).text)
    finally:
        paused.send_signal(signal.SIGCONT)
    server.wait(job_id)
    assert same_draws(unbroken, fit_id)

    _, job_id = start_fit(server, dataset, chains=1, sweeps=100_000)
    for attempt in (1, 2, 3):
        until(lambda attempt=attempt: job_row(job_id).attempt == attempt)
        worker_of(server, job_id).kill()
    assert "broke off 3 times" in server.wait(job_id, "failed")["error"]
    assert server.api.get(f"/datasets/{dataset}").json()["current_fit"] == fit_id
