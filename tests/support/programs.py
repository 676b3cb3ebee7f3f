"""Real processes for tests, each on a free port of this machine, and each stopped by whoever started it."""

import contextlib
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest

from whystars.service.access import keys, sessions
from whystars.service.jobs import broker
from whystars.service.kit import database, schema, settings

WHYSTARS = str(Path(sys.executable).with_name("whystars"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=120, what="the condition", pause=0.1):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what() if callable(what) else what}"
        time.sleep(pause)
    return result


def all_ended(family):
    def living(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return until(lambda: not any(map(living, family)), 30)


def find_program(name):
    """Debian keeps Postgres's programs, and other servers, off a user's PATH."""
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ["PATH"], *map(str, postgres), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"{name} is not installed")


def clean_environment(**values):
    """This process's environment with the given settings, and none of its own but the choice of encoder."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("WHYSTARS_")}
    values = {"encoder": os.environ.get("WHYSTARS_ENCODER", "")} | values
    return inherited | {f"WHYSTARS_{name.upper()}": str(value) for name, value in values.items()}


def reload_settings():
    """Make this process read WHYSTARS_ variables afresh."""
    if database.get_engine.cache_info().currsize:
        database.get_engine().dispose()
    for cached in (settings.get_settings, database.get_engine, broker.get_celery):
        cached.cache_clear()


@contextlib.contextmanager
def configured(**values):
    """Point this process at another database, or change its settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in values.items():
            patch.setenv(f"WHYSTARS_{name.upper()}", str(value))
        reload_settings()
        try:
            yield
        finally:
            reload_settings()


class Program:
    """A process and its children, with its output in a file."""

    def __init__(self, command, log, **options):
        self.log = Path(log)
        with self.log.open("wb") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)

    def output(self):
        return self.log.read_text()

    def expect(self, pattern):
        def found():
            running = self.process.poll() is None
            match = re.search(pattern, self.output())
            assert match or running, self.output()
            return match

        return until(found, 300, lambda: f"{pattern} in:\n{self.output()}")

    def family(self):
        if self.process.poll() is not None:
            return []
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def signal(self, number):
        for process in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.wait()


class Postgres(contextlib.AbstractContextManager):
    def __init__(self):
        initdb = find_program("initdb")
        # Postgres refuses to run as root, and another user cannot enter pytest's folders.
        self.user = {"user": "nobody"} if os.geteuid() == 0 else {}
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="whystars-postgres-")), free_port()
        if self.user:
            shutil.chown(self.folder, "nobody")
        command = [initdb, "-D", "data", "-U", "whystars", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, **self.user)
        self.start()

    def start(self):
        command = [find_program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self.program = Program(command, self.folder / "log", cwd=self.folder, **self.user)
        self.program.expect("ready to accept connections")

    def stop(self):
        """Without a checkpoint or a goodbye to its clients, as in a crash."""
        self.program.process.send_signal(signal.SIGQUIT)
        self.program.process.wait()

    def url(self, name):
        return f"postgresql://whystars@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Redis(contextlib.AbstractContextManager):
    """With a file that holds a certificate for localhost and its key, it speaks only TLS."""

    def __init__(self, folder, certificate=None):
        self.folder, self.port = folder, free_port()
        self.url, self.options = f"redis://127.0.0.1:{self.port}/0", ["--port", str(self.port)]
        if certificate:
            self.url = f"rediss://localhost:{self.port}/0"
            self.options = ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
            self.options += ["--tls-cert-file", certificate, "--tls-key-file", certificate]
        self.start()

    def start(self):
        command = [find_program("redis-server"), "--bind", "127.0.0.1", *self.options, "--save", ""]
        self.program = Program(command, self.folder / "redis.log", cwd=self.folder)
        self.program.expect("Ready to accept connections")

    def __exit__(self, *_):
        self.program.kill()


class Server(contextlib.AbstractContextManager):
    """What `whystars up` and a deployment share. `api` is a client with an admin's key."""

    def __init__(self, folder, **settings):
        self.folder, self.port, self.programs = Path(folder), free_port(), {}
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"data_dir": self.folder / "data", "threads": 1, "tick_seconds": 0.3} | settings
        self.environment = clean_environment(**self.settings)

    def __enter__(self):
        try:
            self.boot()
            self.api = self.client("admin")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for program in self.programs.values():
            program.kill()

    def run(self, *arguments):
        done = subprocess.run([WHYSTARS, *map(str, arguments)], env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, name, *arguments):
        log = self.folder / f"{name}-{secrets.token_hex(2)}.log"
        self.programs[name] = Program([WHYSTARS, *map(str, arguments)], log, env=self.environment, cwd=self.folder)
        return self.programs[name]

    def key(self, role="admin"):
        with configured(**self.settings), database.transaction() as session:
            return keys.create_key(session, f"test {role}", role)[1]

    def client(self, role=None, prefix="/api/v1"):
        headers = {"Authorization": f"Bearer {self.key(role)}"} if role else {}
        return httpx.Client(base_url=self.url + prefix, headers=headers, timeout=120, trust_env=False)

    def login_link(self):
        with configured(**self.settings), database.transaction() as session:
            return sessions.create_link(session, self.port)

    def job(self, job_id):
        return self.api.get(f"/jobs/{job_id}").json()

    def wait(self, job_id, status="succeeded"):
        resting = ("succeeded", "failed", "cancelled", "needs_input")
        until(lambda: self.job(job_id)["status"] in resting, 300, lambda: self.job(job_id))
        job = self.job(job_id)
        assert job["status"] == status, (job, [program.output()[-3000:] for program in self.programs.values()])
        return job


class Embedded(Server):
    """`whystars up`. `link` is the sign-in link that it printed."""

    def __init__(self, folder, *options, **settings):
        super().__init__(folder, **settings)
        self.options = options

    def boot(self):
        self.link = self.start("up", "up", "--port", self.port, *self.options).expect(r"http\S+token=\S+")[0]


class Cluster(Server):
    """An API, a scheduler and a worker for each queue on Postgres and Redis, with a short lease."""

    def __init__(self, folder, postgres, redis, **settings):
        self.postgres, self.redis = postgres, redis
        urls = {"database_url": postgres.new_database(), "broker_url": redis.url}
        super().__init__(folder, **urls | {"lease_seconds": 4} | settings)

    def boot(self):
        with configured(**self.settings):
            schema.migrate()
        self.start_parts("api", "scheduler", "imports", "fits")

    def start_parts(self, *names):
        """`api`, `scheduler`, or a worker named after its queue. Add a digit for a second one, as in `fits2`."""
        commands = {"api": ["api", "--port", self.port], "scheduler": ["scheduler"]}
        for name in names:
            duty = name.rstrip("0123456789")
            self.start(name, *commands.get(duty, ["worker", "--queue", duty]))
        for name in names:
            self.programs[name].expect(r'"(api|scheduler|worker) ready"')
