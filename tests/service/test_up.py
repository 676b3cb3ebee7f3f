"""`whystars up` as a user runs it."""

import json
import signal
import subprocess

import pytest

from support.programs import WHYSTARS, Embedded, all_ended, until
from support.scenes import check_main_job, checkpoints, demo_csv, same_draws, start_fit
from support.servers import configured, fit, upload
from whystars.cli.demo import prepare_demo
from whystars.service.kit.database import transaction
from whystars.service.tables.datasets import Dataset

pytestmark = pytest.mark.system

LONG = {"chains": 4, "sweeps": 500}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"log_level": "debug", "log_format": "json"}
    with Embedded(tmp_path_factory.mktemp("up"), "--demo", **settings) as running, configured(**running.settings):
        yield running


def test_the_demo_is_fitted_and_marked_when_the_link_is_printed(server):
    [demo] = [dataset for dataset in server.api.get("/datasets").json() if dataset["synthetic"]]
    assert "synthetic" in demo["name"]
    check_main_job(server, demo["id"], demo["current_fit"], demo["reviews"])


def test_a_deleted_demo_stays_away(service):
    dataset = upload(service, demo_csv(200))
    with transaction() as session:
        session.get(Dataset, dataset).synthetic = True
    fit(service, dataset, sweeps=10)
    prepare_demo(service.run_jobs)
    service.api.delete(f"/datasets/{dataset}").raise_for_status()
    prepare_demo(service.run_jobs)
    assert service.api.get("/datasets").json() == []


def test_it_is_closed_until_a_link_is_used(server):
    listening = [one.laddr for one in server.programs["up"].family()[0].net_connections() if one.status == "LISTEN"]
    assert listening == [("127.0.0.1", server.port)]
    for link in (server.link, server.run("login")):
        browser = server.client(prefix="")
        assert browser.get("/api/v1/datasets").status_code == 401
        assert browser.get(link, follow_redirects=True).status_code == 200
        assert browser.get("/api/v1/keys").status_code == 200


def test_only_the_fits_worker_gives_way(server):
    parent, *children = server.programs["up"].family()
    niceness = {(one.cmdline()[-1], one.nice()) for one in children if one.cmdline()[-1] in ("fits", "imports")}
    assert niceness == {("fits", min(parent.nice() + 10, 19)), ("imports", parent.nice())}


def test_a_busy_port_is_one_clear_message(server):
    done = subprocess.run([WHYSTARS, "up", "--port", str(server.port)], env=server.environment, capture_output=True)
    assert (done.returncode, done.stderr.decode().count("\n")) == (2, 1)
    assert b"--port" in done.stderr


def test_logs_are_json_without_keys_or_review_text(server):
    dataset = server.api.post("/datasets", json={"name": "d"}).json()["id"]
    server.api.post(f"/datasets/{dataset}/reviews", json=[{"text": "A zebra sang."}]).raise_for_status()
    server.api.get(f"/datasets/{dataset}/zebra", params={"q": "zebra"})
    server.client(prefix="").get(server.link)
    lines = [line for line in server.programs["up"].output().splitlines() if line.startswith("{")]
    assert {"request", "job ended"} <= {json.loads(line)["event"] for line in lines}
    for secret in ("zebra", server.link.partition("=")[2], server.api.headers["Authorization"].split()[1]):
        assert secret not in "".join(lines)


def test_a_fit_survives_kill_and_ctrl_c_which_both_leave_no_process(server):
    dataset = upload(server, demo_csv(600))
    unbroken = fit(server, dataset, **LONG)
    fit_id, job_id = start_fit(server, dataset, **LONG)
    until(lambda: checkpoints(fit_id))
    server.programs["up"].kill()
    server.boot()
    until(lambda: server.job(job_id)["crashes"] == 1)
    server.wait(job_id)
    assert same_draws(unbroken, fit_id)

    _, job_id = start_fit(server, dataset, sweeps=100_000)
    until(lambda: server.job(job_id)["progress"] > 0.1)
    program = server.programs["up"]
    family = program.family()
    program.process.send_signal(signal.SIGINT)
    assert program.process.wait(30) == 0
    assert all_ended(family)
    assert "Traceback" not in program.output()

    server.boot()
    assert server.api.post(f"/jobs/{job_id}/cancel").json()["crashes"] == 0
    assert [one["name"] for one in server.api.get("/datasets").json()].count("Demo: synthetic hotel reviews") == 1
    server.programs["up"].expect("worker ready")
    family = server.programs["up"].family()
    family[0].kill()
    assert all_ended(family)
