"""docker-compose.yml and the Dockerfile, as far as they can be tested without a Docker engine."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml

from support.manual import examples, run_shell
from support.outside.local_server import certificate_for
from support.outside.middlemen import PROXY_ADDRESS, nginx, pgbouncer
from support.programs import (
    Program,
    Redis,
    Server,
    all_ended,
    clean_environment,
    configured,
    find_program,
    free_port,
    until,
)
from support.receiver import Receiver
from support.scenes import check_main_job, demo_csv, start_fit
from support.servers import fit, upload
from whystars.service.jobs.broker import check_broker
from whystars.service.kit.database import transaction
from whystars.service.kit.errors import UnavailableError
from whystars.service.kit.settings import Settings
from whystars.service.notify import webhooks

pytestmark = pytest.mark.system

ROOT = Path(__file__).parents[2]


def compose_config(folder, **variables):
    """In a folder of its own, with these variables in its .env."""
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    command = [find_program("docker-compose"), "--file", shutil.copy(ROOT / "docker-compose.yml", folder), "config"]
    return subprocess.run(command, env={"PATH": os.environ["PATH"]}, cwd=folder, capture_output=True, text=True)


def services_with(folder, **settings):
    variables = {f"WHYSTARS_{name.upper()}": value for name, value in settings.items()}
    done = compose_config(folder, POSTGRES_PASSWORD="chosen", **variables)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_it_does_not_start_without_a_password(tmp_path):
    done = compose_config(tmp_path)
    assert done.returncode
    assert "set POSTGRES_PASSWORD" in done.stderr


def test_it_is_closed_checked_keeps_its_data_and_passes_on_every_setting(tmp_path):
    services = services_with(tmp_path, **dict.fromkeys(Settings.model_fields, "given"))
    assert set(services) == {"postgres", "redis", "migrate", "api", "worker", "scheduler"}
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert "127.0.0.1" in str(services["api"]["ports"])
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]
    assert "/var/lib/postgresql/data" in str(services["postgres"]["volumes"])
    variables, image = services["worker"]["environment"], (ROOT / "Dockerfile").read_text()
    fixed = {name for name in Settings.model_fields if not variables[f"WHYSTARS_{name.upper()}"].endswith("given")}
    assert fixed == {"data_dir", "database_url", "broker_url"}
    assert re.findall(r"(?m)^USER (\w+)", image) == ["whystars"]
    assert re.findall(r"(?:(?m:^)VOLUME |WHYSTARS_DATA_DIR=)(\S+)", image) == [variables["WHYSTARS_DATA_DIR"]] * 2


class Composed(Server):
    """The file's own commands and variables. Only addresses and folders are changed, to those of this test."""

    def __init__(self, folder, services, changes, certificate):
        super().__init__(folder)
        self.services, self.certificate = services, certificate
        own = {"0.0.0.0": "127.0.0.1", "8000": str(self.port), "/home/whystars": str(folder), "gateway": PROXY_ADDRESS}
        self.changes = changes | own
        variables = {name: self.localise(value) for name, value in services["api"]["environment"].items()}
        self.settings = {name: variables[f"WHYSTARS_{name.upper()}"] for name in ("database_url", "broker_url")}
        self.public_url = variables["WHYSTARS_PUBLIC_URL"]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = clean_environment() | variables | {"PATH": path, "SSL_CERT_FILE": str(certificate)}

    def key(self, role):
        return self.run("keys", "create", "test", "--role", role)

    def localise(self, text):
        return re.sub("|".join(map(re.escape, self.changes)), lambda found: self.changes[found[0]], text)

    def succeeds(self, command):
        return subprocess.run([*map(self.localise, command)], env=self.environment, capture_output=True).returncode == 0

    def healthy(self, name):
        return self.succeeds(self.services[name]["healthcheck"]["test"][1:])

    def boot(self):
        """All but the worker."""
        assert self.succeeds(self.services["migrate"]["command"])
        self.start_services("api", "scheduler")

    def start_services(self, *names, **variables):
        for name in names:
            assert self.services[name]["environment"] == self.services["api"]["environment"]
            command, log = [*map(self.localise, self.services[name]["command"])], self.folder / f"{name}.log"
            self.programs[name] = Program(command, log, env=self.environment | variables, cwd=self.folder)
        for name in names:
            self.programs[name].expect(f"{name} ready")
            until(lambda name=name: self.healthy(name), what=name)

    def browser(self, address):
        """A client of the proxy, from that address on loopback."""
        trust = ssl.create_default_context(cafile=self.certificate)
        transport = httpx.HTTPTransport(verify=trust, local_address=address)
        return httpx.Client(base_url=self.public_url, transport=transport, timeout=120, trust_env=False)


