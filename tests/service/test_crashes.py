"""Real Postgres, Redis and Celery processes, each broken in turn. Every accepted job must end once, and rightly."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx
import psutil
import pytest
from sqlalchemy import select

from support.programs import until
from support.scenes import check_main_job, checkpoints, demo_csv, same_draws, start_fit
from support.servers import configured, fit, job_row, upload
from whystars.service.jobs import processes
from whystars.service.kit.database import transaction
from whystars.service.tables.jobs import Job

REVIEWS = 600
LONG = {"chains": 4, "sweeps": 500}
ENDLESS = {"chains": 1, "sweeps": 100_000}


@dataclass
class Scene:
    cluster: object
    dataset: str
    unbroken: str

    def current_fit(self):
        return self.cluster.api.get(f"/datasets/{self.dataset}").json()["current_fit"]

    def fit_under_way(self):
        """A fit that has saved a checkpoint and has most of its work ahead."""
        fit_id, job_id = start_fit(self.cluster, self.dataset, **LONG)
        until(lambda: checkpoints(fit_id) or job_row(job_id).finished_at)
        assert job_row(job_id).status == "running"
        return fit_id, job_id

    def check_ends_well(self, fit_id, job_id):
        job = self.cluster.wait(job_id)
        assert same_draws(self.unbroken, fit_id)
        assert self.current_fit() == fit_id
        until(lambda: self.times_ended(job_id))
        assert self.times_ended(job_id) == 1
        return job

    def times_ended(self, job_id):
        lines = [line for log in self.cluster.folder.glob("*.log") for line in log.read_text().splitlines()]
        return sum('"job ended"' in line and job_id in line for line in lines)


@pytest.fixture(scope="module")
def scene(cluster):
    with configured(**cluster.settings):
        dataset = upload(cluster, demo_csv(REVIEWS))
        yield Scene(cluster, dataset, fit(cluster, dataset, **LONG))


def test_the_main_job_works_through_rest(scene, cluster):
    check_main_job(cluster, scene.dataset, scene.current_fit(), REVIEWS)


def test_a_long_fit_holds_up_no_import_and_stops_within_two_seconds_of_a_cancel(scene, cluster):
    _, job_id = start_fit(cluster, scene.dataset, **ENDLESS)
    until(lambda: cluster.job(job_id)["progress"] > 0.1)
    upload(cluster, demo_csv(50))
    assert cluster.api.post(f"/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    asked = time.monotonic()
    cluster.programs["fits"].expect(f'(?m)^(?=.*"attempt (over|abandoned)").*{job_id}')
    assert time.monotonic() - asked < 2


def test_a_fit_stuck_in_one_step_is_cancelled_all_the_same(scene, cluster):
    with transaction() as session:
        session.connection().exec_driver_sql("LOCK TABLE reviews")
        _, job_id = start_fit(cluster, scene.dataset)
        until(lambda: job_row(job_id).status == "running")
        cluster.api.post(f"/jobs/{job_id}/cancel").raise_for_status()
        cluster.programs["fits"].expect(f'{job_id}.*"attempt abandoned"')
    fit(cluster, scene.dataset)


def test_worker_and_scheduler_killed_mid_fit(scene, cluster):
    on_show = scene.current_fit()
    fit_id, job_id = scene.fit_under_way()
    cluster.programs["fits"].kill()
    cluster.programs["scheduler"].kill()
    assert scene.current_fit() == on_show
    assert cluster.api.get(f"/fits/{on_show}/summary").status_code == 200
    cluster.start_parts("fits", "scheduler")
    assert scene.check_ends_well(fit_id, job_id)["crashes"] == 1


def test_postgres_crashes_mid_fit(scene, cluster):
    fit_id, job_id = scene.fit_under_way()
    cluster.postgres.stop()
    try:
        probes = [cluster.client(prefix="").get(path).status_code for path in ("/healthz", "/readyz")]
        assert [*probes, cluster.api.get("/datasets").status_code] == [200, 503, 503]
        cluster.programs["fits"].expect("heartbeat missed|left to the sweep")
    finally:
        cluster.postgres.start()
    scene.check_ends_well(fit_id, job_id)


def test_redis_comes_back_empty(scene, cluster):
    cluster.programs["fits"].signal(signal.SIGSTOP)
    lost = start_fit(cluster, scene.dataset, **LONG)
    cluster.redis.program.kill()
    try:
        assert cluster.client(prefix="").get("/readyz").status_code == 503
        dataset = cluster.api.post("/datasets", json={"name": "d"}).json()["id"]
        unsent = cluster.api.post(f"/datasets/{dataset}/uploads", files={"file": ("a.csv", demo_csv(50))})
    finally:
        cluster.redis.start()
        cluster.programs["fits"].signal(signal.SIGCONT)
    cluster.wait(unsent.json()["job"])
    assert cluster.api.get(f"/datasets/{dataset}").json()["reviews"] == 50
    scene.check_ends_well(*lost)


def test_api_killed_mid_upload(scene, cluster):
    dataset = cluster.api.post("/datasets", json={"name": "d"}).json()["id"]

    def upload_request():
        files, headers = {"file": ("a.csv", demo_csv(REVIEWS))}, {"Idempotency-Key": "nightly"}
        return cluster.api.build_request("POST", f"/datasets/{dataset}/uploads", files=files, headers=headers)

    # A lock on the jobs table holds the request after its file is stored and before it is accepted.
    with transaction() as session, ThreadPoolExecutor() as pool:
        session.connection().exec_driver_sql("LOCK TABLE jobs IN SHARE MODE")
        sending = pool.submit(cluster.api.send, upload_request())
        stored = f"SELECT count(*) FROM blobs JOIN blob_chunks ON blob_id = id WHERE dataset_id = '{dataset}'"
        try:
            until(lambda: session.connection().exec_driver_sql(stored).scalar())
        finally:
            cluster.programs["api"].kill()
        assert isinstance(sending.exception(), httpx.TransportError)
    cluster.start_parts("api")
    assert cluster.api.get(f"/datasets/{dataset}/jobs").json() == []
    [job_id] = {cluster.api.send(upload_request()).json()["job"] for _ in range(2)}
    cluster.wait(job_id)
    assert cluster.api.get(f"/datasets/{dataset}").json()["reviews"] == REVIEWS


def test_worker_killed_mid_import(scene, cluster):
    dataset = cluster.api.post("/datasets", json={"name": "d"}).json()["id"]
    job_id = cluster.api.post(f"/datasets/{dataset}/uploads", files={"file": ("a.csv", demo_csv(12_000))}).json()["job"]
    with transaction() as session:
        stored = f"SELECT count(*) FROM reviews WHERE dataset_id = '{dataset}'"
        until(lambda: session.connection().exec_driver_sql(stored).scalar(), pause=0.01)
    cluster.programs["imports"].kill()
    assert cluster.api.get(f"/datasets/{dataset}").json()["reviews"] == 0
    cluster.start_parts("imports")
    assert cluster.wait(job_id)["crashes"] == 1
    with transaction() as session:
        assert session.connection().exec_driver_sql(stored).scalar() == 12_000
    assert cluster.api.get(f"/datasets/{dataset}").json()["reviews"] == 12_000


def test_a_job_whose_process_always_dies_fails_after_three_attempts(scene, cluster):
    on_show = scene.current_fit()
    _, job_id = start_fit(cluster, scene.dataset, **ENDLESS)
    for attempt in (1, 2, 3):
        until(lambda attempt=attempt: job_row(job_id).attempt == attempt)
        [slot] = [one for one in cluster.programs["fits"].family() if job_row(job_id).worker.endswith(f":{one.pid}")]
        slot.kill()
    assert "broke off 3 times" in cluster.wait(job_id, "failed")["error"]
    assert scene.current_fit() == on_show


def test_a_worker_paused_past_its_lease_is_fenced_off(scene, cluster):
    fit_id, job_id = scene.fit_under_way()
    paused = cluster.programs["fits"]
    paused.signal(signal.SIGSTOP)
    try:
        cluster.start_parts("fits2")
        until(lambda: job_row(job_id).attempt > 1)
    finally:
        paused.signal(signal.SIGCONT)
    paused.expect(f'(?m)^(?=.*"attempt (superseded|abandoned|crashed)").*{job_id}')
    scene.check_ends_well(fit_id, job_id)


def test_one_fits_chains_spread_over_two_workers(scene, cluster):
    def idle():
        with transaction() as session:
            return processes.idle_slots(session, "fits")

    if "fits2" not in cluster.programs:
        cluster.start_parts("fits2")
    until(lambda: idle() == 2)
    fit_id, job_id = start_fit(cluster, scene.dataset, **LONG)
    scene.check_ends_well(fit_id, job_id)
    with transaction() as session:
        assert len(set(session.scalars(select(Job.worker).where(Job.parent_id == job_id)))) == 2


def test_a_worker_told_to_stop_hands_its_job_to_another(scene, cluster):
    if "fits2" not in cluster.programs:
        cluster.start_parts("fits2")
    _, job_id = start_fit(cluster, scene.dataset, **ENDLESS)
    until(lambda: cluster.job(job_id)["progress"] > 0.1)
    slot = psutil.Process(int(job_row(job_id).worker.rpartition(":")[2]))
    [worker] = [program.process for program in cluster.programs.values() if program.process.pid == slot.ppid()]
    worker.terminate()
    assert worker.wait(60) == 0
    until(lambda: job_row(job_id).attempt == 2)
    assert cluster.api.post(f"/jobs/{job_id}/cancel").json()["crashes"] == 0
