"""docker-compose.yml and the Dockerfile, as far as they can be tested without a Docker engine."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
import yaml

from support.manual import examples, run_shell
from support.programs import Program, Redis, Server, clean_environment, find_program, until
from support.scenes import check_main_job, demo_csv
from support.servers import fit, upload

pytestmark = pytest.mark.system

ROOT = Path(__file__).parents[2]


def compose_config(folder, **variables):
    """In a folder of its own, so that no .env file has a say."""
    command = [find_program("docker-compose"), "--file", shutil.copy(ROOT / "docker-compose.yml", folder), "config"]
    environment = {"PATH": os.environ["PATH"]} | variables
    return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    done = compose_config(tmp_path_factory.mktemp("compose"), POSTGRES_PASSWORD="chosen", WHYSTARS_ENCODER="none")
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_it_does_not_start_without_a_password(tmp_path):
    done = compose_config(tmp_path)
    assert done.returncode
    assert "set POSTGRES_PASSWORD" in done.stderr


def test_it_is_closed_checked_and_keeps_its_data(services):
    assert set(services) == {"postgres", "redis", "migrate", "api", "worker", "scheduler"}
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert "127.0.0.1" in str(services["api"]["ports"])
    assert services["worker"]["environment"]["WHYSTARS_ENCODER"] == "none"
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]
    assert "/var/lib/postgresql/data" in str(services["postgres"]["volumes"])
    assert re.findall(r"(?m)^USER (\w+)", (ROOT / "Dockerfile").read_text()) == ["whystars"]


class Composed(Server):
    """The file's own commands and variables. Only host names and ports are changed, to those of this test."""

    def __init__(self, folder, services, postgres, redis):
        super().__init__(folder)
        self.services = services
        self.changes = {
            "postgres:5432/whystars": postgres.new_database().partition("@")[2],
            "redis:6379": f"127.0.0.1:{redis.port}",
            "0.0.0.0": "127.0.0.1",
            "8000": str(self.port),
        }
        variables = {name: self.localise(value) for name, value in services["api"]["environment"].items()}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = clean_environment(data_dir=folder / "data") | variables | {"PATH": path}

    def key(self, role):
        return self.run("keys", "create", "test", "--role", role)

    def localise(self, text):
        return re.sub("|".join(map(re.escape, self.changes)), lambda found: self.changes[found[0]], text)

    def succeeds(self, command):
        return subprocess.run([*map(self.localise, command)], env=self.environment, capture_output=True).returncode == 0

    def healthy(self, name):
        return self.succeeds(self.services[name]["healthcheck"]["test"][1:])

    def boot(self):
        assert self.succeeds(self.services["migrate"]["command"])
        assert not self.healthy("worker")
        for name in ("api", "worker", "scheduler"):
            assert self.services[name]["environment"] == self.services["api"]["environment"]
            command = [*map(self.localise, self.services[name]["command"])]
            self.programs[name] = Program(command, self.folder / f"{name}.log", env=self.environment, cwd=self.folder)
        for name, program in self.programs.items():
            program.expect(f"{name} ready")
            until(lambda name=name: self.healthy(name), what=name)


def test_its_commands_do_the_main_job_on_postgres_and_redis(services, postgres, tmp_path):
    with Redis(tmp_path) as redis, Composed(tmp_path, services, postgres, redis) as server:
        dataset = upload(server, demo_csv(400))
        check_main_job(server, dataset, fit(server, dataset), 400)
        assert not (tmp_path / "data").exists()
        check_the_manuals_commands(server, postgres, tmp_path)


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