@pytest.fixture(scope="module")
def localhost(tmp_path_factory):
    """A server's TLS context, and the file of its certificate."""
    return certificate_for("localhost", tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def server(postgres, localhost, tmp_path_factory):
    """Behind pgbouncer, Redis with TLS and a proxy."""
    folder, certificate, proxy_port = tmp_path_factory.mktemp("composed"), localhost[1], free_port()
    services = services_with(folder, encoder="none", lease_seconds=4, public_url=f"https://localhost:{proxy_port}")
    with Redis(folder, certificate) as redis, pgbouncer(postgres) as pool_port:
        database = f"127.0.0.1:{pool_port}/{postgres.new_database().rpartition('/')[2]}"
        changes = {"postgres:5432/whystars": database, "redis://redis:6379/0": redis.url}
        with Composed(folder, services, changes, certificate) as running:  # noqa: SIM117
            with nginx(folder, proxy_port, certificate, running.port):
                yield running


@pytest.fixture(scope="module")
def worker(server):
    """It spawns its processes, as on macOS."""
    paths = [str(ROOT / "tests" / "support" / "spawning"), os.environ.get("PYTHONPATH")]
    server.start_services("worker", PYTHONPATH=os.pathsep.join(filter(None, paths)))
    return server.programs["worker"]


def test_behind_a_proxy_bad_sign_ins_lock_out_only_their_sender(server):
    clumsy, other = server.browser("127.0.0.2"), server.browser("127.0.0.3")
    # The first claims to be the other, which the API must not believe.
    tries = [clumsy.post("/sign-in", data={"key": "no"}, headers={"X-Forwarded-For": "127.0.0.3"}) for _ in range(11)]
    assert [one.status_code for one in tries] == [401] * 10 + [429]
    link = server.run("login")
    assert link.startswith(f"{server.public_url}/sign-in?")
    assert "Secure" in other.get(link).headers["set-cookie"]
    assert other.get("/").status_code == 200


def test_other_containers_can_read_the_metrics(server):
    hosts = ("api:8000", "elsewhere:8000")
    assert [server.api.get(f"{server.url}/metrics", headers={"Host": host}).status_code for host in hosts] == [200, 400]


def test_the_brokers_certificate_is_verified(server):
    url, authority = server.settings["broker_url"], f"?ssl_ca_certs={server.certificate}"
    for refused in (url, url.replace("localhost", "127.0.0.1") + authority):
        with configured(broker_url=refused), pytest.raises(UnavailableError, match="certificate"):
            check_broker()
    with configured(broker_url=url + authority):
        check_broker()


def test_the_log_and_the_dashboard_say_when_a_queue_has_no_worker(server, request):
    assert not server.healthy("worker")
    server.programs["api"].expect("No worker is running for fits")
    until(lambda: "No worker is running for fits" in server.api.get(server.url).text)
    request.getfixturevalue("worker")
    until(lambda: "No worker" not in server.api.get(server.url).text)


def test_its_commands_do_the_main_job_in_spawned_processes(server, worker, postgres, tmp_path):
    assert sum("--billiard-fork" in one.cmdline() for one in worker.family()) == 2
    dataset = upload(server, demo_csv(400))
    check_main_job(server, dataset, fit(server, dataset), 400)
    assert not (server.folder / "data").exists()
    check_the_manuals_commands(server, postgres, tmp_path)
    assert [name for name, program in server.programs.items() if '"level": "error"' in program.output()] == []


def test_a_silent_webhook_holds_up_no_other_and_no_import(server, worker, localhost, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
    dataset = server.api.post("/datasets", json={"name": "Feed"}).json()["id"]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hook = server.api.post("/webhooks", json={"url": f"http://127.0.0.1:{silent.getsockname()[1]}/"}).json()["id"]
        with Receiver(server.api, tls=localhost[0]) as receiver:
            with configured(**server.settings), transaction() as session:
                for _ in range(20):
                    webhooks.announce(session, "fit.failed", {"dataset": dataset})
            until(lambda: len(receiver.messages("fit.failed")) >= 20)
        upload(server, demo_csv(50), dataset=dataset)
        states = [(one["status"], one["failures"]) for one in server.api.get(f"/webhooks/{hook}/deliveries").json()]
        assert ("queued", 0) in states
        assert 0 < sum(status == "running" for status, _ in states) <= 4
        for one in (hook, receiver.webhook["id"]):
            server.api.delete(f"/webhooks/{one}").raise_for_status()


def test_a_spawned_worker_hands_its_job_back_and_leaves_no_process(server, worker):
    _, job_id = start_fit(server, upload(server, demo_csv(400)), chains=1, sweeps=100_000)
    until(lambda: server.job(job_id)["progress"] > 0.1)
    family = worker.family()
    worker.process.terminate()
    assert worker.process.wait(60) == 0
    assert [server.job(job_id)[name] for name in ("status", "crashes")] == ["queued", 0]
    assert all_ended(family)


NO_ENGINE = """
docker() {
  shift
  if [ "$1" = up ]; then docker-compose config --quiet; return; fi
  shift
  if [ "$1" = -T ]; then shift; fi
  docker-compose config --services | grep -x "$1" >&2
  "${@:2}"
}
"""
"""In Docker's place: `up` validates the file with its .env, and `exec` runs a service's command on this machine."""


def check_the_manuals_commands(server, postgres, folder):
    find_program("openssl")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute("CREATE DATABASE whystars")
    environment = server.environment | {
        "PATH": f"{Path(find_program('pg_dump')).parent}{os.pathsep}{os.environ['PATH']}",
        "PGHOST": "127.0.0.1",
        "PGPORT": str(postgres.port),
        "PGDATABASE": server.environment["WHYSTARS_DATABASE_URL"].rpartition("/")[2],
    }
    assert "token=" in run_shell(NO_ENGINE + examples("operations.md", "sh", "docker compose"), folder, environment)
    with psycopg.connect(postgres.url("whystars")) as restored:
        assert restored.execute(examples("operations.md", "sql")).fetchone()[2] == "complaint"
